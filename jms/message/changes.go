package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// MaxChanges limits what may be laid over one copy of a message, in bytes.
const MaxChanges = 64 << 10

// NewChanges encodes annotations, application properties and fields to set.
// A property or a field that is set to null is removed.
//
// Changes are themselves message sections, but for one thing: their properties
// section is a map from places to values, since a list could not tell a field
// that is removed from one that is left alone. That is part of the journal format.
func NewChanges(annotations, application codec.Map, fields ...FieldChange) jms.Changes {
	var byPlace codec.Map
	for _, f := range fields {
		byPlace = append(byPlace, codec.Pair{Key: uint8(f.Place), Value: f.Value})
	}
	b := appendMap(nil, messageAnnotations, annotations)
	return appendMap(appendMap(b, properties, byPlace), applicationProperties, application)
}

// FieldChange sets a field of the properties section. Value must be nil or of
// the type that AMQP gives the field.
type FieldChange struct {
	Place Place
	Value any
}

// changedField returns the encoded value that changes give a field, or nil.
func (m *Message) changedField(want Place) []byte {
	if m.bounds[properties] == m.bounds[properties+1] {
		return nil
	}
	r := m.open(properties)
	for entries := r.Map(); entries.More(); {
		if place, value := Place(entries.Ubyte()), entries.Raw(); place == want {
			return value
		}
	}
	return nil
}

// MergeChanges lays newer changes over older ones.
func MergeChanges(older, newer jms.Changes) jms.Changes {
	if len(newer) == 0 {
		return older
	}
	if len(older) == 0 {
		return newer
	}
	base, top := trusted(older), trusted(newer)
	merged := appendOverlay(nil, messageAnnotations, &base, &top, keepNulls)
	merged = appendOverlay(merged, properties, &base, &top, keepNulls)
	return appendOverlay(merged, applicationProperties, &base, &top, keepNulls)
}

// trusted views bytes that Parse has checked or that this package wrote.
func trusted(encoded []byte) Message {
	m, _ := split(encoded)
	return m
}

func appendMap(b []byte, s section, entries codec.Map) []byte {
	if len(entries) == 0 {
		return b
	}
	return codec.AppendValue(appendSection(b, s), entries)
}

// What an overlay does with the nulls of its top.
const (
	keepNulls = false
	dropNulls = true
)

// appendOverlay appends a map section of base, with the entries of top in
// place of those that have the same key.
func appendOverlay(b []byte, s section, base, top *Message, nullsGo bool) []byte {
	if len(top.section(s)) == 0 {
		return append(b, base.section(s)...)
	}
	identity := func(name, key []byte) string {
		if name != nil {
			return "name " + string(name)
		}
		return "key " + string(key)
	}
	replaced := map[string]bool{}
	_ = top.eachEntry(s, func(name, key, _ []byte) { replaced[identity(name, key)] = true })

	b, start := codec.BeginMap(appendSection(b, s))
	count := 0
	keep := func(_, key, value []byte) {
		b = append(append(b, key...), value...)
		count += 2
	}
	_ = base.eachEntry(s, func(name, key, value []byte) {
		if !replaced[identity(name, key)] {
			keep(name, key, value)
		}
	})
	_ = top.eachEntry(s, func(name, key, value []byte) {
		if !nullsGo || !Value(value).IsNull() {
			keep(name, key, value)
		}
	})
	return codec.End(b, start, count)
}
