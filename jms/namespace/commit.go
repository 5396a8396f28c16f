package namespace

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// MaxCopies limits the entries that one group makes, over all its subscriptions.
const MaxCopies = 2_000_000

// Target is a queue or a topic to send to.
type Target entity

// Target finds what to send to.
func (n *Namespace) Target(a jms.Address, create bool) (*Target, error) {
	if a.DeadLetter || a.Subscription != "" {
		return nil, jms.Errorf(jms.NotAllowed, "%q can only be received from: send to %q", a, a.Name)
	}
	e, err := n.find(a, create)
	return (*Target)(e), err
}

// Check says why nothing can be sent to the target any more, if that is so.
func (t *Target) Check() error {
	if t.Deleted {
		return errGone(t.Address)
	}
	return nil
}

// Send is a message, where it goes and where it comes from.
type Send struct {
	Target  *Target
	Message *message.Message
	Origin  *jms.Origin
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

// route is the queues that a send goes to.
type route struct{ durable, transient []*queue.Queue }

// room is the bytes that a group needs in each store.
type room struct{ durable, transient int }

// Commit applies all of the sends and settlements or, with an error, none.
func (n *Namespace) Commit(sends []Send, settlements []Settlement, now jms.Time) error {
	var needs room
	routes, err := n.route(sends, &needs, now)
	defer clear(routes)
	if err = cmp.Or(err, checkSettlements(settlements, &needs, now)); err != nil {
		return err
	}
	if err = n.admit(needs, now); err != nil {
		return err
	}
	before := n.Output.Position
	for _, s := range settlements {
		if !s.moot() {
			s.Queue.Settle(s.Token, s.Outcome, now)
		}
	}
	for i := range sends {
		n.send(&sends[i], routes[i], now)
	}
	if n.Output.Position == before {
		return nil
	}
	// Nobody may see a part of what a crash could still undo.
	for _, r := range routes {
		for _, q := range r.transient {
			q.DependOn(n.Output.Position)
		}
	}
	return nil
}

// route decides where the sends go.
func (n *Namespace) route(sends []Send, needs *room, now jms.Time) ([]route, error) {
	if err := n.checkDuplicates(sends, now); err != nil {
		return nil, err
	}
	routes, copies := n.routes[:0], 0
	for _, s := range sends {
		r := s.route()
		if err := cmp.Or(s.Target.Check(), checkExcess(r.durable), checkExcess(r.transient)); err != nil {
			return routes, err
		}
		if copies += len(r.durable) + len(r.transient); copies > MaxCopies {
			return routes, jms.Errorf(jms.LimitExceeded,
				"the transaction would put over %d copies into queues and subscriptions, which is the limit: commit more often", MaxCopies)
		}
		needs.durable += weightIn(r.durable, s.Message)
		needs.transient += weightIn(r.transient, s.Message)
		routes = append(routes, r)
	}
	return routes, nil
}

func (s *Send) route() (r route) {
	switch t := s.Target; {
	case t.topic != nil:
		r.durable, r.transient = t.topic.Match(s.Message, s.Origin)
	case t.id != 0:
		r.durable = t.alone[:]
	default:
		r.transient = t.alone[:]
	}
	return r
}

// weightIn returns the room that a message takes in queues that share a store.
func weightIn(queues []*queue.Queue, m *message.Message) int {
	if len(queues) == 0 {
		return 0
	}
	return len(m.Encoded()) + len(queues)*queue.EntryWeight
}

func (n *Namespace) admit(needs room, now jms.Time) (err error) {
	if needs.durable > 0 {
		err = n.Output.Durable.Store.Admit(needs.durable)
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

func (n *Namespace) send(s *Send, r route, now jms.Time) {
	n.remember(s, now)
	n.Output.LastBody++
	m, due := s.Message, s.Message.DeliveryTime(now)
	entry := op.Entry{
		Body: n.Output.LastBody, Size: uint32(len(m.Encoded())), Priority: m.Priority(),
		Enqueued: now, Expires: m.Expires(now),
	}
	entry.Correlation, entry.Group, entry.EndsGroup = m.Keys()
	t := s.Target.topic
	if ttl := s.Target.Settings.TimeToLive; t != nil && ttl > 0 {
		entry.Expires = jms.Earlier(entry.Expires, due.Add(ttl))
	}
	// The body is stored once for the queues that share a store.
	for _, queues := range [...][]*queue.Queue{r.durable, r.transient} {
		if len(queues) > 0 {
			n.Output.Record(queues[0].Ledger(), op.Op{Kind: op.Body, Entry: entry, Data: m.Encoded()})
		}
		for _, q := range queues {
			if q.Enqueue(entry, m.ArrivalChanges(), due); t != nil {
				t.Measure(q)
			}
		}
	}
}
