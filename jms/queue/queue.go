// Package queue is the one queue implementation: subscriptions and dead-letter
// queues are this queue with another owner or store.
//
// It is a state machine. Commands and the time go in; operations and effects
// come out, in an [Output]. It reads no clock and starts no goroutine.
//
// Invariants:
//   - An entry is ready, or delayed, or deferred, or under exactly one lock.
//   - A session has at most one holder, and nobody else is given its entries.
//   - A consumer is never sent more than its credit.
//   - Applying the operations to an empty queue gives the same entries, but
//     for express ones that are not stored yet.
package queue

import (
	"cmp"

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
	// KeepsDeadLetters is false for a dead-letter queue, a topic's schedule and a transient queue.
	KeepsDeadLetters bool
	Neighbours       Neighbours
	// Owner is the caller's own.
	Owner any
}

// Queue holds messages for competing consumers.
type Queue struct {
	Config
	// DeadLetters is nil until it is first needed, which for most queues is never.
	DeadLetters *Queue
	settings    *jms.Settings // shared with other queues

	entries  paged.Table[op.Entry] // by sequence number
	changes  paged.Table[jms.Changes]
	lastSeq  uint64
	bytes    int64                 // of the messages, their changes and the states of sessions
	ready    paged.Set             // ranks of the entries that can be delivered
	expiries deadline.Heap[uint64] // sequence numbers
	// spared is the latest time that has left expiries while its entry stayed.
	spared jms.Time
	// delayed has the time before which an entry is not ready, which may be past.
	delayed paged.Table[jms.Time]
	delays  deadline.Heap[uint64] // sequence numbers
	// hidden has the sequence numbers that are delayed now, and hiddenWeight is theirs.
	hidden       paged.Set
	hiddenWeight int64
	groups       groups
	sessions     sessions
	// reserved is the highest sequence number that was recorded ahead of its use.
	reserved uint64
	// unstored counts the entries that have the flag [op.Unstored].
	unstored int
	// forwarder is nil unless the entries move on to another entity. It rests until forwardAt.
	forwarder *Consumer
	forwardAt jms.Time

	locks        paged.Table[lock] // by the token's number
	lastLock     uint64
	lockExpiries deadline.Heap[uint64] // lock numbers

	consumers paged.Table[*Consumer] // by holder, which is the order of opening
	browsers  paged.Table[*Consumer] // likewise
	// lingering has the holders that are closed and still have locks.
	lingering paged.Set
	// exclusive has the holders, open or lingering, that asked for the queue to themselves.
	exclusive  paged.Set
	regrouping bool
	lastHolder uint32
	deliveries uint64
	lines      []*line     // the highest priority first
	draining   []*Consumer // consumers that wait for Drained

	scans scans
	// correlations is nil until a selector asks for a correlation id.
	correlations *correlations
	// ahead serves the consumers that have no scan.
	ahead   readAhead
	barrier barrier
	touched bool

	counters jms.Counters
	// summed is the depth that the ledger's totals have of this queue.
	summed jms.Depth
}

// New returns an empty queue.
func New(cfg Config) *Queue { return &Queue{Config: cfg, settings: cfg.Output.share(jms.Settings{})} }

// Configure replaces the settings. Messages keep the deadlines that they have.
func (q *Queue) Configure(s jms.Settings) {
	s.MaxDeliveries = cmp.Or(s.MaxDeliveries, jms.DefaultMaxDeliveries)
	s.RedeliveryMultiplier = cmp.Or(s.RedeliveryMultiplier, jms.DefaultRedeliveryMultiplier)
	s.MaxRedeliveryDelay = cmp.Or(s.MaxRedeliveryDelay, jms.DefaultRedeliveryCeiling*s.RedeliveryDelay)
	s.Express = s.Express && q.ID != 0
	q.settings = q.Output.share(s)
	if q.consumers.Len() > 0 {
		q.regrouping = true
		q.Touch()
	}
}

// Settings returns those in force, which must not be changed.
func (q *Queue) Settings() *jms.Settings { return q.settings }

// MaxExcess is how far past its maximum size a queue takes the sends that were
// on their way when it filled. Beyond that they are refused.
const MaxExcess = 64 << 20

