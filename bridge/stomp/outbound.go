package stomp

import (
	"cmp"

	"jetbus/bridge/internal/textual"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
)

// browseEndID is the message-id of the MESSAGE with which ActiveMQ ends browsing.
const browseEndID = "0"

// beginMessage opens a MESSAGE frame with the headers that name its delivery.
func (c *conn) beginMessage(s *subscription, destination, id string, length int) {
	e := &c.out
	e.Begin(frame.Message)
	// It comes first, since Ruby's client takes the first name that ends like it.
	e.Number(frame.ContentLength, int64(length))
	e.Header(hdrDestination, destination)
	if s.hasID {
		e.Header(hdrSubscription, s.id)
	}
	e.Header(hdrMessageID, id)
	if s.mode != ackAuto {
		e.Header(hdrAck, id)
	}
}

// encodeHeaders maps a delivery to the headers of a MESSAGE frame, and returns
// the body that has to follow them.
func (c *conn) encodeHeaders(s *subscription, id deliveryID, d *jms.Delivery) (body []byte) {
	e := &c.out
	text := func(name, value string) {
		if value != "" {
			e.Header(name, value)
		}
	}
	number := func(name string, n int64) {
		if n != 0 {
			e.Number(name, n)
		}
	}
	m := message.Read(d)
	p := &m.Properties

	json := jsonBody(&m, s.xstream)
	if body = m.Body.Data; json != nil {
		body, p.ContentType = json, textual.JSONType
	}
	// In this form, a reply can quote it as its correlation-id.
	messageID := p.MessageID.JMSCorrelationID()
	id.request = requestOf(p.ReplyTo, messageID)
	c.beginMessage(s, s.destinationOf(p), id.String(), len(body))
	if d.Count > 0 {
		e.Header(hdrRedelivered, "true")
		e.Number(hdrDeliveryCount, int64(d.Count)+1)
	} else {
		e.Header(hdrRedelivered, "false")
	}
	number(hdrLockedUntil, int64(d.LockedUntil))
	if m.Durable {
		e.Header(hdrPersistent, "true")
	}
	e.Number(hdrPriority, int64(m.Priority))
	e.Number(hdrTimestamp, int64(cmp.Or(max(p.Created, 0), d.Enqueued)))
	e.Number(hdrExpires, int64(d.Expires))
	e.Header(hdrBodyType, textual.BodyTypeNames[m.Body.Type])
	if json != nil {
		e.Header(hdrTransformation, mapJSON)
	} else if m.Body.Encoded {
		e.Header(hdrBodyEncoding, textual.AMQPEncoding)
	}
	text(hdrContentType, p.ContentType)
	text(hdrContentEncoding, p.ContentEncoding)
	text(hdrAMQPMessageID, messageID)
	text(hdrCorrelationID, p.CorrelationID.JMSCorrelationID())
	if p.ReplyTo != "" {
		e.Header(hdrReplyTo, c.formatAddress(p.ReplyTo, m.ReplyToKind))
	}
	text(hdrType, p.Subject)
	text(hdrGroupID, p.GroupID)
	number(hdrGroupSequence, int64(int32(p.GroupSequence)))
	text(hdrUserID, string(p.UserID))
	for name, value := range m.Application() {
		if !value.IsNull() {
			e.Header(headerOf(name, s.options.Browse), value.String())
		}
	}
	return body
}

// destinationOf returns a message's destination header: what was subscribed to, or for a pattern the topic.
func (s *subscription) destinationOf(p *message.Properties) string {
	switch {
	case !s.wildcard:
		return s.destination
	case s.destination[0] == '/':
		return "/topic/" + p.To
	}
	return p.To
}
