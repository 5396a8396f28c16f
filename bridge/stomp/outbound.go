package stomp

import (
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
)

var bodyTypeNames = [...]string{
	message.NoBody:     "",
	message.ObjectBody: "object",
	message.MapBody:    "map",
	message.BytesBody:  "bytes",
	message.StreamBody: "stream",
	message.TextBody:   "text",
}

// beginMessage maps a delivery to the headers of a MESSAGE frame, and returns
// the body that has to follow them.
func beginMessage(e *frame.Encoder, s *subscription, id string, d *jms.Delivery) (body []byte) {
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

	e.Begin(frame.Message)
	// It comes first, since Ruby's client takes the first name that ends like it.
	e.Number(frame.ContentLength, int64(len(m.Body.Data)))
	e.Header(hdrDestination, s.destination)
	e.Header(hdrSubscription, s.id)
	e.Header(hdrMessageID, id)
	if s.mode != ackAuto {
		e.Header(hdrAck, id)
	}
	if d.Count > 0 {
		e.Header(hdrRedelivered, "true")
		e.Number(hdrDeliveryCount, int64(d.Count)+1)
	}
	if m.Durable {
		e.Header(hdrPersistent, "true")
	}
	e.Number(hdrPriority, int64(m.Priority))
	number(hdrTimestamp, int64(p.Created))
	number(hdrExpires, int64(d.Expires))
	text(hdrBodyType, bodyTypeNames[m.Body.Type])
	if m.Body.Encoded {
		e.Header(hdrBodyEncoding, "amqp")
	}
	text(hdrContentType, p.ContentType)
	text(hdrContentEncoding, p.ContentEncoding)
	// In this form, a reply can quote it as its correlation-id.
	text(hdrAMQPMessageID, p.MessageID.JMSCorrelationID())
	text(hdrCorrelationID, p.CorrelationID.JMSCorrelationID())
	if p.ReplyTo != "" {
		e.Header(hdrReplyTo, formatReplyTo(p.ReplyTo, m.ReplyToKind))
	}
	text(hdrType, p.Subject)
	text(hdrGroupID, p.GroupID)
	number(hdrGroupSequence, int64(p.GroupSequence))
	text(hdrUserID, string(p.UserID))
	for name, value := range m.Application() {
		if !value.IsNull() {
			e.Header(headerOf(name), value.String())
		}
	}
	return m.Body.Data
}
