package stomp

import (
	"strings"

	"jetbus/bridge/internal/textual"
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
		} else if err := fields[h.Name].Set(&d, h.Name, h.Value, now); err != nil {
			return d, err
		}
	}
	err := setBody(&d, f)
	return d, err
}

// fields lacks the headers that only a server sets, so that a client can send
// on a message with the headers that it came with.
var fields = map[string]textual.Field{
	hdrContentType: textual.ContentType, hdrContentEncoding: textual.ContentEncoding, hdrType: textual.Type,
	hdrGroupID: textual.GroupID, hdrGroupSequence: textual.GroupSequence, hdrPersistent: textual.Persistent,
	hdrPriority: textual.Priority, hdrTimestamp: textual.Timestamp, hdrExpires: textual.Expires, hdrExpiration: textual.Expiration,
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
