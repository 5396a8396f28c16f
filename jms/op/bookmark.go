package op

import "jetbus/jms"

// SetBookmark returns the operation that stores b. It borrows the fields of the
// other kinds, so that theirs do not grow.
func SetBookmark(b jms.Bookmark) Op {
	return Op{Kind: Bookmark, Data: []byte(b.Name), Seq: b.Sequence, Until: b.Created, Entry: Entry{Enqueued: b.Time, Expires: b.Expires}}
}

// Bookmark is the inverse of [SetBookmark].
func (o *Op) Bookmark() jms.Bookmark {
	return jms.Bookmark{Name: string(o.Data), Sequence: o.Seq, Created: o.Until, Time: o.Entry.Enqueued, Expires: o.Entry.Expires}
}
