package namespace

import (
	"cmp"
	"maps"
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
)

// Bookmarks returns all of them, in the order of their names.
func (n *Namespace) Bookmarks() []jms.Bookmark {
	return slices.SortedFunc(maps.Values(n.bookmarks), func(a, b jms.Bookmark) int { return cmp.Compare(a.Name, b.Name) })
}

// Bookmark returns one, which need not be set.
func (n *Namespace) Bookmark(name string) jms.Bookmark {
	b := n.bookmarks[name]
	b.Name = name
	return b
}

// CheckBookmark says why a bookmark cannot move on from b, if it cannot.
func (n *Namespace) CheckBookmark(b jms.Bookmark) error {
	if now := n.Bookmark(b.Name); now != b {
		return jms.Errorf(jms.InUse, "the bookmark %.100q is not where it was expected, but at %d", b.Name, now.Sequence)
	}
	if _, set := n.bookmarks[b.Name]; !set && len(n.bookmarks) >= jms.MaxBookmarks {
		return jms.Errorf(jms.LimitExceeded, "the namespace may keep the positions of %d routes, and no more", jms.MaxBookmarks)
	}
	return nil
}

// SetBookmark stores one that [Namespace.CheckBookmark] has allowed, or drops one that has only its name.
// A full store takes it too, since that may be what lets its messages leave.
func (n *Namespace) SetBookmark(b jms.Bookmark) {
	if b != n.Bookmark(b.Name) {
		n.applyBookmark(b)
		n.Output.Record(&n.Output.Durable, op.SetBookmark(b))
	}
}

func (n *Namespace) applyBookmark(b jms.Bookmark) {
	if b == (jms.Bookmark{Name: b.Name}) {
		delete(n.bookmarks, b.Name)
	} else {
		n.bookmarks[b.Name] = b
	}
}

// ImageBookmarks yields the operations that rebuild the bookmarks.
func (n *Namespace) ImageBookmarks(yield func(*op.Op)) {
	for _, b := range n.Bookmarks() {
		yield(new(op.SetBookmark(b)))
	}
}
