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
	case o.Kind == op.Session:
		q.sessions.byNumber.Put(o.Seq, &session{id: string(o.Data), number: uint32(o.Seq), state: o.Entry})
	case o.Kind == op.EndSession:
		q.sessions.byNumber.Delete(o.Seq)
	case o.Kind == op.Put:
		if e == nil {
			q.bytes += int64(o.Entry.Size)
		}
		q.entries.Put(o.Seq, o.Entry)
		q.setChanges(o.Seq, o.Data)
		q.delayed.Delete(o.Seq)
		q.lastSeq = max(q.lastSeq, o.Seq)
	case e == nil:
	case o.Kind == op.Mark:
		e.State = o.Entry.State
	case o.Kind == op.Change:
		q.setChanges(o.Seq, o.Data)
	case o.Kind == op.Delay:
		q.delayed.Put(o.Seq, o.Until)
	case o.Kind == op.Defer:
		e.Flags |= op.Deferred
	case o.Kind == op.Remove:
		q.bytes -= int64(e.Size)
		q.entries.Delete(o.Seq)
		q.delayed.Delete(o.Seq)
		q.setChanges(o.Seq, nil)
	}
}

func (q *Queue) setChanges(seq uint64, changes jms.Changes) {
	q.bytes += int64(len(changes) - len(q.changesOf(seq)))
	if len(changes) == 0 {
		q.changes.Delete(seq)
	} else {
		q.changes.Put(seq, slices.Clone(changes))
	}
}

// Resume makes a replayed queue ready to serve. Locks end with a restart, so it
// returns a function that gives back the messages that were out, as if their
// consumers had been lost. That can dead-letter them, so call it only once
// every queue is resumed.
func (q *Queue) Resume(now jms.Time) (giveBack func()) {
	var held []uint64
	for seq, e := range q.entries.From(0) {
		q.watchExpiry(seq, e)
		q.join(seq, e)
		switch until := q.delayed.Get(seq); {
		case e.State.Holder != 0:
			held = append(held, rankOf(seq, e))
		case e.Is(op.Deferred):
		case until != nil && (!until.Due(now) || e.Is(op.Scheduled)):
			q.hide(seq, *until)
		default:
			q.makeReady(seq, e)
		}
	}
	q.resumeSessions()
	return func() {
		blamed := map[uint32]bool{op.PatientHolder: true}
		slices.Sort(held) // into the order of delivery
		for _, rank := range held {
			seq := seqOf(rank)
			holder := q.entries.Get(seq).State.Holder
			q.giveBack(seq, verdictAfter(jms.Lost, !blamed[holder]), now)
			blamed[holder] = true
		}
		q.sum(q.depth())
	}
}

// Image yields the operations that rebuild one page of the entries.
func (q *Queue) Image(page uint64, yield func(*op.Op)) {
	var o op.Op
	for seq, e := range q.entries.Page(page) {
		if !e.Is(op.Unstored) {
			q.imageEntry(seq, e, &o, yield)
		}
	}
}

// imageEntry yields them for one entry, in the room o.
func (q *Queue) imageEntry(seq uint64, e *op.Entry, o *op.Op, yield func(*op.Op)) {
	*o = op.Op{Kind: op.Put, Entity: q.ID, Seq: seq, Entry: *e, Data: q.changesOf(seq)}
	yield(o)
	if until := q.delayed.Get(seq); until != nil {
		*o = op.Op{Kind: op.Delay, Entity: q.ID, Seq: seq, Until: *until}
		yield(o)
	}
}

// ImageSessions yields the operations that rebuild one page of the sessions.
func (q *Queue) ImageSessions(page uint64, yield func(*op.Op)) {
	for _, s := range q.sessions.byNumber.Page(page) {
		yield(new(q.sessionOp(op.Session, *s)))
	}
}

// LastSeq returns the newest sequence number that may be in use, which outlives its message.
func (q *Queue) LastSeq() uint64 { return max(q.lastSeq, q.reserved) }

// EachBody yields the body of every entry, and the state of every session that has one.
func (q *Queue) EachBody(yield func(op.BodyID)) {
	for _, e := range q.entries.From(0) {
		yield(e.Body)
	}
	for _, s := range q.sessions.byNumber.From(0) {
		if state := (*s).state.Body; state != 0 {
			yield(state)
		}
	}
}
