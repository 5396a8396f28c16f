// Package queue is the one queue implementation: subscriptions and dead-letter
// queues are this queue with another owner or store.
//
// It is a state machine. Commands and the time go in; operations and effects
// come out, in an [Output]. It reads no clock and starts no goroutine.
//
// Invariants:
//   - An entry is either ready or under exactly one lock.
//   - A consumer is never sent more than its credit.
//   - Applying the operations to an empty queue gives the same entries.
package queue

import (
	"cmp"
	"container/list"

	"jetbus/jms"
	"jetbus/jms/deadline"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// Config is what a queue is made with.
type Config struct {
	Output *Output
	// ID is zero for a queue that ends with the broker, which uses the transient ledger.
	ID op.EntityID
	// Issuer makes the queue's lock tokens unlike those of any other queue or start-up.
	Issuer uint64
	// DeadLetters is nil for a dead-letter queue and for a transient one.
	DeadLetters *Queue
	// Owner is the caller's own.
	Owner any
}

// Queue holds messages for competing consumers.
type Queue struct {
	Config
	settings jms.Settings

	entries  paged.Table[op.Entry] // by sequence number
	changes  paged.Table[jms.Changes]
	lastSeq  uint64
	bytes    int64
	ready    paged.Set             // ranks of the entries that nobody holds
	expiries deadline.Heap[uint64] // sequence numbers

	locks        paged.Table[lock] // by the token's number
	lastLock     uint64
	lockExpiries deadline.Heap[uint64] // lock numbers

	lastHolder uint32
	waiting    list.List   // consumers that can take a message, the next one first
	draining   []*Consumer // consumers that wait for Drained
	choosy     []*Consumer // consumers that have turned some entry down

	ahead readAhead
	// barrier is the newest operation that a delivery from here depends on.
	barrier op.Position
	touched bool
}

// New returns an empty queue.
func New(cfg Config) *Queue { return &Queue{Config: cfg} }

// Configure replaces the settings. Messages keep the deadlines that they have.
func (q *Queue) Configure(s jms.Settings) {
	s.MaxDeliveries = cmp.Or(s.MaxDeliveries, jms.DefaultMaxDeliveries)
	q.settings = s
}

// Len returns the number of messages, locked ones included.
func (q *Queue) Len() int { return q.entries.Len() }

// Weight returns the [Weight] of the messages.
func (q *Queue) Weight() int64 { return q.bytes + int64(q.Len()*Weight(0)) }

// Ledger returns where the queue's operations go.
func (q *Queue) Ledger() *Ledger {
	if q.ID == 0 {
		return &q.Output.Transient
	}
	return &q.Output.Durable
}

// Enqueue adds a message, whose body the caller has recorded in the queue's ledger.
func (q *Queue) Enqueue(e op.Entry, changes jms.Changes) {
	if ttl := q.settings.TimeToLive; ttl > 0 {
		e.Expires = jms.Earlier(e.Expires, e.Enqueued.Add(ttl))
	}
	q.do(op.Op{Kind: op.Put, Seq: q.lastSeq + 1, Entry: e, Data: changes})
	q.raiseBarrier()
	q.watchExpiry(q.lastSeq, &e)
	q.makeReady(q.lastSeq, &e)
}

// DependOn keeps deliveries back until an operation made elsewhere is stored.
func (q *Queue) DependOn(p op.Position) { q.barrier = max(q.barrier, p) }

// Touch asks for the queue to be run.
func (q *Queue) Touch() {
	if !q.touched {
		q.touched = true
		q.Output.Touched = append(q.Output.Touched, q)
	}
}

// do is the only way that entries change while the queue serves, which is why
// a replay gives the same ones.
func (q *Queue) do(o op.Op) {
	o.Entity = q.ID
	q.Apply(&o)
	q.Output.Record(q.Ledger(), o)
}

// raiseBarrier makes deliveries wait for the queue's newest operation.
func (q *Queue) raiseBarrier() {
	if q.ID != 0 {
		q.DependOn(q.Output.Position)
	}
}

// A rank orders entries for delivery: by priority, then by arrival.
const rankShift = 60

func rankOf(seq uint64, e *op.Entry) uint64 {
	return uint64(message.MaxPriority-e.Priority)<<rankShift | seq
}

func seqOf(rank uint64) uint64 { return rank & (1<<rankShift - 1) }

func (q *Queue) makeReady(seq uint64, e *op.Entry) {
	rank := rankOf(seq, e)
	q.ready.Put(rank, struct{}{})
	for _, c := range q.choosy {
		c.offer(rank)
	}
	q.Touch()
}

// unready takes an entry out of the ready ones, if it is among them.
func (q *Queue) unready(rank uint64) {
	q.ready.Delete(rank)
	for _, c := range q.choosy {
		c.behind.Delete(rank)
	}
}

func (q *Queue) remove(seq uint64) {
	e := *q.entries.Get(seq)
	for _, c := range q.choosy {
		c.refused.Delete(rankOf(seq, &e))
	}
	q.do(op.Op{Kind: op.Remove, Seq: seq, Entry: e})
	q.Touch()
}

func (q *Queue) changesOf(seq uint64) jms.Changes {
	if changes := q.changes.Get(seq); changes != nil {
		return *changes
	}
	return nil
}

// Clear removes every message, locked or not.
func (q *Queue) Clear() {
	for number, ok := q.locks.Next(0); ok; number, ok = q.locks.Next(number) {
		q.remove(q.unlock(number).seq)
	}
	for rank, ok := q.ready.Next(0); ok; rank, ok = q.ready.Next(rank) {
		q.unready(rank)
		q.remove(seqOf(rank))
	}
}
