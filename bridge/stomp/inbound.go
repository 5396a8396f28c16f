package stomp

import (
	"math"
	"strings"
	"unicode/utf8"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
)

// draftOf maps a SEND frame to a message, but for its destination. It appends
// the message's properties to the slice that it is given.
func draftOf(f *frame.Frame, properties []message.Property, now jms.Time) (message.Draft, error) {
	d := message.Draft{
		Header:      message.Header{Priority: message.DefaultPriority},
		Properties:  message.Properties{Created: now},
		Application: properties,
		Body:        f.Body,
	}
	// Of a repeated header the first counts. A property may come under two
	// names, and is noted under its own.
	type field struct {
		name       string
		isProperty bool
	}
	seen := map[field]bool{}
	for _, h := range f.Headers {
		key := field{strings.TrimPrefix(h.Name, propertyPrefix), !isReserved(h.Name)}
		if seen[key] {
			continue
		}
		seen[key] = true
		if key.isProperty {
			d.Application = append(d.Application, message.Property{Name: key.name, Value: h.Value})
		} else if err := setField(&d, h, now); err != nil {
			return d, err
		}
	}
	var err error
	d.Text, err = isText(f)
	return d, err
}

// setField passes over the headers that only a server sets, so that a client
// can send on a message with the headers that it came with.
func setField(d *message.Draft, h frame.Header, now jms.Time) (err error) {
	if h.Value == "" {
		return nil
	}
	var n int64
	switch p := &d.Properties; h.Name {
	case hdrContentType:
		p.ContentType = h.Value
	case hdrContentEncoding:
		p.ContentEncoding = h.Value
	case hdrType:
		p.Subject = h.Value
	case hdrGroupID:
		p.GroupID = h.Value
	case hdrAMQPMessageID:
		p.MessageID = message.ParseID(h.Value)
	case hdrCorrelationID:
		p.CorrelationID = message.ParseID(h.Value)
	case hdrReplyTo:
		p.ReplyTo, d.ReplyToKind, err = parseReplyTo(h.Value)
	case hdrPersistent:
		d.Header.Durable, err = parseBool(h)
	case hdrPriority:
		n, err = parseNumber(h, math.MaxUint8)
		d.Header.Priority = uint8(n)
	case hdrGroupSequence:
		n, err = parseNumber(h, math.MaxUint32)
		p.GroupSequence = uint32(n)
	case hdrTimestamp:
		n, err = parseNumber(h, jms.EndOfTime)
		p.Created = jms.Time(n)
	case hdrExpires:
		n, err = parseNumber(h, math.MaxInt64)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, jms.Time(min(n, jms.EndOfTime)))
	case hdrExpiration:
		n, err = parseNumber(h, jms.EndOfTime)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, now+jms.Time(n))
	}
	return err
}

// isText chooses between a TextMessage and a BytesMessage. The ActiveMQs go by
// content-length alone, but most clients send that with text too.
func isText(f *frame.Frame) (bool, error) {
	switch declared := f.Get(hdrBodyType); strings.ToLower(declared) {
	case "":
		_, counted := f.Lookup(frame.ContentLength)
		return (!counted || message.IsText(f.Get(hdrContentType))) && utf8.Valid(f.Body), nil
	case bodyTypeNames[message.BytesBody]:
		return false, nil
	case bodyTypeNames[message.TextBody]:
		if !utf8.Valid(f.Body) {
			return false, jms.Errorf(jms.Invalid, "the body is not UTF-8, so it cannot be text: send it with %s:bytes", hdrBodyType)
		}
		return true, nil
	default:
		return false, jms.Errorf(jms.Invalid, "%s must be text or bytes, not %.40q", hdrBodyType, declared)
	}
}
