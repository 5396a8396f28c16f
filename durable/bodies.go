package durable

import (
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// bodyTable says where each body lies and how many entries refer to it, so
// moving a body touches no entry.
type bodyTable struct {
	table paged.Table[body]
	// bytes is the size of their items.
	bytes int64
}

// body is an extent and a count, laid out to take 24 bytes.
type body struct {
	record               uint64
	offset, size, spills uint32
	refs                 uint32
}

func (b *body) extent() extent { return extent{b.record, b.offset, b.size, b.spills} }

// place adds a body, or moves it.
func (t *bodyTable) place(id op.BodyID, at extent) {
	placed := body{record: at.record, offset: at.offset, size: at.size, spills: at.spills}
	if old := t.table.Get(uint64(id)); old != nil {
		placed.refs = old.refs
		t.bytes -= int64(old.size)
	}
	t.table.Put(uint64(id), placed)
	t.bytes += int64(at.size)
}

func (t *bodyTable) has(id op.BodyID) bool { return t.table.Get(uint64(id)) != nil }

func (t *bodyTable) location(id op.BodyID) extent { return t.table.Get(uint64(id)).extent() }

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
	freed = int64(t.location(id).size)
	t.bytes -= freed
	t.table.Delete(uint64(id))
	return freed
}
