package message

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// Revive returns when a dead letter that is sent again now runs out, or zero for
// never. Its time to live starts anew. An absolute time holds while it is ahead,
// and then gives the life that it gave from the message's creation.
func (v *View) Revive(now jms.Time) jms.Time {
	sent := View{message: v.message}
	switch ttl, at, created := v.header().TTL, sent.AbsoluteExpiry(), sent.Created(); {
	case ttl != 0:
		return now + jms.Time(ttl)
	case at > now:
		return at
	case created > 0 && at > created:
		return now + min(at-created, jms.EndOfTime)
	}
	return 0
}

// ExpireAt returns the changes that move the absolute expiry time, if the
// message has one: a JMS client goes by that. Zero removes it.
func (v *View) ExpireAt(t jms.Time) jms.Changes {
	switch at := v.AbsoluteExpiry(); {
	case at == 0 || at == t:
		return nil
	case t == 0:
		return NewChanges(nil, nil, FieldChange{Place: AbsoluteExpiryPlace})
	}
	return NewChanges(nil, nil, FieldChange{AbsoluteExpiryPlace, codec.Timestamp(t)})
}

// Unchange returns changes that leave the named application properties as their sender wrote them.
func Unchange(changes jms.Changes, names ...string) jms.Changes {
	m := trusted(changes)
	kept := m.appendEntries(nil, applicationProperties)
	for _, name := range names {
		kept = kept.Without(name)
	}
	return kept.append(slices.Clone(changes[:m.bounds[applicationProperties]]), applicationProperties)
}
