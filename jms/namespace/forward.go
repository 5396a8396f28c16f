package namespace

import (
	"cmp"
	"fmt"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/queue"
)

// MaxHops is how often one message is forwarded. It is what ends a ring.
const MaxHops = 4

// Why a message that cannot be forwarded is dead-lettered. The first is Azure Service Bus's word.
const (
	reasonMaxHops = "MaxTransferHopCountExceeded"
	reasonForward = "ForwardingFailed"
)

// neighbours is the namespace as its queues see it.
type neighbours struct{ *Namespace }

// DeadLetterTarget creates a queue that is missing, whether or not clients may create on first use.
func (n neighbours) DeadLetterTarget(from *queue.Queue) (*queue.Queue, string) {
	e := entityOf(from)
	to, err := n.Target(jms.Address{Name: from.Settings().ForwardDeadLettersTo}, true)
	if n.routeDeadLetters(e); err != nil || to.id == 0 || to.readsMessages() || to.Check() != nil {
		return nil, ""
	}
	to.used = n.now
	return to.queue, e.Address.String()
}

// readsMessages reports whether the target needs a message in memory to take it.
func (t *Target) readsMessages() bool { return t.topic != nil || t.Settings.RequiresSession }

// routeDeadLetters has a dead-letter queue pass its messages on if their target
// needs to read them, since a message can die when it is only on disk.
func (n *Namespace) routeDeadLetters(e *entity) {
	if e.Deleted || e.queue.DeadLetters == nil {
		return
	}
	to, err := n.Target(jms.Address{Name: e.queue.Settings().ForwardDeadLettersTo}, false)
	e.queue.DeadLetters.SetForwarding(err == nil && to.readsMessages())
}

// Forward moves a message on from a queue or subscription, from a dead-letter queue, or from a topic's schedule.
func (n neighbours) Forward(from *queue.Queue, p *queue.Parcel, now jms.Time) (refusal *queue.Cause, later bool) {
	m, _ := message.Parse(p.Encoded) // it passed when it was sent
	r := route{parcel: *p}
	defer n.releaseRoutes(nil)

	e := entityOf(from)
	to := (*Target)(e)
	if e.topic == nil {
		if to, refusal = n.hop(e, &r.parcel); refusal != nil {
			return refusal, false
		}
		if n.identify(to, n.messageID(to, &m, r.parcel.Changes), &r); r.window != nil && r.window.Has(r.digest, now) {
			return nil, false
		}
	}
	n.match(to, &m, &jms.Origin{}, 0, &r)

	// A move frees as much as it takes, and must work on a full store. Only copies are new.
	var needs room
	if needs.add(&r, 0); e.topic != nil || r.copies() <= 1 {
		needs.durable = 0
	}
	if err := n.admit(room{durable: needs.durable}, now); err != nil {
		return &queue.Cause{Reason: reasonForward, Description: err.Error()}, false
	}
	if n.admit(room{transient: needs.transient}, now) != nil {
		return nil, true
	}
	n.Output.LastBody++
	n.deliver(to, &r, n.Output.LastBody)
	return nil, false
}

// hop finds where an entity forwards to, and readies the message for it.
func (n *Namespace) hop(e *entity, p *queue.Parcel) (*Target, *queue.Cause) {
	if p.Entry.Hops++; p.Entry.Hops > MaxHops {
		return nil, &queue.Cause{Reason: reasonMaxHops, Description: fmt.Sprintf("the message has been forwarded %d times, which is the limit", MaxHops)}
	}
	name := e.Settings.ForwardTo
	if owner := n.ownerOf(e); owner != e {
		name = owner.queue.Settings().ForwardDeadLettersTo
		source := codec.Map{{Key: queue.SourceProperty, Value: owner.Address.String()}}
		p.Changes = message.MergeChanges(p.Changes, message.NewChanges(nil, source))
	}
	to, err := n.Target(jms.Address{Name: name}, false)
	if err == nil {
		err = cmp.Or(to.checkMessage(p), n.CheckFull(to))
	}
	if err != nil {
		return nil, &queue.Cause{Reason: reasonForward, Description: err.Error()}
	}
	to.limitLife(p)
	return to, nil
}

// countForwards notes that an entity forwards as its settings say, or no longer does.
func (n *Namespace) countForwards(e *entity, change int) {
	for _, name := range [...]string{e.Settings.ForwardTo, e.Settings.ForwardDeadLettersTo} {
		if name == "" {
			continue
		}
		if n.forwards[name] += change; n.forwards[name] == 0 {
			delete(n.forwards, name)
		}
	}
}
