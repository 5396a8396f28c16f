package broker

import (
	"slices"

	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

// send answers at once unless there is congestion. Holding the answer back
// then stops a synchronous sender, and runs any other out of credit.
func (o *owner) send(l *Link, m *message.Message, ref uint64) {
	var after op.Position
	s, err := o.resolveSend(l, m)
	if err == nil {
		after, err = o.commit(l.conn, []namespace.Send{s}, nil)
	}
	answer := Event{Kind: Sent, Link: l, Ref: ref, Err: err}
	if len(l.withheld) == 0 && (l.refusal != nil || err != nil || !o.congested(l)) {
		o.tell(l.conn, after, answer)
		return
	}
	if len(l.withheld) == 0 {
		o.slowed = append(o.slowed, l)
	}
	l.withheld = append(l.withheld, heldEvent{answer, after})
}

func (o *owner) congested(l *Link) bool { return l.target.Congested() || o.cfg.Durable.Congested() }

func (o *owner) relieveProducers() {
	o.slowed = slices.DeleteFunc(o.slowed, func(l *Link) bool {
		if !o.congested(l) {
			o.releaseWithheld(l)
		}
		return len(l.withheld) == 0
	})
}

func (o *owner) releaseWithheld(l *Link) {
	for _, e := range l.withheld {
		o.gate.hold(l.conn, e)
	}
	l.withheld = nil
}
