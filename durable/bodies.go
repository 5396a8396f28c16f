package durable

import (
	"iter"

	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// bodyTable says where each body lies and how many entries refer to it, so
// moving a body touches no entry.
type bodyTable struct {
	table paged.Table[body]
	// spills has those of the few bodies that run into further records.
	spills paged.Table[uint32]
	// bytes is the size of their items.
	bytes int64
}

// body takes 16 bytes, since a deep backlog has millions.
type body struct {
	// start is the record, and in the low bits the offset. At 10,000 records a second, the rest lasts 55 years.
	start      uint64
	size, refs uint32
}

const offsetBits = 20

// place adds a body, or moves it.
func (t *bodyTable) place(id op.BodyID, at extent) {
	placed := body{start: at.record<<offsetBits | uint64(at.offset), size: at.size}
	if old := t.table.Get(uint64(id)); old != nil {
		placed.refs = old.refs
		t.bytes -= int64(old.size)
		t.spills.Delete(uint64(id))
	}
	t.table.Put(uint64(id), placed)
	t.bytes += int64(at.size)
	if at.spills > 0 {
		t.spills.Put(uint64(id), at.spills)
	}
}

func (t *bodyTable) extent(id uint64, b *body) extent {
	at := extent{record: b.start >> offsetBits, offset: uint32(b.start % (1 << offsetBits)), size: b.size}
	if spills := t.spills.Get(id); spills != nil {
		at.spills = *spills
	}
	return at
}

// page yields where the bodies of one page lie.
func (t *bodyTable) page(number uint64) iter.Seq2[op.BodyID, extent] {
	return func(yield func(op.BodyID, extent) bool) {
		for id, b := range t.table.Page(number) {
			if !yield(op.BodyID(id), t.extent(id, b)) {
				return
			}
		}
	}
}

// inParts yields where all bodies lie, [bodiesAtOnce] at a time.
func (t *bodyTable) inParts() iter.Seq[[]located[op.BodyID]] {
	return func(yield func([]located[op.BodyID]) bool) {
		var part []located[op.BodyID]
		for id, b := range t.table.From(0) {
			if part = append(part, located[op.BodyID]{op.BodyID(id), t.extent(id, b)}); len(part) == bodiesAtOnce {
				if !yield(part) {
					return
				}
				part = part[:0]
			}
		}
		yield(part)
	}
}

func (t *bodyTable) has(id op.BodyID) bool { return t.table.Get(uint64(id)) != nil }

func (t *bodyTable) location(id op.BodyID) extent {
	return t.extent(uint64(id), t.table.Get(uint64(id)))
}

func (t *bodyTable) retain(id op.BodyID) { t.table.Get(uint64(id)).refs++ }

// release drops a reference, and returns the bytes that this freed.
func (t *bodyTable) release(id op.BodyID) (freed int64) {
	b := t.table.Get(uint64(id))
	if b.refs--; b.refs > 0 {
		return 0
	}
	return t.remove(id)
}

func (t *bodyTable) remove(id op.BodyID) (freed int64) {
	freed = int64(t.table.Get(uint64(id)).size)
	t.bytes -= freed
	t.table.Delete(uint64(id))
	t.spills.Delete(uint64(id))
	return freed
}
