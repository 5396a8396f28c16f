package amqp

import (
	"slices"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

// replier is a link on which the peer receives a node's replies. It is a
// consumer that the broker knows nothing of, so it enforces the credit itself.
type replier struct {
	*consumer
	target  string
	granted allowance
	// replies wait for credit.
	replies fifo[[]byte]
}

func (l *link) openReplier(a *wire.Attach) {
	r := &replier{consumer: &consumer{link: l, presettled: a.SndSettleMode != wire.Unsettled}}
	if a.Target != nil {
		r.target = a.Target.Address
	}
	l.reply.Source, l.reply.Target = &wire.Source{Terminus: ownTerminus(&a.Source.Terminus)}, a.Target
	l.endpoint = r
	all := l.session.conn.calls.repliers
	all[l.address] = append(all[l.address], r)
}

// replierFor finds where to answer a request. Clients put a link's target or
// its name in reply-to, or nothing, and may use one target in many sessions.
func (all *calls) replierFor(from *link, replyTo string) (best *replier) {
	bestScore := 0
	for _, r := range all.repliers[from.address] {
		score := 0
		if replyTo != "" && (r.target == replyTo || r.name.name == replyTo) {
			score += 2
		}
		if r.session == from.session {
			score++
		}
		if score > bestScore {
			best, bestScore = r, score
		}
	}
	return best
}

func (r *replier) add(reply []byte) {
	if c := r.session.conn; !r.closing && !c.closing {
		c.calls.unreadBytes += callWeight(reply)
		r.replies.push(reply)
		r.deliver()
	}
}

func (r *replier) deliver() {
	for r.replies.len() > 0 && r.granted.left > 0 {
		r.granted.use()
		r.queue(&jms.Delivery{Encoded: r.replies.pop(), Token: jms.LockToken{Number: r.queued}})
	}
}

func (r *replier) onFlow(f wire.Flow) {
	if f.LinkCredit.Set {
		r.credit.grant(f.DeliveryCount.Value, f.LinkCredit.Value)
		r.granted.grant(f.DeliveryCount.Value, f.LinkCredit.Value)
	}
	r.deliver()
	if f.Drain {
		r.granted.advanceTo(r.granted.count + r.granted.left)
	}
	if f.Drain || f.Echo {
		r.addReport(report{after: r.queued, drained: f.Drain, count: r.granted.count})
	}
}

func (r *replier) stop() {
	r.consumer.stop()
	all := &r.session.conn.calls
	for r.replies.len() > 0 {
		all.unreadBytes -= callWeight(r.replies.pop())
	}
	all.repliers[r.address] = slices.DeleteFunc(all.repliers[r.address], func(other *replier) bool { return other == r })
	if len(all.repliers[r.address]) == 0 {
		delete(all.repliers, r.address)
	}
}
