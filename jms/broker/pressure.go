package broker

import (
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/namespace"
)

// There are two ways to slow a producer. While the store reclaims or a
// subscriber catches up, which takes moments, its answers are withheld: that
// stops a synchronous sender, and runs any other out of credit. A full
// destination can stay so for hours, so a producer with credit is stopped
// before it sends. A send that then times out was really not stored.

// Patience is how long a producer without credit waits for a full destination.
// Its bridge stops reading meanwhile, so it could neither consume nor be missed
// when it has gone. After that its sends are refused for as long as that is full.
const Patience = 30 * time.Second

// checkRoom refuses a send to a full destination, if its producer does not wait or has waited in vain.
func (o *owner) checkRoom(l *Link, target *namespace.Target) error {
	if l.impatient {
		return o.ns.CheckFull(target)
	}
	if l.overdue = l.overdue && o.full(target); !l.overdue {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "%q has been full for %v: consume some messages, or raise its max-size or the broker's --memory",
		target.Address, Patience)
}

// answer passes on the answer to a send, unless the producer is to be slowed.
func (o *owner) answer(l *Link, target *namespace.Target, e heldEvent) {
	switch {
	case l.refusal != nil:
	case l.waitsFor != nil:
		l.withheld = append(l.withheld, e)
		return
	case e.Err == nil && (o.congested(target) || o.stops(l, target)):
		if o.slow(l, target); !l.stopped {
			l.withheld = append(l.withheld, e)
			return
		}
	}
	o.gate.hold(l.conn, e)
}

func (o *owner) slow(l *Link, target *namespace.Target) {
	l.waitsFor, l.giveUp, o.slowed = target, o.now.Add(Patience), append(o.slowed, l)
	if o.stops(l, target) {
		o.waits.Warn().Stringer("address", target.Address).Str("client_id", l.conn.client.ID).
			Msg("a producer waits for a full destination: consume some messages, or raise its max-size or --memory")
		o.withdrawCredit(l)
	}
}

func (o *owner) withdrawCredit(l *Link) {
	if l.credit && !l.stopped {
		l.stopped = true
		o.tell(l.conn, 0, Event{Kind: Stopped, Link: l})
	}
}

func (o *owner) congested(t *namespace.Target) bool {
	return o.ns.Congested(t) || o.cfg.Durable.Congested()
}

func (o *owner) full(t *namespace.Target) bool {
	return o.ns.Full(t) || (o.cfg.Transient.Full() && o.ns.Transient(t))
}

// stops reports whether a producer has to wait for room.
func (o *owner) stops(l *Link, t *namespace.Target) bool { return !l.impatient && o.full(t) }

func (o *owner) relieveProducers() {
	if len(o.slowed) > 0 && o.cfg.Transient.Full() {
		o.ns.Squeeze(o.now)
	}
	o.slowed = slices.DeleteFunc(o.slowed, func(l *Link) bool {
		switch t := l.waitsFor; {
		case t == nil:
		case o.stops(l, t):
			o.withdrawCredit(l)
			if l.overdue = !l.credit && l.giveUp.Due(o.now); l.overdue {
				o.relieve(l)
			}
		case !o.congested(t):
			if l.stopped {
				o.tell(l.conn, 0, Event{Kind: Resumed, Link: l})
			}
			o.relieve(l)
		}
		return l.waitsFor == nil
	})
}

func (o *owner) relieve(l *Link) {
	for _, e := range l.withheld {
		o.gate.hold(l.conn, e)
	}
	l.withheld, l.waitsFor, l.stopped = nil, nil, false
}
