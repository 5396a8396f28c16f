package rest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"jetbus/bridge/internal/textual"
	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/definition"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// delayAnnotation counts from the message's arrival, and so by the broker's clock.
const delayAnnotation = "x-opt-delivery-delay"

// build makes a persistent JMS message.
func build(out *api.Outgoing, to jms.Address, now jms.Time) (message.Message, error) {
	draft, draftErr := draftOf(out, to, now)
	properties, propertiesErr := typedProperties(out.Properties)
	delay, delayErr := parseTime("delay", out.Delay)
	if err := cmp.Or(draftErr, propertiesErr, delayErr); err != nil {
		return message.Message{}, err
	}
	m, err := draft.Build()
	if err != nil || len(properties) == 0 && delay == 0 {
		return m, err
	}
	parts := message.PartsOf(m.Encoded())
	parts.Application = properties
	if delay > 0 {
		parts.Annotations = append(parts.Annotations,
			message.Entry{Key: codec.AppendSymbol(nil, delayAnnotation), Value: codec.AppendValue(nil, delay.Milliseconds())})
	}
	return message.Parse(parts.Encode())
}

func draftOf(out *api.Outgoing, to jms.Address, now jms.Time) (*message.Draft, error) {
	d := &message.Draft{
		Header: message.Header{Durable: true, Priority: *cmp.Or(out.Priority, new(uint8(message.DefaultPriority)))},
		Properties: message.Properties{
			// A JMS service answers with the id of the request, so there has to be one.
			MessageID:     message.ParseID(cmp.Or(out.MessageID, "ID:"+rand.Text())),
			CorrelationID: message.ParseID(out.CorrelationID),
			To:            cmp.Or(out.To, to.Name),
			Subject:       out.Type,
			ContentType:   out.ContentType,
			GroupID:       out.GroupID,
			Created:       now,
		},
	}
	if d.Header.Priority > message.MaxPriority {
		return nil, invalid("priority must be from 0 to %d, not %d", message.MaxPriority, d.Header.Priority)
	}
	if d.Properties.To == to.Name {
		d.ToKind = to.Kind
	}
	if out.ReplyTo != "" {
		replyTo, err := jms.ParseAddress(out.ReplyTo, jms.AnyKind)
		if err != nil {
			return nil, fmt.Errorf("replyTo: %w", err)
		}
		d.Properties.ReplyTo, d.ReplyToKind = replyTo.String(), replyTo.Kind
	}
	ttl, err := parseTime("ttl", out.TTL)
	if err != nil {
		return nil, err
	}
	if ttl > 0 {
		d.Properties.AbsoluteExpiry = now.Add(ttl)
	}
	if ttl.Milliseconds() < math.MaxUint32 {
		d.Header.TTL = uint32(ttl.Milliseconds())
	}
	return d, setBody(d, &out.Content)
}

// parseTime rounds up to the milliseconds of AMQP, where zero would mean no limit.
func parseTime(key, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	switch d, err := definition.ParseDuration(text); {
	case err != nil:
		return 0, invalid("%s: %v", key, err)
	case d < 0:
		return 0, invalid("%s must be a time such as 30s, not %.40q", key, text)
	case d > 0:
		return max(d, time.Millisecond), nil
	}
	return 0, nil
}

func setBody(d *message.Draft, c *api.Content) error {
	switch text, bytes, value := c.Text != nil, c.Bytes != nil, isSet(c.Value); {
	case text && (bytes || value) || bytes && value:
		return invalid("a message has one body: give text, bytes or value")
	case text:
		d.Body = message.Body{Type: message.TextBody, Data: []byte(*c.Text)}
	case bytes && c.ContentType == message.SerializedObject:
		d.Body = message.Body{Type: message.ObjectBody, Data: c.Bytes}
	case bytes:
		d.Body = message.Body{Type: message.BytesBody, Data: c.Bytes}
	case value:
		if err := new(textual.Bodies).Set(d, textual.Body{Data: c.Value, IsJSON: true}); err != nil {
			return fmt.Errorf("value: %w", err)
		}
		d.Properties.ContentType = cmp.Or(c.ContentType, d.Properties.ContentType)
	}
	return nil
}

func isSet(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func typedProperties(object json.RawMessage) (message.Entries, error) {
	if !isSet(object) {
		return nil, nil
	}
	parsed, err := message.ParseJSON(object)
	if err != nil {
		return nil, fmt.Errorf("properties: %w", err)
	}
	pairs, ok := parsed.(codec.Map)
	if !ok {
		return nil, invalid(`properties must be an object, such as {"color":"red"}`)
	}
	entries := make(message.Entries, len(pairs))
	for i, p := range pairs {
		switch p.Value.(type) {
		case codec.Map, []any:
			return nil, invalid("the property %.100q must be a string, a number, true or false", p.Key)
		}
		if p.Key == "" {
			return nil, invalid("a property needs a name")
		}
		entries[i] = message.Entry{Key: codec.AppendValue(nil, p.Key), Value: codec.AppendValue(nil, p.Value)}
	}
	return entries, nil
}
