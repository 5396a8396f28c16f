package queue

import (
	"math"
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// delay hides an entry that is neither ready nor locked. It keeps its place.
func (q *Queue) delay(seq uint64, until jms.Time) {
	q.do(op.Op{Kind: op.Delay, Seq: seq, Until: until})
	q.hide(seq, until)
}

func (q *Queue) hide(seq uint64, until jms.Time) {
	q.delays.Push(until, seq)
	q.hidden.Put(seq, struct{}{})
	q.hiddenWeight += q.weightOf(seq)
	q.Touch()
}

func (q *Queue) unhide(seq uint64) {
	if q.hidden.Get(seq) != nil {
		q.hidden.Delete(seq)
		q.hiddenWeight -= q.weightOf(seq)
	}
}

func (q *Queue) weightOf(seq uint64) int64 {
	return int64(Weight(int(q.entries.Get(seq).Size) + len(q.changesOf(seq))))
}

func (q *Queue) endDelays(now jms.Time) (finished bool) {
	for range maxSteps {
		if !q.delays.Earliest().Due(now) {
			return true
		}
		seq := q.delays.Pop()
		switch e := q.entries.Get(seq); {
		case e == nil:
		case e.Is(op.Scheduled):
			q.activate(seq, now)
		default:
			q.unhide(seq)
			q.makeReady(seq, e)
		}
	}
	return false
}

// activate has a scheduled entry arrive at the back, with a new sequence number.
func (q *Queue) activate(seq uint64, now jms.Time) {
	e := *q.entries.Get(seq)
	e.Enqueued, e.Flags = now, e.Flags&^op.Scheduled
	active := q.nextSeq()
	q.put(active, &e, q.changesOf(seq))
	q.makeReady(active, &e)
	q.remove(seq)
}

// Cancel removes scheduled messages, all of them or none.
func (q *Queue) Cancel(sequences []uint64) error {
	for _, seq := range sequences {
		if e := q.entries.Get(seq); e == nil || !e.Is(op.Scheduled) {
			return jms.Errorf(jms.NoSuchMessage, "no scheduled message has the sequence number %d: it fell due, or was cancelled", seq)
		}
	}
	for _, seq := range sequences {
		if q.has(seq) {
			q.remove(seq)
		}
	}
	return nil
}

// backOff returns how long a message is hidden after so many failed deliveries.
func (q *Queue) backOff(failures uint16) time.Duration {
	s := q.settings
	// A year is longer than anybody waits, and far from an overflow.
	longest := 365 * 24 * time.Hour
	if s.MaxRedeliveryDelay > 0 {
		longest = min(longest, s.MaxRedeliveryDelay)
	}
	return time.Duration(min(float64(s.RedeliveryDelay)*math.Pow(s.RedeliveryMultiplier, float64(failures-1)), float64(longest)))
}
