package move

import (
	"slices"
	"time"

	"jetbus/jms/message/codec"
)

// The places of two fields in their sections.
const (
	ttlPlace    = 2
	expiryPlace = 8
)

// passOn does to an encoded message the two things that AMQP asks of an
// intermediary: it drops the delivery annotations, which are for one hop, and
// lowers the time to live to what is left. The target judges what it cannot read.
func passOn(encoded []byte, now time.Time) []byte {
	var header, properties []byte
	rest := encoded
	for r := codec.NewReader(encoded); r.More() && properties == nil; {
		section := r.Raw()
		if r.Err() != nil {
			return encoded
		}
		// A section that is out of its order stays where it is.
		leads := len(rest) == len(section)+len(r.Rest())
		switch {
		case leads && header == nil && is(section, 0x70, "amqp:header:list"):
			header, rest = section, r.Rest()
		case leads && is(section, 0x71, "amqp:delivery-annotations:map"):
			rest = r.Rest()
		case is(section, 0x73, "amqp:properties:list"):
			properties = section
		}
	}
	return slices.Concat(lowerTTL(header, properties, now), rest)
}

func is(section []byte, code uint64, name string) bool {
	r := codec.NewReader(section)
	itsCode, itsName := r.Descriptor()
	return itsCode == code || string(itsName) == name
}

// lowerTTL is for a source, such as Artemis, that delivers the time to live as it was sent.
// An expiry that has passed by our clock has not by the source's, so that changes nothing.
func lowerTTL(header, properties []byte, now time.Time) []byte {
	fields := fieldsOf(header)
	ttl, expiry := fieldAt(fields, ttlPlace), fieldAt(fieldsOf(properties), expiryPlace)
	left := expiry.Timestamp() - now.UnixMilli()
	if left <= 0 || left >= int64(ttl.Uint()) {
		return header
	}
	fields[ttlPlace] = codec.AppendUint(nil, uint32(left))
	b, start := codec.BeginList(codec.AppendDescriptor(nil, 0x70))
	return codec.End(append(b, slices.Concat(fields...)...), start, len(fields))
}

// fieldsOf returns the encoded fields of a section that is a list, or none if it cannot be read.
func fieldsOf(section []byte) (fields [][]byte) {
	r := codec.NewReader(section)
	r.Descriptor()
	list := r.List()
	for list.More() && list.Err() == nil {
		fields = append(fields, list.Raw())
	}
	if list.Err() != nil {
		return nil
	}
	return fields
}

func fieldAt(fields [][]byte, place int) codec.Reader {
	if place >= len(fields) {
		return codec.Reader{}
	}
	return codec.NewReader(fields[place])
}
