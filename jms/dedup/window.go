// Package dedup remembers the ids by which senders mark a repeated message.
// Like package queue it is pure: the time comes in, and operations come out.
//
// A window holds at most [MaxIDs]. It changes only by operations, but for the
// passing of time, so replaying them gives the same window.
package dedup

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"jetbus/jms"
	"jetbus/jms/deadline"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// MaxIDs is how many ids a window holds. Past it the oldest is forgotten early.
const MaxIDs = 1_000_000

// maxSteps bounds the work of one Expire.
const maxSteps = 4096

// Digest stands for an id at one destination, in a fixed size. It is part of the journal format.
type Digest [16]byte

// DigestOf returns the digest of an id that was sent to a queue or topic. One
// that is deleted and made again has another number or time, and so other digests.
func DigestOf(entity op.EntityID, d *op.Definition, id []byte) Digest {
	text := binary.BigEndian.AppendUint32(make([]byte, 0, 128), uint32(entity))
	text = binary.BigEndian.AppendUint64(text, uint64(d.Created))
	text = binary.BigEndian.AppendUint16(text, uint16(len(d.Address.Name)))
	sum := sha256.Sum256(append(append(text, d.Address.Name...), id...))
	return Digest(sum[:len(Digest{})])
}

// Window is the ids that were seen lately. The zero Window is empty.
type Window struct {
	// Record takes the window's operations. It is nil for one that is not stored.
	Record func(op.Op)

	ids      paged.Table[remembered] // by number, which is the order of arrival
	numbers  map[Digest]uint64
	last     uint64
	expiries deadline.Heap[uint64]
}

type remembered struct {
	digest Digest
	until  jms.Time
}

// Has reports whether a message with the digest is a duplicate.
func (w *Window) Has(d Digest, now jms.Time) bool {
	number, ok := w.numbers[d]
	return ok && !w.ids.Get(number).until.Due(now)
}

// Remember adds a digest that the window does not have.
func (w *Window) Remember(d Digest, until jms.Time) {
	if stale, ok := w.numbers[d]; ok {
		w.do(op.Op{Kind: op.Forget, Seq: stale})
	}
	if w.ids.Len() >= MaxIDs {
		oldest, _ := w.ids.Next(0)
		w.do(op.Op{Kind: op.Forget, Seq: oldest})
	}
	w.do(op.Op{Kind: op.Remember, Seq: w.last + 1, Until: until, Data: d[:]})
}

// Expire forgets some of the ids whose time has run out. [Window.Deadline] says when more are due.
func (w *Window) Expire(now jms.Time) {
	for steps := 0; steps < maxSteps && w.expiries.Earliest().Due(now); steps++ {
		number := w.expiries.Pop()
		if id := w.ids.Get(number); id != nil && id.until.Due(now) {
			w.do(op.Op{Kind: op.Forget, Seq: number})
		}
	}
	w.expiries.Prune(w.ids.Len(), func(number uint64) bool { return w.ids.Get(number) != nil })
}

// Deadline returns when [Window.Expire] next has work to do, or zero.
func (w *Window) Deadline() jms.Time { return w.expiries.Earliest() }

func (w *Window) do(o op.Op) {
	w.Apply(&o)
	if w.Record != nil {
		w.Record(o)
	}
}

// Apply changes the window by a Remember or a Forget.
func (w *Window) Apply(o *op.Op) {
	// In a replay over a later checkpoint, the digest may have a newer number already.
	if old := w.ids.Get(o.Seq); old != nil && w.numbers[old.digest] == o.Seq {
		delete(w.numbers, old.digest)
	}
	if o.Kind == op.Forget {
		if w.ids.Delete(o.Seq); w.ids.Len() == 0 {
			w.numbers = nil // a map never shrinks
		}
		return
	}
	if w.numbers == nil {
		w.numbers = map[Digest]uint64{}
	}
	id := remembered{until: o.Until}
	copy(id.digest[:], o.Data)
	w.ids.Put(o.Seq, id)
	w.numbers[id.digest], w.last = o.Seq, max(w.last, o.Seq)
	w.expiries.Push(o.Until, o.Seq)
}

// Image yields the operations that rebuild one page of the ids.
func (w *Window) Image(page uint64, yield func(*op.Op)) {
	for number, id := range w.ids.Page(page) {
		yield(&op.Op{Kind: op.Remember, Seq: number, Until: id.until, Data: id.digest[:]})
	}
}

// Advance makes the ids older. It records nothing.
func (w *Window) Advance(by time.Duration) {
	for _, id := range w.ids.From(0) {
		id.until.Advance(by)
	}
	w.expiries.Advance(by)
}

// Clear forgets all ids.
func (w *Window) Clear() {
	for number, ok := w.ids.Next(0); ok; number, ok = w.ids.Next(number) {
		w.do(op.Op{Kind: op.Forget, Seq: number})
	}
}
