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
	// start gets its first credit once the RECEIPT is encoded, and not before.
	start *subscription
	// behind keeps the RECEIPT back until the writer is past the frame's Synced, and so past all earlier messages.
	behind bool
	// harmless, unless it is zero, is a refusal that only sets missed, which a RECEIPT tells as a lost lock.
	harmless jms.Code
	missed   bool
	renewal  *renewal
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

func (a *answers) at(ref uint64) *answer { return &a.queue[ref-a.first] }

// extend has an answer await one more event, and returns its ref.
func (a *answers) extend(ref uint64) uint64 {
	a.at(ref).awaited++
	a.awaited++
	return ref
}

// arrive counts one event toward an answer, and returns its failure.
func (a *answers) arrive(ref uint64, err error) error {
	answer := a.at(ref)
	answer.awaited--
	a.awaited--
	if err != nil && answer.harmless != 0 && jms.CodeOf(err) == answer.harmless {
		answer.missed = true
	} else if answer.err == nil {
		answer.err = err
	}
	return answer.err
}

// due reports whether the oldest answer has all that it needs of the broker, and
// is no failure. A failure stays in place, so that nothing after it is confirmed.
func (a *answers) due() bool {
	if len(a.queue) == 0 {
		return false
	}
	oldest := &a.queue[0]
	return oldest.awaited == 0 && oldest.err == nil
}

// dropSilent takes the answers that are due and need no frame.
func (a *answers) dropSilent() {
	for a.due() && !a.queue[0].receipt.wanted {
		a.pop()
	}
}

// pop takes the oldest answer if it is due, and would overtake no message.
func (a *answers) pop() (answer, bool) {
	if !a.due() || a.queue[0].behind {
		return answer{}, false
	}
	oldest := a.queue[0]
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

// submit gives the broker a command that one event answers, unless the connection
// is ending. The command runs under c.mu.
func (c *conn) submit(a answer, command func(ref uint64)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.awaited = 1; !c.ending {
		command(c.answers.push(a))
	}
}

// arrive notes an event that a frame awaited. A refusal ends the connection.
// The caller holds c.mu.
func (c *conn) arrive(ref uint64, err error) {
	if err := c.answers.arrive(ref, err); err != nil {
		c.endLocked(jms.Lost, err)
	}
}

// encodeReceipts adds the receipts that are due to the output.
func (c *conn) encodeReceipts() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for a, ok := c.answers.pop(); ok; a, ok = c.answers.pop() {
		c.encodeReceipt(&a)
		if a.start != nil {
			c.owe(a.start)
			c.flushLocked() // before the write, so that it has its turn at whatever is sent after the RECEIPT
		}
	}
	signal(c.room)
}
