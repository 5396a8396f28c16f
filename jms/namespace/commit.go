package namespace

import (
	"cmp"
	"slices"

	"jetbus/jms"
	"jetbus/jms/dedup"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Send is a message, where it goes and where it comes from.
type Send struct {
	Target  *Target
	Message *message.Message
	Origin  *jms.Origin
	// Seq is zero, or what [Target.Reserve] gave for a message that is to be scheduled.
	Seq uint64
	// Transacted makes the message's _AMQ_DUPL_ID stand for its whole group.
	Transacted bool
	// Duplicate is set by [Namespace.Commit] if it left the message out for that reason.
	Duplicate bool
}

// scheduled reports whether the message waits at its destination, where it can be cancelled, and arrives when it is due.
func (s *Send) scheduled(now jms.Time) bool {
	return s.Seq != 0 || (s.Message.Scheduled() && s.Message.DeliveryTime(now) > now && s.Target.queue != nil)
}

// Settlement is an outcome for a lock of the given queue.
type Settlement struct {
	Queue   *queue.Queue
	Token   jms.LockToken
	Outcome *jms.Outcome
}

// moot reports whether the message went with its queue, which leaves nothing to settle.
func (s *Settlement) moot() bool { return entityOf(s.Queue).Deleted }

// RollBack returns the message of a settlement whose transaction failed.
func (s *Settlement) RollBack(now jms.Time) {
	if !s.moot() {
		s.Queue.RollBack(s.Token, now)
	}
}

// room is the bytes that a group needs in each store.
type room struct{ durable, transient int }

// Commit applies all of the sends and settlements or, with an error, none.
func (n *Namespace) Commit(sends []Send, settlements []Settlement, now jms.Time) error {
	var needs room
	routes, err := n.routeSends(sends, &needs, now)
	defer n.releaseRoutes(routes)
	if err = cmp.Or(err, checkSettlements(settlements, &needs, now)); err != nil {
		return err
	}
	if err = n.checkBacklog(routes, settlements); err != nil {
		return err
	}
	if err = n.admit(needs, now); err != nil {
		return err
	}
	before, express := n.Output.Position, isExpress(sends, routes, settlements, now)
	for _, s := range settlements {
		if !s.moot() {
			s.Queue.Settle(s.Token, s.Outcome, now)
		}
	}
	for i := range sends {
		if !sends[i].Duplicate {
			n.send(&sends[i], &routes[i], express)
		}
	}
	if n.Output.Position > before && (!express || n.Output.Binding > before) {
		n.bind(routes)
	}
	return nil
}

// bind has a group stored before anybody sees a part of it, which a crash could still undo.
func (n *Namespace) bind(routes []route) {
	n.Output.Binding = n.Output.Position
	for i := range routes {
		routes[i].each(func(q *queue.Queue) {
			if q.ID == 0 || q.Settings().Express {
				q.DependOn(n.Output.Position)
			}
		})
	}
}

// isExpress reports whether a group may be confirmed before it is stored: it
// touches no regular entity. A message that is delayed would be stored anyway,
// and neither a duplicate id nor a settlement may outlive a send that was lost.
func isExpress(sends []Send, routes []route, settlements []Settlement, now jms.Time) bool {
	regular := func(q *queue.Queue) bool { return q != nil && q.ID != 0 && !q.Settings().Express }
	for i := range sends {
		if r := &routes[i]; regular(sends[i].Target.queue) || r.window != nil || r.parcel.Due > now || r.parcel.Seq != 0 {
			return false
		}
	}
	if len(sends) > 0 {
		return len(settlements) == 0
	}
	return !slices.ContainsFunc(settlements, func(s Settlement) bool { return regular(s.Queue) })
}

// routeSends decides where the sends go.
func (n *Namespace) routeSends(sends []Send, needs *room, now jms.Time) ([]route, error) {
	var seen map[dedup.Digest]bool
	routes, copies := n.routes[:0], 0
	for i := range sends {
		s := &sends[i]
		routes = append(routes, route{parcel: s.parcel(now)})
		r := &routes[i]
		if err := s.Target.checkMessage(&r.parcel); err != nil {
			return routes, err
		}
		if n.identify(s.Target, n.duplicateID(s.Target, s.Message), r); r.window != nil {
			if s.Duplicate = r.window.Has(r.digest, now) || seen[r.digest]; s.Duplicate {
				if s.Transacted && len(s.Message.DuplicateID()) > 0 {
					return routes, ErrDuplicate
				}
				continue
			}
			if i < len(sends)-1 {
				seen = mark(seen, r.digest)
			}
		}
		n.match(s.Target, s.Message, s.Origin, i, r)
		if err := r.checkExcess(); err != nil {
			return routes, err
		}
		if copies += r.copies(); copies > MaxCopies {
			return routes, jms.Errorf(jms.LimitExceeded,
				"the transaction would put over %d copies into queues and subscriptions, which is the limit: commit more often", MaxCopies)
		}
		needs.add(r, len(r.parcel.Encoded))
	}
	return routes, nil
}

func mark(set map[dedup.Digest]bool, d dedup.Digest) map[dedup.Digest]bool {
	if set == nil {
		set = map[dedup.Digest]bool{}
	}
	set[d] = true
	return set
}

// parcel returns the message as it arrives, without a body id.
func (s *Send) parcel(now jms.Time) queue.Parcel {
	m := s.Message
	p := queue.Parcel{
		Entry:   op.Entry{Size: uint32(len(m.Encoded())), Priority: m.Priority(), Enqueued: now, Expires: m.Expires(now)},
		Encoded: m.Encoded(), Changes: m.ArrivalChanges(), Due: m.DeliveryTime(now), Seq: s.Seq,
	}
	if p.Entry.SetKeys(m.Keys()); s.scheduled(now) {
		p.Entry.Flags, p.Entry.Expires = p.Entry.Flags|op.Scheduled, m.Expires(p.Due)
	}
	s.Target.limitLife(&p)
	return p
}

func (n *Namespace) admit(needs room, now jms.Time) (err error) {
	if needs.durable > 0 {
		err = n.Output.Durable.Store.Admit(needs.durable + int(n.Output.Held()))
	}
	if needs.transient > 0 && err == nil {
		if err = n.Output.Transient.Store.Admit(needs.transient); err != nil {
			n.Squeeze(now)
		}
	}
	return err
}

func checkSettlements(settlements []Settlement, needs *room, now jms.Time) error {
	for _, s := range settlements {
		if s.moot() {
			continue
		}
		if err := s.Queue.CanSettle(s.Token, s.Outcome, now); err != nil {
			return err
		}
		switch {
		case s.Outcome.Action == jms.Complete:
		case s.Queue.ID != 0:
			needs.durable += len(s.Outcome.Changes)
		default:
			needs.transient += len(s.Outcome.Changes)
		}
	}
	if len(settlements) < 2 {
		return nil
	}
	seen := make(map[jms.LockToken]bool, len(settlements))
	for _, s := range settlements {
		if seen[s.Token] {
			return jms.Errorf(jms.Invalid, "a transaction settles the same delivery twice")
		}
		seen[s.Token] = true
	}
	return nil
}

// send stores the body once for the queues that share a store.
func (n *Namespace) send(s *Send, r *route, express bool) {
	out, p := &n.Output, &r.parcel
	out.LastBody++
	p.Entry.Body = out.LastBody
	switch {
	case len(r.durable)+len(r.ruled) == 0:
	case express:
		out.Hold(p.Entry.Body, p.Encoded, p.Entry.Enqueued)
	default:
		out.Record(&out.Durable, op.Op{Kind: op.Body, Entry: p.Entry, Data: p.Encoded})
	}
	n.deliver(s.Target, r, p.Entry.Body)
}
