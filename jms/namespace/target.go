package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Target is a queue or a topic to send to.
type Target entity

// Target finds what to send to.
func (n *Namespace) Target(a jms.Address, create bool) (*Target, error) {
	if a.DeadLetter || a.Subscription != "" {
		return nil, jms.Errorf(jms.NotAllowed, "%q can only be received from: send to %q", a, a.Name)
	}
	if a.Wildcard() {
		return nil, errPattern(a)
	}
	e, err := n.find(a, create)
	return (*Target)(e), err
}

// Check says why nothing can be sent to the target, if that is so.
func (t *Target) Check() error {
	switch {
	case t.Deleted:
		return errGone(t.Address)
	case t.Settings.Status&jms.SendDisabled != 0:
		return jms.Errorf(jms.Disabled, "%s %q is disabled for sending", noun(t.Address), t.Address)
	}
	return nil
}

// checkMessage says why the target does not take a message, if it does not.
func (t *Target) checkMessage(p *queue.Parcel) (err error) {
	if err = t.Check(); err != nil {
		return err
	}
	if limit := t.Settings.MaxMessageSize; limit > 0 && int64(len(p.Encoded)) > limit {
		return jms.Errorf(jms.TooLarge, "the message of %d bytes is over the limit of %d that %s %q has",
			len(p.Encoded), limit, noun(t.Address), t.Address)
	}
	if t.Settings.RequiresSession {
		_, err = queue.SessionID(p)
	}
	return err
}

// limitLife applies a topic's time to live. A queue applies its own.
func (t *Target) limitLife(p *queue.Parcel) {
	if ttl := t.Settings.TimeToLive; t.topic != nil && ttl > 0 && !p.Entry.Is(op.DeadLetter) {
		p.Entry.Expires = jms.Earlier(p.Entry.Expires, p.Due.Add(ttl))
	}
}

// Reserve returns the sequence number for a message that is to be scheduled.
func (t *Target) Reserve() (uint64, error) {
	if t.id == 0 {
		return 0, jms.Errorf(jms.NotAllowed, "the temporary destination %q takes delayed messages, but none that can be cancelled", t.Address)
	}
	return t.queue.Reserve(), nil
}
