package queue

import (
	"fmt"
	"math"

	"jetbus/jms/message"
)

// CheckReplayed says why the entries and sessions are none that a queue could have
// stored, if they are not. [Queue.Resume] and all after it rely on this.
func (q *Queue) CheckReplayed() error {
	if q.lastSeq >= 1<<rankShift {
		return fmt.Errorf("it has the sequence number %d", q.lastSeq)
	}
	for number := range q.sessions.byNumber.From(math.MaxUint32 + 1) {
		return fmt.Errorf("it has the session number %d", number)
	}
	for seq, e := range q.entries.From(0) {
		switch {
		case e.Priority > message.MaxPriority:
			return fmt.Errorf("its message %d has the priority %d", seq, e.Priority)
		case q.settings.RequiresSession && e.Group != 0 && q.sessions.byNumber.Get(uint64(e.Group)) == nil:
			return fmt.Errorf("its message %d is of a session that it does not have", seq)
		}
	}
	return nil
}
