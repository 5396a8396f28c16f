package queue

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// forwardPause is how long forwarding rests when it is told to wait.
const forwardPause = time.Second

// Neighbours is what a queue knows of the other entities.
type Neighbours interface {
	// DeadLetterQueue returns that of a queue which keeps dead letters, and makes it the first time.
	DeadLetterQueue(of *Queue) *Queue
	// DeadLetterTarget returns the queue that is to take a dead letter at once, or
	// nil, and the address of the one that it comes from.
	DeadLetterTarget(from *Queue) (to *Queue, source string)
	// Forward enqueues a message where the queue forwards to. Otherwise it says
	// why that is refused or, with later, that it is to be tried again.
	Forward(from *Queue, p *Parcel, now jms.Time) (refusal *Cause, later bool)
	// Grew hears by how many bytes a queue has grown, or shrunk, since its last run.
	Grew(q *Queue, bytes int64)
}

// SetForwarding starts or stops moving the ready entries on. Each move is one
// with the removal, and copies no body.
func (q *Queue) SetForwarding(on bool) {
	switch {
	case on && q.forwarder == nil:
		q.forwarder = q.newConsumer(jms.ConsumerOptions{Ungrouped: true})
		q.Touch()
	case !on && q.forwarder != nil:
		q.forwarder.endScan()
		q.forwarder, q.forwardAt = nil, 0
	}
}

func (q *Queue) forward(now jms.Time) (finished bool) {
	if q.forwarder == nil || q.forwardAt > now {
		return true
	}
	q.forwardAt = 0
	for steps := maxSteps; steps > 0; {
		rank, encoded, ok := q.forwarder.choose(&steps)
		if !ok {
			return steps > 0
		}
		seq, before := seqOf(rank), q.Output.entered
		e := *q.entries.Get(seq)
		p := Parcel{Entry: e, Encoded: encoded, Changes: q.changesOf(seq), Due: now, After: q.barrier.newest}
		p.Entry.Enqueued, p.Entry.State = now, op.State{}
		switch refusal, later := q.Neighbours.Forward(q, &p, now); {
		case later:
			q.forwardAt = now.Add(forwardPause)
			return true
		case refusal == nil:
			q.count(delivered)
			q.count(completed)
			q.unready(seq, &e)
			q.remove(seq)
		case !q.KeepsDeadLetters:
			q.forwarder.passOver(rank)
		default:
			q.unready(seq, &e)
			q.deadLetter(seq, *refusal, now)
		}
		steps -= q.Output.entered - before
	}
	return false
}
