package stomp

import (
	"cmp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// producer is a link that SEND frames to one destination share.
type producer struct {
	link    *broker.Link
	address jms.Address
	to      string
	lastRef uint64      // of its latest send
	closed  atomic.Bool // by the broker
}

// producerKey is the headers that say where a SEND goes.
type producerKey struct{ destination, routingType string }

func (c *conn) send(f *frame.Frame, r receipt) error {
	t, err := c.transactionOf(f)
	if err = cmp.Or(err, refuseUnsupported(f, unsupportedOnSend)); err != nil {
		return err
	}
	p, err := c.producerFor(f)
	if err != nil {
		return err
	}
	s := broker.Send{Link: p.link}
	if s.Message, err = c.messageOf(f, p); err != nil {
		return err
	}
	a := answer{receipt: r}
	if t != nil {
		s.Transaction = t.Transaction
	} else if !r.wanted && p.address.Temporary() {
		// A requestor that has given up must not end its responder's connection.
		a.harmless = jms.NotFound
	}
	c.submit(a, func(ref uint64) {
		p.lastRef = ref
		c.broker.Send(s, ref)
	})
	return nil
}

func (c *conn) messageOf(f *frame.Frame, to *producer) (m message.Message, err error) {
	draft, err := draftOf(f, c.properties[:0], jms.TimeOf(time.Now()))
	c.properties = draft.Application
	defer clear(c.properties)
	p := &draft.Properties
	if replyTo := f.Get(hdrReplyTo); replyTo != "" && err == nil {
		p.ReplyTo, draft.ReplyToKind, err = c.parseReplyTo(replyTo)
	}
	if err != nil {
		return m, err
	}
	p.To, draft.ToKind = to.to, to.address.Kind
	p.CorrelationID = correlationID(f.Get(hdrCorrelationID), to.to)
	if p.MessageID = messageIDOf(f); p.MessageID == nil {
		c.sent++
		// A JMS service answers with the id of the request, so there has to be one.
		p.MessageID = message.ParseID("ID:" + c.session + "-" + strconv.FormatUint(c.sent, 10))
	}
	m, err = draft.Build()
	if limit := c.core.MaxMessageSize(); len(m.Encoded()) > limit {
		return m, jms.ErrTooLarge(limit)
	}
	return m, err
}

// producerFor returns the link to a frame's destination. A link that the broker
// refuses needs no attention here, since each send on it is refused too.
func (c *conn) producerFor(f *frame.Frame) (*producer, error) {
	key := producerKey{f.Get(hdrDestination), f.Get(hdrDestinationType)}
	if p := c.producers[key]; p != nil && !p.closed.Load() {
		return p, nil
	}
	destination, address, err := c.destinationOf(f, hdrDestinationType)
	if err != nil {
		return nil, err
	}
	if len(c.producers) >= maxProducers {
		c.closeIdleProducers()
	}
	p := &producer{address: address, to: address.String()}
	p.link = c.broker.OpenProducer(address, jms.ProducerOptions{}, p)
	c.producers[producerKey{destination, strings.Clone(key.routingType)}] = p
	return p, nil
}

// closeIdleProducers spares those that await an answer. To close one would release what the broker withholds to slow it.
func (c *conn) closeIdleProducers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeProducers(func(p *producer) bool { return p.lastRef < c.answers.first })
}

func (c *conn) closeProducers(unwanted func(*producer) bool) {
	for key, p := range c.producers {
		if unwanted(p) {
			c.broker.CloseLink(p.link)
			delete(c.producers, key)
		}
	}
}
