package namespace

import (
	"cmp"
	"fmt"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/op"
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
	a := e.deadLetterAddress()
	to, err := n.Target(a, a.Kind != jms.Topic)
	if n.routeDeadLetters(e); err != nil || to.id == 0 || to.readsMessages() || to.Check() != nil {
		return nil, ""
	}
	to.used = n.now
	if e.isNonDurableSubscription() && n.byAddress[jms.Address{Kind: jms.Queue, Name: e.Address.Name}] != nil {
		return to.queue, "topic://" + e.Address.Name // lest it be resubmitted to the queue of that name
	}
	return to.queue, e.Address.String()
}

func (e *entity) deadLetterAddress() jms.Address {
	name := e.queue.Settings().ForwardDeadLettersTo
	if e.Settings.ForwardDeadLettersTo == "" && e.parent != nil {
		e = e.parent
	}
	return targetAddress(name, e.Targets.DeadLettersToTopic)
}

func targetAddress(name string, isTopic bool) jms.Address {
	if isTopic {
		return jms.Address{Kind: jms.Topic, Name: name}
	}
	return jms.Address{Name: name}
}

// readsMessages reports whether the target needs a message in memory to take it.
func (t *Target) readsMessages() bool { return t.topic != nil || t.Settings.RequiresSession }

// routeDeadLetters has a dead-letter queue pass its messages on if their target
// needs to read them, since a message can die when it is only on disk.
func (n *Namespace) routeDeadLetters(e *entity) {
	if e.Deleted || e.queue.DeadLetters == nil {
		return
	}
	a := e.deadLetterAddress()
	to := (*Target)(n.byAddress[n.qualify(a)])
	e.queue.DeadLetters.SetForwarding(a.Kind == jms.Topic || (to != nil && to.readsMessages()))
}

// Forward moves a message on from a queue or subscription, from a dead-letter queue, or from a topic's schedule.
func (n neighbours) Forward(from *queue.Queue, p *queue.Parcel, now jms.Time) (refusal *queue.Cause, later bool) {
	m, _ := message.Parse(p.Encoded) // it passed when it was sent
	r := route{parcel: *p}
	defer n.releaseRoutes(nil)

	e := entityOf(from)
	to := (*Target)(e)
	// A dead letter is safe where it is, so it waits until its target takes messages again.
	patient := !from.KeepsDeadLetters
	if e.topic == nil {
		var err error
		if to, err = n.forwardTarget(e); err != nil {
			return failure(err), patient
		}
		if refusal = n.hop(e, to, &r.parcel); refusal != nil {
			return refusal, false
		}
		// A dead letter is no repeat: its message may have died in two subscriptions, or again after a resubmit.
		if !p.Entry.Is(op.DeadLetter) {
			n.identify(to, n.messageID(to, &m, r.parcel.Changes), &r)
		}
		if r.window != nil && r.window.Has(r.digest, now) {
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
		return failure(err), patient
	}
	if n.admit(room{transient: needs.transient}, now) != nil {
		return nil, true
	}
	n.Output.LastBody++
	n.deliver(to, &r, n.Output.LastBody)
	return nil, false
}

func failure(err error) *queue.Cause {
	return &queue.Cause{Reason: reasonForward, Description: err.Error()}
}

// forwardTarget returns where an entity forwards to, if that takes messages now.
func (n *Namespace) forwardTarget(e *entity) (*Target, error) {
	a := targetAddress(e.Settings.ForwardTo, e.Targets.ToTopic)
	if owner := n.ownerOf(e); owner != e {
		a = owner.deadLetterAddress()
	}
	to, err := n.Target(a, false)
	if err != nil {
		return nil, err
	}
	return to, cmp.Or(to.Check(), n.CheckFull(to))
}

// hop readies a message for its target, or says why it cannot go there.
func (n *Namespace) hop(e *entity, to *Target, p *queue.Parcel) *queue.Cause {
	limit := uint8(MaxHops)
	if owner := n.ownerOf(e); owner != e {
		limit++ // so that a message that died of its hops still reaches the dead letters' target
		source := codec.Map{{Key: jms.SourceProperty, Value: owner.Address.String()}}
		p.Changes = message.MergeChanges(p.Changes, message.NewChanges(nil, source))
	}
	if p.Entry.Hops++; p.Entry.Hops > limit {
		return &queue.Cause{Reason: reasonMaxHops, Description: fmt.Sprintf("the message has been forwarded %d times, which is the limit", MaxHops)}
	}
	if err := to.checkMessage(p); err != nil {
		return failure(err)
	}
	to.limitLife(p)
	return nil
}

// countForwards notes that an entity forwards as its settings say, or no longer does.
func (n *Namespace) countForwards(e *entity, change int) {
	for _, name := range [...]string{e.Settings.ForwardTo, e.Settings.ForwardDeadLettersTo} {
		if name == "" {
			continue
		}
		if n.forwards[name] += change; n.forwards[name] == 0 {
			delete(n.forwards, name)
			n.use(n.byAddress[jms.Address{Kind: jms.Queue, Name: name}])
			n.use(n.byAddress[jms.Address{Kind: jms.Topic, Name: name}])
		}
	}
}
