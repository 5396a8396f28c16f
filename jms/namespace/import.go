package namespace

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// reasonImport is why a message from outside is dead-lettered as it arrives.
const reasonImport = "ImportFailed"

// Import is [Namespace.Commit] for one send that sets a bookmark in its group,
// even if no queue gets the message. That is stored with it, on an express
// entity too, or a crash could keep the one and lose the other.
//
// A message that has a flaw, or that the target can never take, is dead-lettered
// wherever it would have been stored, and refusal says why. With err nothing was done.
func (n *Namespace) Import(s Send, flaw error, b jms.Bookmark, now jms.Time) (refusal, err error) {
	if err := s.Target.Check(); err != nil {
		return nil, err
	}
	p := s.parcel(now)
	if refusal = cmp.Or(flaw, s.Target.checkMessage(&p)); refusal != nil {
		return refusal, n.reject(&s, p, refusal, b, now)
	}
	var needs room
	sends := [1]Send{s}
	routes, err := n.routeSends(sends[:], &needs, now)
	defer n.releaseRoutes(routes)
	if err == nil {
		err = n.admit(needs, now)
	}
	if err != nil {
		return nil, err
	}
	if n.SetBookmark(b); !sends[0].Duplicate {
		n.send(&s, &routes[0], false)
	}
	n.bind(routes)
	return nil, nil
}

func (n *Namespace) reject(s *Send, p queue.Parcel, why error, b jms.Bookmark, now jms.Time) error {
	p.Entry.Flags &^= op.Scheduled
	routes := []route{{parcel: p}}
	defer n.releaseRoutes(routes)
	r := &routes[0]
	n.match(s.Target, s.Message, s.Origin, 0, r)
	r.transient = nil // they have no dead-letter queue
	var needs room
	needs.add(r, len(p.Encoded))
	if err := n.admit(needs, now); err != nil {
		return err
	}
	if n.SetBookmark(b); r.copies() == 0 {
		return nil
	}
	n.Output.LastBody++
	r.parcel.Entry.Body, r.parcel.After = n.Output.LastBody, n.Output.Position
	n.Output.Record(&n.Output.Durable, op.Op{Kind: op.Body, Entry: r.parcel.Entry, Data: p.Encoded})
	r.each(func(q *queue.Queue) { q.Reject(&r.parcel, queue.Cause{Reason: reasonImport, Description: why.Error()}) })
	return nil
}
