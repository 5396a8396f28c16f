package stomp

import (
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
	to          string
	kind        jms.Kind
	lastUsed    uint64      // in the connection's count of messages
	closed      atomic.Bool // by the broker
}

func (c *conn) send(f *frame.Frame, r receipt) error {
	if err := refuseUnsupported(f, unsupportedOnSend); err != nil {
		return err
	}
	draft, err := draftOf(f, c.properties[:0], jms.TimeOf(time.Now()))
	if err != nil {
		return err
	}
	c.properties = draft.Application
	defer clear(c.properties)

	c.sent++
	p, err := c.producerFor(f)
	if err != nil {
		return err
	}
	draft.Properties.To, draft.ToKind = p.to, p.kind
	if draft.Properties.MessageID == nil {
		// A JMS service answers with the id of the request, so there has to be one.
		draft.Properties.MessageID = message.ParseID("ID:" + c.session + "-" + strconv.FormatUint(c.sent, 10))
	}
	m, err := draft.Build()
	if err != nil {
		return err
	}
	if limit := c.server.broker.MaxMessageSize(); len(m.Encoded()) > limit {
		return jms.ErrTooLarge(limit)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ending {
		c.broker.Send(broker.Send{Link: p.link, Message: m}, c.answers.push(answer{receipt: r, awaited: 1}))
	}
	return nil
}

// producerFor returns the link to a frame's destination. A link that the broker
// refuses needs no attention here, since each send on it is refused too.
func (c *conn) producerFor(f *frame.Frame) (*producer, error) {
	destination, err := required(f, hdrDestination)
	if err != nil {
		return nil, err
	}
	routingType := f.Get(hdrDestinationType)
	if p := c.producers[destination]; p != nil && p.routingType == routingType && !p.closed.Load() {
		p.lastUsed = c.sent
		return p, nil
	}
	destination = strings.Clone(destination)
	address, err := parseDestination(destination, routingType)
	if err != nil {
		return nil, err
	}
	if c.producers[destination] != nil {
		c.closeProducer(destination)
	} else if len(c.producers) == maxProducers {
		c.closeProducer(c.stalestProducer())
	}
	p := &producer{routingType: strings.Clone(routingType), to: address.String(), kind: address.Kind, lastUsed: c.sent}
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
