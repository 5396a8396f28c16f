package amqp

import (
	"cmp"
	"slices"

	"jetbus/jms"
)

// unsettled numbers a session's outgoing deliveries, and remembers the locks of
// those that the peer has yet to settle.
//
// Ids count in 64 bits, of which the wire has the low 32, so the entries stay
// sorted across the wrap. An entry dies in place, and the dead are swept out
// when they are the majority.
type unsettled struct {
	nextID  int64
	entries []lock
	dead    int
	// forgottenBelow is past the last id that a consumer left unsettled as it went.
	forgottenBelow int64
}

type lock struct {
	id       int64
	consumer *consumer
	token    jms.LockToken
}

// forgotten, as a consumer's count of entries, kills them all at once.
const forgotten = -1

func (l *lock) isDead() bool { return l.consumer == nil || l.consumer.unsettled == forgotten }

func (u *unsettled) len() int { return len(u.entries) - u.dead }

// issue returns the delivery-id for a consumer's next delivery.
func (u *unsettled) issue(c *consumer, token jms.LockToken) uint32 {
	id := u.nextID
	u.nextID++
	if !c.presettled && !c.local {
		u.entries = append(u.entries, lock{id, c, token})
		c.unsettled++
	}
	return uint32(id)
}

// take removes and visits the entries from first to last, a range that may
// wrap. Its cost depends on the entries that there are, not on the range.
func (u *unsettled) take(first, last uint32, visit func(lock)) {
	const lap = 1 << 32
	from := u.widen(first)
	to := from + int64(last-first)
	u.takeBetween(from, to, visit)
	if to >= u.nextID {
		u.takeBetween(u.nextID-lap, to-lap, visit)
	}
	u.sweep()
}

// widen returns the latest use of an id on the wire.
func (u *unsettled) widen(id uint32) int64 { return u.nextID - int64(uint32(u.nextID)-id) }

// mayHaveForgotten reports whether an id that is unknown can have gone with its consumer.
func (u *unsettled) mayHaveForgotten(id uint32) bool { return u.widen(id) < u.forgottenBelow }

func (u *unsettled) takeBetween(from, to int64, visit func(lock)) {
	for i := u.search(from); i < len(u.entries) && u.entries[i].id <= to; i++ {
		if l := &u.entries[i]; !l.isDead() {
			visit(*l)
			l.consumer.unsettled--
			l.consumer = nil
			u.dead++
		}
	}
}

// search returns the index of the first entry that is not before id.
func (u *unsettled) search(id int64) int {
	if len(u.entries) == 0 {
		return 0
	}
	// Peers mostly settle in order, which leaves the ids without gaps.
	if i := id - u.entries[0].id; i >= 0 && i < int64(len(u.entries)) && u.entries[i].id == id {
		return int(i)
	}
	i, _ := slices.BinarySearchFunc(u.entries, id, func(l lock, id int64) int { return cmp.Compare(l.id, id) })
	return i
}

// forget removes the entries of a consumer that is gone.
func (u *unsettled) forget(c *consumer) {
	if c.unsettled > 0 {
		u.forgottenBelow = u.nextID
	}
	u.dead += c.unsettled
	c.unsettled = forgotten
	u.sweep()
}

func (u *unsettled) sweep() {
	if u.dead > u.len() {
		u.entries, u.dead = slices.DeleteFunc(u.entries, func(l lock) bool { return l.isDead() }), 0
	}
}

func (u *unsettled) trim() {
	if len(u.entries) < cap(u.entries)/4 {
		u.entries = append([]lock(nil), u.entries...)
	}
}