// Excess returns the bytes by which the queue is past its maximum size, and
// whether it has reached that.
func (q *Queue) Excess() (bytes int64, full bool) {
	if limit := q.settings.MaxSize; limit > 0 && q.bytes >= limit {
		return q.bytes - limit, true
	}
	return 0, false
}

// OverQuota reports whether the queue has reached its maximum size if its dead letters count too, as in Service Bus.
func (q *Queue) OverQuota() bool {
	limit, bytes := q.settings.MaxSize, q.bytes
	if q.DeadLetters != nil {
		bytes += q.DeadLetters.bytes
	}
	return limit > 0 && q.KeepsDeadLetters && bytes >= limit
}

// Len returns the number of messages, locked ones included.
func (q *Queue) Len() int { return q.entries.Len() }

// Delayed returns how many of the messages are not due yet.
func (q *Queue) Delayed() int { return q.hidden.Len() }

// Empty reports whether the queue has neither a message nor a session.
func (q *Queue) Empty() bool { return q.Len() == 0 && q.sessions.byNumber.Len() == 0 }

// Weight returns the [Weight] of the messages.
func (q *Queue) Weight() int64 { return q.bytes + int64(q.Len()*Weight(0)) }

// Backlog is the [Queue.Weight] that consumers could have taken by now.
func (q *Queue) Backlog() int64 { return q.Weight() - q.hiddenWeight }

// Ledger returns where the queue's operations go.
func (q *Queue) Ledger() *Ledger {
	if q.ID == 0 {
		return &q.Output.Transient
	}
	return &q.Output.Durable
}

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
	if o.Kind == op.Change || o.Kind == op.Remove {
		o.Replaced = len(q.changesOf(o.Seq))
	}
	unstored, before := q.isUnstored(&o), q.Len()
	q.Apply(&o)
	if q.Ledger().Entries += q.Len() - before; unstored {
		q.Output.express.note(q, &o)
	} else {
		q.record(o)
	}
}

func (q *Queue) record(o op.Op) {
	if q.settings.Express {
		q.Output.recordLazily(o)
	} else {
		q.Output.Record(q.Ledger(), o)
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
	q.correlations.add(e.Correlation, rank)
	q.offer(rank, e.Correlation)
	if s := q.sessionOf(e); s != nil {
		s.ready.Put(rank, struct{}{})
		q.offerSession(s)
	}
	q.Touch()
}

// unready takes an entry out of the ready ones, if it is among them.
func (q *Queue) unready(seq uint64, e *op.Entry) {
	q.ready.Delete(rankOf(seq, e))
	q.correlations.remove(e.Correlation, rankOf(seq, e))
	if s := q.sessionOf(e); s != nil {
		s.ready.Delete(rankOf(seq, e))
	}
}

func (q *Queue) remove(seq uint64) {
	e := *q.entries.Get(seq)
	q.groups.leave(&e, q.Consumers())
	q.unhide(seq)
	q.do(op.Op{Kind: op.Remove, Seq: seq, Entry: e})
	if s := q.sessionOf(&e); s != nil {
		s.entries.Delete(seq)
		q.tidySession(s)
	}
	q.Touch()
}

// bodyOf returns an entry's message, if it is in memory.
func (q *Queue) bodyOf(e *op.Entry) (encoded []byte, ok bool) {
	if e.Is(op.Unstored) {
		return q.Output.express.bodies.Get(uint64(e.Body)).encoded, true
	}
	return q.Ledger().Store.Body(e.Body)
}

func (q *Queue) changesOf(seq uint64) jms.Changes {
	if changes := q.changes.Get(seq); changes != nil {
		return *changes
	}
	return nil
}

// Purge removes some of the entries, and reports whether none is left. It is
// called in place of [Queue.Run], on a queue that has ended and has no consumers.
func (q *Queue) Purge() (empty bool) {
	q.locks = paged.Table[lock]{}
	q.sum(jms.Depth{})
	for range maxSteps {
		if seq, ok := q.entries.Next(0); ok {
			q.remove(seq)
		} else if number, ok := q.sessions.byNumber.Next(0); ok {
			q.endSession(*q.sessions.byNumber.Get(number))
		} else {
			break
		}
	}
	if q.touched = false; !q.Empty() {
		q.Touch()
	}
	return q.Empty()
}
