package queue

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/deadline"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// An express message is confirmed and delivered from memory. Its operations
// reach no ledger, so if it is settled in time the store never hears of it.
// Otherwise its body and all of its entries are recorded at once, as they are
// by then, which keeps a fan-out whole.
const (
	// ExpressHold is how long a message stays in memory alone.
	ExpressHold = 500 * time.Millisecond
	// ExpressLimit is the age by which all that was confirmed has to be stored.
	// While it is not, [Output.Overdue] holds further confirmations back.
	ExpressLimit = time.Second
)

// express is what the express queues of a namespace have confirmed and not yet stored.
type express struct {
	bodies paged.Table[heldBody] // by id, which is the order of arrival
	weight int64
	// debts are operations, by when they have to be stored.
	debts deadline.Heap[op.Position]
	// lazy is the newest operation that nobody waits for, if that is not among
	// the debts yet. It was made at the time of the last [Output.Age].
	lazy  op.Position
	clock jms.Time
}

type heldBody struct {
	encoded []byte
	arrived jms.Time
	// places lists the entries that ever referred to the body, and live counts those that do.
	places []place
	live   int
}

type place struct {
	queue *Queue
	seq   uint64
}

// Hold keeps a body for express queues, in place of an [op.Body]. An entry must refer to it at once.
func (out *Output) Hold(id op.BodyID, encoded []byte, now jms.Time) {
	out.express.bodies.Put(uint64(id), heldBody{encoded: encoded, arrived: now})
	out.express.weight += int64(Weight(len(encoded)))
}

// Held returns the [Weight] of the express messages that are only in memory.
func (out *Output) Held() int64 { return out.express.weight }

// Age records the express messages that have been held for long enough, and the
// oldest of the others while they weigh more than limit. It brings Overdue up to date.
func (out *Output) Age(now jms.Time, limit int64) {
	x := &out.express
	x.owe(x.clock.Add(ExpressLimit))
	x.clock = now
	var due jms.Time
	for id, ok := x.bodies.Next(0); ok; id, ok = x.bodies.Next(id) {
		arrived := x.bodies.Get(id).arrived
		// One that seems to be from the future shows that the clock was set back.
		if x.weight > limit || arrived > now {
			due = now
		} else if !arrived.Add(ExpressHold).Due(now) {
			break
		}
		due = jms.Earlier(due, arrived.Add(ExpressLimit))
		out.storeHeld(op.BodyID(id))
	}
	x.owe(due)
	for x.debts.Earliest().Due(now) {
		out.Overdue = max(out.Overdue, x.debts.Pop())
	}
}

// AgeDeadline returns when [Output.Age] next has a message to record, or zero.
func (out *Output) AgeDeadline() jms.Time {
	for _, body := range out.express.bodies.From(0) {
		return body.arrived.Add(ExpressHold)
	}
	return 0
}

func (x *express) owe(due jms.Time) {
	if x.lazy != 0 {
		x.debts.Push(due, x.lazy)
		x.lazy = 0
	}
}

// recordLazily is [Output.Record] for an operation that is confirmed before it is stored.
func (out *Output) recordLazily(o op.Op) {
	out.Durable.Ops = append(out.Durable.Ops, o)
	out.Position++
	out.express.lazy = out.Position
}

func (out *Output) storeHeld(id op.BodyID) {
	body := out.express.take(id)
	out.recordLazily(op.Op{Kind: op.Body, Entry: op.Entry{Body: id}, Data: body.encoded})
	var room op.Op
	for _, p := range body.places {
		if e := p.queue.entries.Get(p.seq); e != nil {
			e.Flags &^= op.Unstored
			p.queue.unstored--
			p.queue.imageEntry(p.seq, e, &room, func(o *op.Op) { out.recordLazily(*o) })
		}
	}
}

func (x *express) take(id op.BodyID) heldBody {
	body := *x.bodies.Get(uint64(id))
	x.bodies.Delete(uint64(id))
	x.weight -= int64(Weight(len(body.encoded)))
	return body
}

// note counts the references to a held body.
func (x *express) note(q *Queue, o *op.Op) {
	switch o.Kind {
	case op.Put:
		body := x.bodies.Get(uint64(o.Entry.Body))
		body.places, body.live = append(body.places, place{q, o.Seq}), body.live+1
		q.unstored++
	case op.Remove:
		body := x.bodies.Get(uint64(o.Entry.Body))
		q.unstored--
		if body.live--; body.live == 0 {
			x.take(o.Entry.Body)
		}
	}
}

// decideStorage flags a new entry whose body is held. A regular queue has the body stored instead.
func (q *Queue) decideStorage(e *op.Entry) {
	e.Flags &^= op.Unstored
	switch {
	case q.ID == 0 || q.Output.express.bodies.Get(uint64(e.Body)) == nil:
	case q.settings.Express:
		e.Flags |= op.Unstored
	default:
		q.Output.storeHeld(e.Body)
	}
}

func (q *Queue) isUnstored(o *op.Op) bool {
	if o.Kind == op.Put {
		return o.Entry.Is(op.Unstored)
	}
	return q.unstored > 0 && q.entries.Get(o.Seq).Is(op.Unstored)
}

// blockSize is how many sequence numbers are reserved at a time.
const blockSize = 1 << 16

// coverSeq keeps a restart from using a sequence number again that no stored entry has.
func (q *Queue) coverSeq() {
	if q.lastSeq > q.reserved {
		q.reserved = q.lastSeq + blockSize - 1
		q.Output.recordLazily(op.Op{Kind: op.Sequence, Entity: q.ID, Seq: q.reserved})
		q.DependOn(q.Output.Position)
	}
}
