package stomp

import (
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// receipt is a frame's receipt header, which may be there and yet be empty.
type receipt struct {
	id     string
	wanted bool
}

func receiptOf(f *frame.Frame) (receipt, error) {
	id, wanted := f.Lookup(hdrReceipt)
	id, err := keep(hdrReceipt, id)
	return receipt{id, wanted && err == nil}, err
}

// answer is what a frame is owed: its RECEIPT if it wanted one, or an ERROR.
type answer struct {
	receipt receipt
	// awaited counts the broker's events that are still to come.
	awaited int
	err     error
	// start gets its first credit once the RECEIPT is out, and not before.
	start *subscription
	// stop must be over first, and its messages go out before the RECEIPT.
	stop *subscription
}

// answers puts the broker's events, which a slowed Sent can disorder, back into
// the order of the frames. An answer's number is the ref of its commands.
type answers struct {
	queue   []answer
	first   uint64 // the number of queue[0]
	awaited int    // summed over the queue
}

func (a *answers) full() bool { return len(a.queue) >= maxUnanswered || a.awaited >= maxAwaited }

func (a *answers) push(next answer) (ref uint64) {
	a.queue = append(a.queue, next)
	a.awaited += next.awaited
	return a.first + uint64(len(a.queue)) - 1
}

// arrive counts one event toward an answer.
func (a *answers) arrive(ref uint64, err error) {
	answer := &a.queue[ref-a.first]
	answer.awaited--
	a.awaited--
	if answer.err == nil {
		answer.err = err
	}
}

// due reports whether the oldest answer has all that it needs of the broker, and
// is no failure. A failure stays in place, so that nothing after it is confirmed.
func (a *answers) due() bool {
	if len(a.queue) == 0 {
		return false
	}
	oldest := &a.queue[0]
	return oldest.awaited == 0 && oldest.err == nil && (oldest.stop == nil || oldest.stop.over)
}

// dropSilent takes the answers that are due and need no frame.
func (a *answers) dropSilent() {
	for a.due() && !a.queue[0].receipt.wanted {
		a.pop()
	}
}

// pop takes the oldest answer if it is due, and would overtake no message.
func (a *answers) pop() (answer, bool) {
	if !a.due() {
		return answer{}, false
	}
	oldest := a.queue[0]
	if oldest.receipt.wanted && oldest.stop != nil && !oldest.stop.finished {
		return answer{}, false
	}
	a.queue[0] = answer{}
	a.queue = a.queue[1:]
	a.first++
	return oldest, true
}

// failure returns the oldest answer that failed.
func (a *answers) failure() (answer, bool) {
	for _, answer := range a.queue {
		if answer.err != nil {
			return answer, true
		}
	}
	return answer{}, false
}

// arrive notes an event that a frame awaited. A refusal ends the connection.
// The caller holds c.mu.
func (c *conn) arrive(ref uint64, err error) {
	c.answers.arrive(ref, err)
	if err != nil {
		c.endLocked(jms.Lost, err)
	}
}

// encodeReceipts adds the receipts that are due to the output.
func (c *conn) encodeReceipts() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for a, ok := c.answers.pop(); ok; a, ok = c.answers.pop() {
		c.encodeReceipt(a.receipt)
		if a.start != nil {
			c.owe(a.start)
		}
	}
	signal(c.room)
}
