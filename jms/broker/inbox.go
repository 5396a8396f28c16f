package broker

import (
	"sync"

	"jetbus/jms"
	"jetbus/jms/message"
)

type verb uint8

const (
	connect verb = iota
	review
	openLink
	closeLink
	unsubscribe
	send
	flow
	written
	resume
	settle
	settleAndConfirm
	begin
	fail
	commit
	rollBack
	ask
	setLookup
	synchronize
	closeConn
)

// command is a call of a [Conn] method, on its way to the owner.
type command struct {
	verb         verb
	drain        bool
	ending       jms.Ending
	seen, credit uint32
	weight       int // of the messages sent
	link         *Link
	ref          uint64 // for written, the weight
	message      [1]message.Message
	batch        []message.Message
	token        jms.LockToken
	outcome      jms.Outcome
	to           *jms.Address
	transaction  *Transaction
	cause        error
	asking       *asking
	lookup       jms.Lookup
}

func (cmd *command) messages() []message.Message {
	if cmd.batch != nil {
		return cmd.batch
	}
	return cmd.message[:]
}

// batch is the commands of one flush.
type batch struct {
	conn     *Conn
	commands *[]command
	// weight is the memory that its sends take.
	weight int64
}

// commandBuffers recycles batches, so that an idle connection keeps none.
var commandBuffers = sync.Pool{New: func() any { return new([]command) }}

// inbox carries batches to the owner. Posting never blocks; [Conn.Throttle]
// is what bounds it.
type inbox struct {
	ready chan struct{}

	mu      sync.Mutex
	batches []batch
	closed  bool
}

func (in *inbox) post(b batch) (accepted bool) {
	in.mu.Lock()
	if accepted = !in.closed; accepted {
		in.batches = append(in.batches, b)
	}
	in.mu.Unlock()
	signal(in.ready)
	return accepted
}

// take swaps the waiting batches for spent ones.
func (in *inbox) take(spent []batch) (batches []batch, closed bool) {
	clear(spent)
	in.mu.Lock()
	defer in.mu.Unlock()
	batches, in.batches = in.batches, spent[:0]
	return batches, in.closed
}

func (in *inbox) close() {
	in.mu.Lock()
	in.closed = true
	in.mu.Unlock()
	signal(in.ready)
}

// signal wakes the one goroutine that waits on ch, now or when it next looks.
func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
