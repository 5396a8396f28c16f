package queue

import "time"

// Advance makes everything in the queue older. It records nothing, so it is for a store that is thrown away.
func (q *Queue) Advance(by time.Duration) {
	for _, e := range q.entries.From(0) {
		e.Enqueued.Advance(by)
		e.Expires.Advance(by)
	}
	for _, until := range q.delayed.From(0) {
		until.Advance(by)
	}
	for _, l := range q.locks.From(0) {
		l.since.Advance(by)
		l.until.Advance(by)
	}
	for _, slot := range q.sessions.byNumber.From(0) {
		s := *slot
		if s.state.Enqueued.Advance(by); s.holder != nil {
			s.holder.claim.until.Advance(by)
		}
	}
	for seeker := q.sessions.seekers.Front(); seeker != nil; seeker = seeker.Next() {
		seeker.Value.(*Consumer).claim.until.Advance(by)
	}
	q.expiries.Advance(by)
	q.delays.Advance(by)
	q.lockExpiries.Advance(by)
	q.sessions.deadlines.Advance(by)
	q.forwardAt.Advance(by)
	q.Touch()
}

// AwaitForward asks for the body of the next message to be forwarded, if there is one.
func (q *Queue) AwaitForward(f *Fetch) {
	if q.forwarder == nil || q.forwardAt != 0 {
		return
	}
	if rank, ok := q.forwarder.next(0); ok {
		f.Missing = append(f.Missing, q.entries.Get(seqOf(rank)).Body)
		q.Touch() // if the body has just come, it may be evicted again after this turn
	}
}
