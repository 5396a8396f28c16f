package textual

import (
	"math"

	"jetbus/jms"
	"jetbus/jms/message"
)

// Field is a part of a message that a header of its own sets. The zero Field is none.
type Field uint8

// The fields.
const (
	ContentType Field = iota + 1
	ContentEncoding
	Type
	GroupID
	GroupSequence
	Persistent
	Priority
	Timestamp
	// Expires is a time, and Expiration counts from the message's arrival.
	Expires
	Expiration
)

// Set gives a draft the value of the named header, unless that is empty.
func (f Field) Set(d *message.Draft, name, value string, now jms.Time) (err error) {
	if value == "" {
		return nil
	}
	var n int64
	switch p := &d.Properties; f {
	case ContentType:
		p.ContentType = value
	case ContentEncoding:
		p.ContentEncoding = value
	case Type:
		p.Subject = value
	case GroupID:
		p.GroupID = value
	case Persistent:
		d.Header.Durable, err = ParseBool(name, value)
	case Priority:
		n, err = ParseNumber(name, value, 0, math.MaxUint8)
		d.Header.Priority = uint8(n)
	case GroupSequence:
		n, err = ParseNumber(name, value, math.MinInt32, math.MaxUint32) // a negative one ends the group
		p.GroupSequence = uint32(n)
	case Timestamp:
		n, err = ParseNumber(name, value, 0, jms.EndOfTime)
		p.Created = jms.Time(n)
	case Expires:
		n, err = ParseNumber(name, value, 0, math.MaxInt64)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, jms.Time(min(n, jms.EndOfTime)))
	case Expiration:
		n, err = ParseNumber(name, value, 0, jms.EndOfTime)
		p.AbsoluteExpiry = jms.Earlier(p.AbsoluteExpiry, now+jms.Time(n))
	}
	return err
}
