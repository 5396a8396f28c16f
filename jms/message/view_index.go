package message

import "jetbus/jms/message/codec"

// indexedProperties is how many application properties a [View] remembers the
// place of. Any further ones are searched on each use.
const indexedProperties = 32

// propertyIndex finds application properties. It reads no further than a
// look-up needs, since a queue tries just one selector on most messages.
type propertyIndex struct {
	entries []byte
	// unread is at the first entry that is not in known.
	unread codec.Reader
	known  [indexedProperties]struct{ name, value span }
	count  int
}

func (x *propertyIndex) open(m *Message) {
	r := m.open(applicationProperties)
	x.unread = r.Map()
	x.entries = x.unread.Rest()
}

// lookUp returns the encoded value, or nil.
func (x *propertyIndex) lookUp(want string) []byte {
	for _, e := range x.known[:x.count] {
		if string(x.entries[e.name.start:e.name.end]) == want {
			return x.entries[e.value.start:e.value.end]
		}
	}
	for x.count < len(x.known) && x.unread.More() {
		name, value, named := readEntry(&x.unread)
		if !named {
			continue
		}
		// A key's text ends where the value starts.
		end := uint32(len(x.entries) - len(x.unread.Rest()))
		middle := end - uint32(len(value))
		e := &x.known[x.count]
		e.name, e.value = span{middle - uint32(len(name)), middle}, span{middle, end}
		x.count++
		if string(name) == want {
			return value
		}
	}
	return search(x.unread, want)
}

// lookUp returns the encoded value under a key of a map section, or nil.
func (m *Message) lookUp(s section, want string) []byte {
	if m.bounds[s] == m.bounds[s+1] {
		return nil
	}
	r := m.open(s)
	return search(r.Map(), want)
}

func search(entries codec.Reader, want string) []byte {
	for entries.More() {
		if name, value, named := readEntry(&entries); named && string(name) == want {
			return value
		}
	}
	return nil
}

// readEntry reads a key and its value. named is false if the key is not text.
func readEntry(entries *codec.Reader) (name, value []byte, named bool) {
	if t := entries.Type(); t == codec.TypeString || t == codec.TypeSymbol {
		name, named = entries.TextBytes(), true
	} else {
		entries.Raw()
	}
	value = entries.Raw()
	return name, value, named && value != nil
}
