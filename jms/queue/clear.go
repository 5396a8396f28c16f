package queue

import "jetbus/jms"

// Clear removes all messages, locked ones too, and the states of the sessions.
// The consumers stay, and keep the sessions that they hold.
func (q *Queue) Clear(now jms.Time) {
	for number, ok := q.locks.Next(0); ok; number, ok = q.locks.Next(number) {
		q.unlock(number)
	}
	for seq, ok := q.entries.Next(0); ok; seq, ok = q.entries.Next(seq) {
		q.Discard(seq)
	}
	for number, ok := q.sessions.byNumber.Next(0); ok; number, ok = q.sessions.byNumber.Next(number + 1) {
		if s := *q.sessions.byNumber.Get(number); s.holder != nil {
			_ = s.holder.SetSessionState(nil, now) // only a state that grows is refused
		} else {
			q.bytes -= int64(s.state.Size)
			q.endSession(s)
		}
	}
	q.groups, q.regrouping = groups{}, true
	q.Touch()
}
