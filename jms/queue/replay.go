package queue

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
)

// Apply changes the entries by one operation. An operation on an entry that is
// gone does nothing: a checkpoint can be newer than the operations replayed over it.
func (q *Queue) Apply(o *op.Op) {
	switch e := q.entries.Get(o.Seq); {
	case o.Kind == op.Sequence:
		q.lastSeq = max(q.lastSeq, o.Seq)
	case o.Kind == op.Put:
		if e == nil {
			q.bytes += int64(o.Entry.Size)
		}
		q.entries.Put(o.Seq, o.Entry)
		q.setChanges(o.Seq, o.Data)
		q.lastSeq = max(q.lastSeq, o.Seq)
	case e == nil:
	case o.Kind == op.Mark:
		e.State = o.Entry.State
	case o.Kind == op.Change:
		q.setChanges(o.Seq, o.Data)
	case o.Kind == op.Remove:
		q.bytes -= int64(e.Size)
		q.entries.Delete(o.Seq)
		q.changes.Delete(o.Seq)
	}
}

func (q *Queue) setChanges(seq uint64, changes jms.Changes) {
	if len(changes) == 0 {
		q.changes.Delete(seq)
	} else {
		q.changes.Put(seq, slices.Clone(changes))
	}
}

// Resume makes a replayed queue ready to serve; its dead-letter queue must be
// resumed first. Locks end with a restart, so the messages that were out come
// back as if their consumers had been lost.
func (q *Queue) Resume(now jms.Time) {
	var held []uint64
	for seq, e := range q.entries.From(0) {
		q.watchExpiry(seq, e)
		if e.State.Holder == 0 {
			q.makeReady(seq, e)
		} else {
			held = append(held, rankOf(seq, e))
		}
	}
	blamed := map[uint32]bool{}
	slices.Sort(held) // into the order of delivery
	for _, rank := range held {
		seq := seqOf(rank)
		holder := q.entries.Get(seq).State.Holder
		q.giveBack(seq, verdictAfter(jms.Lost, !blamed[holder]), now)
		blamed[holder] = true
	}
}

// Image yields the operations that rebuild one page of the entries.
func (q *Queue) Image(page uint64, yield func(*op.Op)) {
	o := op.Op{Kind: op.Put, Entity: q.ID}
	for seq, e := range q.entries.Page(page) {
		o.Seq, o.Entry, o.Data = seq, *e, q.changesOf(seq)
		yield(&o)
	}
}

// LastSeq returns the newest sequence number, which outlives its message.
func (q *Queue) LastSeq() uint64 { return q.lastSeq }

// EachBody yields the body of every entry.
func (q *Queue) EachBody(yield func(op.BodyID)) {
	for _, e := range q.entries.From(0) {
		yield(e.Body)
	}
}
