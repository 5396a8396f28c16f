package broker

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// These requests are for a broker that serves an application's tests. Each does all of its work in one turn.

// Advance has time pass at once, and is answered when all that fell due has
// happened. The clock stays real: what the namespace holds grows older instead.
// That is not stored, so the store must be one that is thrown away. It answers
// with one of Times: the real time plus all advances since the start or the last reset.
type Advance struct{ By time.Duration }

func (r Advance) prepare() action {
	if r.By < time.Millisecond || r.By > jms.MaxAdvance {
		return refuse(jms.Errorf(jms.Invalid, "time can advance by 1ms to 10 years, and not by %v", r.By))
	}
	advanced := false
	return func(o *owner, a *asking) error {
		if !advanced {
			advanced, o.advanced = true, o.advanced.Add(r.By)
			o.ns.Advance(r.By)
			o.tellTrackers(Event{Kind: Advanced, Ref: uint64(r.By)})
		}
		for o.runQueues(); o.ns.Busy(); {
			o.runQueues()
		}
		o.ns.AwaitForwards(&a.fetch)
		a.answer.Times = []jms.Time{o.now + o.advanced}
		return nil
	}
}

// Reset removes all messages, session states and duplicate ids, and leaves the
// Entities and Patterns as they are given. Connections stay, and so do their links,
// with the entities that those would create on first use. A transaction that has sent something fails.
type Reset struct {
	Entities []jms.Declaration
	Patterns map[string]jms.Settings
}

var errReset = jms.Errorf(jms.NotAllowed, "the broker was reset")

func (r Reset) prepare() action {
	declared, err := compileDeclarations(r.Entities)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, _ *asking) error {
		var listened []*queue.Queue
		for c := range o.conns {
			for l := range c.links {
				if l.consumer != nil && (o.creates(c) || l.options.Patient) {
					listened = append(listened, l.consumer.Queue())
				}
				for t := range l.transactions {
					if len(t.sends) > 0 {
						o.fail(t, errReset)
					}
				}
			}
		}
		o.advanced = 0
		o.tellTrackers(Event{Kind: Cleared})
		err := o.ns.Reset(declared, r.Patterns, listened)
		o.appendOps()
		o.runQueues() // so that the links that have lost their entities hear of it first
		return err
	}
}

// tellTrackers gives an event to each consumer whose bridge keeps track of its locks.
func (o *owner) tellTrackers(e Event) {
	for c := range o.conns {
		for e.Link = range c.links {
			if e.Link.options.TracksLocks {
				o.tell(c, 0, e)
			}
		}
	}
}
