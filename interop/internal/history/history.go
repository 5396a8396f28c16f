// Package history records what the clients of a broker asked and were told
// while it was being broken, and holds that against the guarantees.
//
// It knows no protocol. A request is a set of effects: copies of messages that
// it puts into queues, and deliveries that it settles. It is confirmed, refused,
// or left in doubt by a fault.
//
// Invariants, which the clients must keep:
//   - What a client does is recorded before it is done, and what it is told, after.
//     So a slow client can hide a violation, but never make one up.
//   - A producer or a consumer is one connection.
//   - Every queue is read to its end before the history is judged.
package history

import (
	"errors"
	"sync"
	"time"
)

// moment is the time since the history began.
type moment = time.Duration

// History is safe for concurrent use.
type History struct {
	seed uint64
	now  func() moment

	mu        sync.Mutex
	producers []Sizes
	consumers []*Consumer
	requests  []*Request
	endings   []ending
	shortages []shortage
	// evident are the violations that show without the rest of the history.
	evident []Violation
}

// New returns an empty history, whose seed picks the bodies.
func New(seed uint64) *History {
	began := time.Now()
	return &History{seed: seed, now: func() moment { return time.Since(began) }}
}

// Queue is anything that can be received from, and what it promises.
type Queue struct {
	Address string
	// Ordered is for one that serves a consumer at a time, who returns nothing but by leaving.
	Ordered bool
	// Deleting is for one whose consumers receive and delete.
	Deleting bool
	Express  bool
	// Lock is how long a lock lasts, or zero for as long as its consumer.
	Lock time.Duration
}

// Copy is a message in a queue.
type Copy struct {
	ID    ID
	Queue *Queue
}

// Consumer is a connection that receives from one queue.
type Consumer struct {
	history    *History
	queue      *Queue
	opened     moment
	deliveries []*Delivery
}

// NewConsumer notes that one is about to attach.
func (h *History) NewConsumer(q *Queue) *Consumer {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := &Consumer{history: h, queue: q, opened: h.now()}
	h.consumers = append(h.consumers, c)
	return c
}

// Delivery is a copy's arrival at a consumer.
type Delivery struct {
	Copy
	to *Consumer
	at moment
}

// Received notes a delivery, and checks every byte of it.
func (c *Consumer) Received(body []byte) *Delivery {
	h := c.history
	id, intact := h.identify(body)
	h.mu.Lock()
	defer h.mu.Unlock()
	d := &Delivery{Copy{id, c.queue}, c, h.now()}
	if intact {
		c.deliveries = append(c.deliveries, d)
	} else {
		h.evident = append(h.evident, Violation{Damaged, d.String()})
	}
	return d
}

// follows reports whether the broker surely made d after earlier. Arriving
// later is not enough, since a dead connection's last bytes can come late.
func (d *Delivery) follows(earlier *Delivery) bool {
	return d.to.opened > earlier.at || d.to == earlier.to && d.at > earlier.at
}

// Effects are what a request does, all or nothing.
type Effects struct {
	Puts []Copy
	// Takes leave their queues, and Returns go back.
	Takes, Returns []*Delivery
}

// Refusal is the broker's word that a request had no effect, and why.
type Refusal string

func (r Refusal) Error() string { return "refused: " + string(r) }

type outcome int

const (
	inDoubt outcome = iota
	confirmed
	refused
)

// Request is a send, a settlement or a commit.
type Request struct {
	Effects
	history         *History
	asked, answered moment
	outcome         outcome
	reason          Refusal
}

// Ask notes that a request is about to be made.
func (h *History) Ask(e Effects) *Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := &Request{Effects: e, history: h, asked: h.now()}
	h.requests = append(h.requests, r)
	return r
}

// Answer notes how the request ended, and returns err. Nil confirms it, and any error but a [Refusal] leaves it in doubt.
func (r *Request) Answer(err error) error {
	r.history.mu.Lock()
	defer r.history.mu.Unlock()
	r.answered = r.history.now()
	if err == nil {
		r.outcome = confirmed
	} else if errors.As(err, &r.reason) {
		r.outcome = refused
	}
	return err
}
