package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// consumer is a link on which the peer receives. The broker enforces its
// credit; the count here is that of the wire, which is what a flow must report.
type consumer struct {
	*link
	presettled     bool
	defaultOutcome jms.Outcome
	maxMessageSize uint64 // the peer's; zero for no limit
	credit         allowance

	// queued and finished count the deliveries that entered the session's queue
	// and those that left it.
	queued, finished uint64
	// reports are the flows that wait for queued deliveries.
	reports fifo[report]
	// unsettled counts the link's entries in the session's table.
	unsettled int
}

// report is the answer to an echo or a drain.
type report struct {
	after   uint64 // it is due when so many deliveries have finished
	drained bool
	count   uint32 // the delivery-count after the drain
}

func (l *link) openConsumer(a *wire.Attach) error {
	address, options, source, err := l.readSource(a)
	if err != nil {
		return err
	}
	source.Outcomes = outcomes
	if !source.DefaultOutcome.Terminal() || source.DefaultOutcome.Transactional {
		source.DefaultOutcome = wire.State{Code: wire.CodeModified, DeliveryFailed: true}
	}
	c := &consumer{link: l, presettled: a.SndSettleMode == wire.Settled}
	if l.dialect == nil { // a dialect's clients may announce a size that they do not mean
		c.maxMessageSize = a.MaxMessageSize
	}
	if c.defaultOutcome, err = OutcomeOf(&source.DefaultOutcome); err != nil {
		return err
	}
	l.reply.Source, l.reply.Target = source, a.Target
	l.endpoint = c
	options.ReceiveAndDelete, options.ReleasesOnFailure = c.presettled, l.session.conn.qpidJMS
	l.broker = l.session.conn.broker.OpenConsumer(address, options, l)
	return nil
}

func (l *link) readSource(a *wire.Attach) (jms.Address, jms.ConsumerOptions, *wire.Source, error) {
	if l.dialect == nil {
		return readSource(a)
	}
	address, options, err := l.dialect.Consumer(a)
	return address, options, &wire.Source{Terminus: ownTerminus(&a.Source.Terminus), Filter: a.Source.Filter}, err
}

// start answers the flows that came while the broker's verdict was out.
func (c *consumer) start() { c.sendReports() }

func (c *consumer) stop() {
	if c.finished < c.queued {
		c.session.dropDeliveries(c)
	}
	c.session.unsettled.forget(c)
}

func (c *consumer) onFlow(f wire.Flow) {
	if f.Properties.Has("txn-id") {
		c.close(notImplemented("acquiring messages in a transaction is not supported; settle them in it"))
		return
	}
	b := c.session.conn.broker
	if f.LinkCredit.Set {
		c.credit.grant(f.DeliveryCount.Value, f.LinkCredit.Value)
		b.Flow(c.broker, f.DeliveryCount.Value, f.LinkCredit.Value, f.Drain)
	} else if f.Drain {
		b.Flow(c.broker, c.credit.count, c.credit.left, true)
	}
	if f.Echo && !f.Drain {
		b.Sync(c.broker, 0) // so that the answer follows what was delivered before
	}
}

func (c *consumer) onEvent(e *broker.Event) {
	switch e.Kind {
	case broker.Delivered:
		c.onDelivered(&e.Delivery)
	case broker.Settled:
		c.session.onSettled(e.Ref, c.explain(e.Err))
	default:
		c.addReport(report{after: c.queued, drained: e.Kind == broker.Drained, count: e.Count})
	}
}

func (c *consumer) onDelivered(d *jms.Delivery) {
	s := c.session
	if !c.presettled {
		c.checkLimits(d)
	}
	// A locked message returns to its queue when its link closes. One that is
	// deleted already has no other chance, so it goes out if it can.
	if s.ending || (!c.presettled && (c.closing || s.conn.closing)) {
		s.conn.broker.Written(c.broker, d)
		return
	}
	c.queue(d)
}

func (c *consumer) queue(d *jms.Delivery) {
	c.queued++
	c.session.deliveries.push(delivery{c, *d})
	c.session.schedule()
}

// checkLimits closes the link or ends the session if it cannot take d.
func (c *consumer) checkLimits(d *jms.Delivery) {
	conn := c.session.conn
	if conn.locked++; conn.locked%unsettledStep == 0 && conn.countUnsettled() >= maxUnsettled {
		c.session.end(wire.Errorf(wire.ResourceLimitExceeded, "the connection has left %d deliveries unsettled: settle some, or give less credit", maxUnsettled))
	}
	if c.maxMessageSize == 0 {
		return
	}
	var room [64]byte
	head, tail := message.Outgoing(room[:0], d, 0)
	if size := len(head) + len(tail); uint64(size) > c.maxMessageSize {
		c.close(wire.Errorf(wire.MessageSizeExceeded,
			"the next message has %d bytes, over the receiver's max-message-size of %d", size, c.maxMessageSize))
	}
}

func (c *conn) countUnsettled() (count int) {
	for _, s := range c.sessions {
		count += s.unsettled.len()
	}
	return count
}

// addReport lets one flow answer all that was asked between two deliveries, so
// that a peer with a shut window cannot pile them up.
func (c *consumer) addReport(r report) {
	if c.reports.len() == 0 || c.reports.back().after != r.after {
		c.reports.push(r)
	} else if r.drained {
		*c.reports.back() = r
	}
	c.sendReports()
}

func (c *consumer) sendReports() {
	for c.attached && c.reports.len() > 0 && c.reports.front().after <= c.finished {
		r := c.reports.pop()
		if r.drained {
			c.credit.advanceTo(r.count)
		}
		if !c.closing {
			c.sendFlow(c.credit, r.drained)
		}
	}
}
