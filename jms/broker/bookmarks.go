package broker

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
)

// ListBookmarks answers with all Bookmarks, in the order of their names.
type ListBookmarks struct{}

func (ListBookmarks) prepare() action {
	return func(o *owner, a *asking) error {
		a.answer.Bookmarks = o.ns.Bookmarks()
		return nil
	}
}

// GetBookmark answers with one of Bookmarks, which need not be set.
type GetBookmark struct{ Name string }

func (r GetBookmark) prepare() action {
	return func(o *owner, a *asking) error {
		a.answer.Bookmarks = []jms.Bookmark{o.ns.Bookmark(r.Name)}
		return nil
	}
}

// SetBookmark replaces a bookmark. One that has only its name is dropped.
type SetBookmark struct{ jms.Bookmark }

func (r SetBookmark) prepare() action {
	return func(o *owner, _ *asking) error {
		err := o.ns.CheckBookmark(o.ns.Bookmark(r.Name))
		if err == nil {
			o.ns.SetBookmark(r.Bookmark)
		}
		return err
	}
}

// Import sends messages from a sequence outside the broker, exactly once: each
// moves the bookmark in the group that stores it. Unlike other requests it may
// create its destination on first use, and takes only as many messages as there
// is room for. It answers with their Count and Refusals, and with the bookmark
// in Bookmarks. It is refused if it could take none.
type Import struct {
	Address jms.Address
	// From is what the bookmark must be. So an Import behind one that fell short is refused, and skips nothing.
	From     jms.Bookmark
	Messages []Imported
}

// Imported is a message, and the Sequence and Time that it gives the bookmark.
type Imported struct {
	Message  message.Message
	Sequence uint64
	Time     jms.Time
	// Flaw, if set, has it dead-lettered, as is one that the destination can never take.
	Flaw error
}

func (r Import) weight() (sum int) {
	for i := range r.Messages {
		sum += weightOf(&r.Messages[i].Message)
	}
	return sum
}

func (r Import) prepare() action {
	return func(o *owner, a *asking) error {
		target, err := o.target(a.conn, r.Address)
		if err = cmp.Or(err, o.ns.CheckBookmark(r.From)); err != nil {
			return err
		}
		for b := r.From; err == nil && a.answer.Count < len(r.Messages); {
			var refusal error
			m := &r.Messages[a.answer.Count]
			b.Sequence, b.Time = m.Sequence, m.Time
			if refusal, err = o.importOne(a.conn, target, m, b); err == nil {
				a.answer.Count, a.answer.Refusals = a.answer.Count+1, append(a.answer.Refusals, refusal)
			}
		}
		if a.answer.Bookmarks = []jms.Bookmark{o.ns.Bookmark(r.From.Name)}; a.answer.Count == 0 {
			return err
		}
		return nil
	}
}

func (o *owner) importOne(c *Conn, target *namespace.Target, m *Imported, b jms.Bookmark) (refusal, err error) {
	if o.full(target) || o.congested(target) {
		if o.cfg.Transient.Full() {
			o.ns.Squeeze(o.now)
		}
		return nil, cmp.Or(o.ns.CheckFull(target),
			jms.Errorf(jms.LimitExceeded, "%q waits for a slow subscriber, or for the store to reclaim space", target.Address))
	}
	flaw := cmp.Or(m.Flaw, o.checkSizes([]message.Message{m.Message}))
	refusal, err = o.ns.Import(namespace.Send{Target: target, Message: &m.Message, Origin: &c.origin}, flaw, b, o.now)
	o.appendOps() // so that the stores know whether this message has filled them
	c.lastSend = o.ns.Output.Position
	return refusal, err
}
