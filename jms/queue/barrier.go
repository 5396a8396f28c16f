package queue

import "jetbus/jms/op"

// barrier knows which operations must be stored before a client hears from a queue.
//
// A delivery need not wait for the messages that came after it. If it did, a consumer
// would get one [Window] for each time that the disk catches up with the producers,
// and so fall behind them for good.
type barrier struct {
	// newest is the last operation that anything from the queue depends on,
	// and change the last that was more than an arrival at the back.
	newest, change op.Position
	// stored is a past state that is on disk, and storing is the one that is to replace it.
	stored, storing arrivals
}

// arrivals is a queue's last sequence number and its newest operation, at one time.
type arrivals struct {
	seq      uint64
	position op.Position
}

// DependOn keeps deliveries back until an operation made elsewhere is stored.
func (q *Queue) DependOn(p op.Position) {
	q.barrier.newest, q.barrier.change = max(q.barrier.newest, p), max(q.barrier.change, p)
}

// raiseBarrier makes deliveries wait for the queue's newest operation.
func (q *Queue) raiseBarrier() {
	switch {
	case q.settings.Express:
		q.DependOn(q.Output.Overdue)
	case q.ID != 0:
		q.DependOn(q.Output.Position)
	}
}

// raiseBarrierFor is raiseBarrier for the operation that added an entry.
func (q *Queue) raiseBarrierFor(seq uint64) {
	change := q.barrier.change
	if q.raiseBarrier(); seq > q.barrier.storing.seq && !q.settings.Express {
		q.barrier.change = change
	}
}

// advance takes note of what is stored by now.
func (b *barrier) advance(stored op.Position, lastSeq uint64) {
	if b.storing.position <= stored {
		b.stored, b.storing = b.storing, arrivals{lastSeq, b.newest}
	}
}

// of returns the operation that the delivery of an entry waits for.
func (b *barrier) of(seq uint64) op.Position {
	if seq > b.stored.seq {
		return b.newest
	}
	return max(b.change, b.stored.position)
}
