package rule

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"

	"jetbus/jms"
	"jetbus/jms/message"
)

// Arrival is a message that has come to a topic.
type Arrival struct {
	// View may have changes laid over it already, if the message was forwarded.
	View *message.View
	// Expires is zero for never.
	Enqueued, Due, Expires jms.Time
	Sequence               uint64
	Size                   int
}

// reader reads the properties of an arrival.
type reader struct {
	Arrival
	// user is in the order of the keys and then the names, and is filled on first use.
	user    []sent
	hasUser bool
	// stored has the system properties that were looked up in the message, each marked by a bit of hasStored.
	stored    [scheduledTime + 1]value
	hasStored uint32
}

// sent is a user property of the message.
type sent struct {
	key   uint64
	name  []byte
	value message.Value
}

// close lets go of the message.
func (r *reader) close() {
	clear(r.user)
	*r = reader{user: r.user[:0]}
}

func (r *reader) userProperties() []sent {
	if !r.hasUser {
		r.View.EachProperty(func(name []byte, value message.Value) {
			r.user = append(r.user, sent{nameKey(name), name, value})
		})
		slices.SortStableFunc(r.user, func(a, b sent) int { return cmp.Or(cmp.Compare(a.key, b.key), bytes.Compare(a.name, b.name)) })
		r.hasUser = true
	}
	return r.user
}

// withKey returns the user properties that may have p's name in some case.
func (r *reader) withKey(p property) []sent {
	all := r.userProperties()
	all = all[sort.Search(len(all), func(i int) bool { return all[i].key >= p.key }):]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].key > p.key })]
}

func (s *sent) is(p property) bool { return strings.EqualFold(string(s.name), p.name) }

// find returns the last user property that is spelled as p is, or else the least
// in another case, or else nil. It does not visit them all: a sender may give thousands.
func (r *reader) find(p property) *sent {
	all := r.withKey(p)
	if i := sort.Search(len(all), func(i int) bool { return string(all[i].name) > p.name }); i > 0 && string(all[i-1].name) == p.name {
		return &all[i-1]
	}
	for i := range all {
		if all[i].is(p) {
			return &all[i]
		}
	}
	return nil
}

func (r *reader) read(p property) (v value, exists bool) {
	if p.system() != nil {
		v = r.readSystem(int(p.key))
		return v, v.kind != nullKind
	}
	if s := r.find(p); s != nil {
		return decode(s.value), true
	}
	return value{}, false
}

// start is when the time to live begins.
func (r *reader) start() jms.Time { return max(r.Enqueued, r.Due) }

func (r *reader) readSystem(which int) value {
	switch which {
	case timeToLive:
		if r.Expires == 0 {
			return spanValue(maxSpan)
		}
		return spanValue(int64(max(r.Expires-r.start(), 0)))
	case scheduledTime:
		if r.Due > r.Enqueued {
			return dateValue(r.Due)
		}
		if v := r.readStored(which); v.kind == dateKind && v.n > 0 {
			return v
		}
		return value{}
	case enqueuedTime:
		return dateValue(r.Enqueued)
	case expiresAt:
		return dateValue(cmp.Or(r.Expires, maxDate))
	case sequenceNumber, enqueuedSequenceNumber:
		return integerValue(int64(r.Sequence))
	case deliveryCount:
		return integerValue(int64(r.View.Deliveries()))
	case messageSize:
		return integerValue(int64(r.Size))
	default:
		return r.readStored(which)
	}
}

// readStored looks once for all the rules, since that can take as long as the message's metadata is.
func (r *reader) readStored(which int) value {
	switch s := &systemProperties[which]; {
	case r.hasStored&(1<<which) != 0:
	case s.kind == stringKind:
		r.stored[which] = r.readText(s)
	default:
		r.stored[which] = decode(r.View.Annotation(s.annotation))
	}
	r.hasStored |= 1 << which
	return r.stored[which]
}

// readText renders an id of another type, since to Service Bus all ids are strings.
func (r *reader) readText(s *system) value {
	var encoded message.Value
	if s.annotation != "" {
		encoded = r.View.Annotation(s.annotation)
	} else {
		encoded = r.View.At(s.place)
	}
	switch f := encoded.Field(); f.Type {
	case message.NullField:
		return value{}
	case message.StringField:
		return stringValue(f.Text)
	default:
		return stringValue([]byte(encoded.String()))
	}
}
