package stomp

import (
	"math"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
)

// draftOf maps a SEND frame to a message, but for its addresses and ids. It appends
// the message's properties to the slice that it is given.
func draftOf(f *frame.Frame, properties []message.Property, now jms.Time) (message.Draft, error) {
	d := message.Draft{
		Header:      message.Header{Priority: message.DefaultPriority},
		Properties:  message.Properties{Created: now},
		Application: properties,
	}
	// Of a repeated header the first counts. A property may come under two
	// names, and is noted under its own.
	type field struct {
		name       string
		isProperty bool
	}
	seen := map[field]bool{}
	for _, h := range f.Headers {
		if h.Name == hdrDelay {
			h.Name = hdrScheduledDelay
		}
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
	err := setBody(&d, f)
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
	case hdrPersistent:
		d.Header.Durable, err = parseBool(h)
	case hdrPriority:
		n, err = parseNumber(h, 0, math.MaxUint8)
		d.Header.Priority = uint8(n)
	case hdrGroupSequence:
		n, err = parseNumber(h, math.MinInt32, math.MaxUint32) // a negative one ends the group
		p.GroupSequence = uint32(n)
	case hdrTimestamp:
		n, err = parseNumber(h, 0, jms.EndOfTime)
		p.Created = jms.Time(n)
	case hdrExpires:
		n, err = parseNumber(h, 0, math.MaxInt64)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, jms.Time(min(n, jms.EndOfTime)))
	case hdrExpiration:
		n, err = parseNumber(h, 0, jms.EndOfTime)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, now+jms.Time(n))
	}
	return err
}

// messageIDOf returns the id that the sender gave, or nil. A frame with a
// delivery's message-id is a message that is sent on with the headers it came
// with, and gets a new id, lest it be dropped as a duplicate of itself.
func messageIDOf(f *frame.Frame) message.ID {
	if _, sentOn := parseDeliveryID(f.Get(hdrMessageID)); sentOn {
		return nil
	}
	return message.ParseID(f.First(hdrAMQPMessageID, hdrMessageID).Value)
}
