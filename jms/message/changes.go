package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// MaxChanges limits what may be laid over one copy of a message, in bytes.
const MaxChanges = 64 << 10

// NewChanges encodes annotations and application properties to set. Changes
// are themselves message sections. A property that is set to null is removed.
func NewChanges(annotations, properties codec.Map) jms.Changes {
	return appendMap(appendMap(nil, messageAnnotations, annotations), applicationProperties, properties)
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
