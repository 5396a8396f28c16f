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
	link        *broker.Link
	routingType string
	address     jms.Address
	to          string
	lastUsed    uint64      // in the connection's count of messages
	closed      atomic.Bool // by the broker
}

func (c *conn) send(f *frame.Frame, r receipt) error {
	t, err := c.transactionOf(f)
	if err = cmp.Or(err, refuseUnsupported(f, unsupportedOnSend)); err != nil {
		return err
	}
	c.sent++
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
	c.submit(a, func(ref uint64) { c.broker.Send(s, ref) })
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
		// A JMS service answers with the id of the request, so there has to be one.
		p.MessageID = message.ParseID("ID:" + c.session + "-" + strconv.FormatUint(c.sent, 10))
	}
	m, err = draft.Build()
	if limit := c.server.broker.MaxMessageSize(); len(m.Encoded()) > limit {
		return m, jms.ErrTooLarge(limit)
	}
	return m, err
}

// producerFor returns the link to a frame's destination. A link that the broker
// refuses needs no attention here, since each send on it is refused too.
func (c *conn) producerFor(f *frame.Frame) (*producer, error) {
	routingType := f.Get(hdrDestinationType)
	if p := c.producers[f.Get(hdrDestination)]; p != nil && p.routingType == routingType && !p.closed.Load() {
		p.lastUsed = c.sent
		return p, nil
	}
	destination, address, err := c.destinationOf(f, hdrDestinationType)
	if err != nil {
		return nil, err
	}
	if c.producers[destination] != nil {
		c.closeProducer(destination)
	} else if len(c.producers) == maxProducers {
		c.closeProducer(c.stalestProducer())
	}
	p := &producer{routingType: strings.Clone(routingType), address: address, to: address.String(), lastUsed: c.sent}
	p.link = c.broker.OpenProducer(address, jms.ProducerOptions{}, p)
	c.producers[destination] = p
	return p, nil
}

func (c *conn) stalestProducer() (destination string) {
	oldest := c.sent
	for name, p := range c.producers {
		if p.lastUsed < oldest {
			destination, oldest = name, p.lastUsed
		}
	}
	return destination
}

func (c *conn) closeProducer(destination string) {
	if p := c.producers[destination]; !p.closed.Load() {
		c.broker.CloseLink(p.link)
	}
	delete(c.producers, destination)
}
