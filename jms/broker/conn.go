package broker

import (
	"sync"
	"sync/atomic"
	"time"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/op"
)

const (
	// maxConnUnstored is how many bytes of one connection's sends may wait for
	// the disk. More would only add to everyone's latency.
	maxConnUnstored = 8 << 20
	// maxUnanswered bounds the commands of a client that writes and never reads.
	maxUnanswered = 1 << 16
	// maxIdleEvents is the largest event buffer that a connection keeps for good.
	maxIdleEvents = 64
)

// Conn is one client's connection to a namespace. Its commands only buffer, and
// are safe for concurrent use; they take effect in order, after Flush.
type Conn struct {
	owner  *owner
	client Client
	origin jms.Origin
	ready  chan struct{}
	window window
	// stranger is set until the connection has had a right to send or listen.
	stranger atomic.Bool
	// reserved is its part of the owner's allowance, which changes under mu.
	// transacted is the weight of its open transactions, which the owner changes.
	reserved, transacted atomic.Int64

	mu      sync.Mutex
	relief  sync.Cond // what Throttle waits for may have come
	pending batch
	events  []Event
	// unstored is the weight of the sends that are flushed and not yet stored.
	unstored int64
	// unanswered counts the commands that are flushed and not yet done, and the
	// answers that are not yet taken.
	unanswered int
	closed     bool
	// freed says that its part of the allowance is given back for good.
	freed bool

	// The rest is the owner's.

	pass access.Pass
	// review is set for when the pass must be looked at again, if ever.
	review *time.Timer
	links  map[*Link]struct{}
	// transactions counts those that are open.
	transactions int
	// last is the newest operation that the connection's commands made, and
	// lastSend the newest that its sends made.
	last, lastSend op.Position
	// held has the events that wait for the store, in order.
	held  []heldEvent
	ended bool
}

func newConn(o *owner, client Client, number uint64) *Conn {
	c := &Conn{owner: o, client: client, ready: make(chan struct{}, 1), links: map[*Link]struct{}{}}
	c.origin = jms.Origin{Connection: number, ClientID: client.ID}
	c.relief.L = &c.mu
	return c
}

func (c *Conn) add(cmd command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	if c.pending.commands == nil {
		c.pending = batch{conn: c, commands: commandBuffers.Get().(*[]command)}
	}
	*c.pending.commands = append(*c.pending.commands, cmd)
	c.pending.weight += int64(cmd.weight)
	if cmd.verb == closeConn {
		c.closed = true
		c.relief.Broadcast()
	}
}

// Flush hands the buffered commands to the broker. It never blocks.
func (c *Conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending.commands == nil {
		return
	}
	c.unstored += c.pending.weight
	c.unanswered += len(*c.pending.commands)
	c.owner.unstored.Add(c.pending.weight)
	c.owner.inbox.post(c.pending)
	c.pending = batch{}
}

// Throttle blocks while the connection is too far ahead of the disk, or of its
// own reading. A bridge calls it before it reads more from its client.
func (c *Conn) Throttle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed && c.tooFarAhead() {
		c.relief.Wait()
	}
}

func (c *Conn) tooFarAhead() bool {
	// A connection with nothing unstored always gets a turn, so a busy broker
	// starves neither a lone sender nor a consumer.
	crowded := c.unstored > 0 && c.owner.unstored.Load() > c.owner.cfg.MaxUnstored
	return crowded || c.unstored > maxConnUnstored || c.unanswered > maxUnanswered
}

// Stranger reports whether the connection has never had a right to send or listen. A bridge keeps little in memory for such a one.
func (c *Conn) Stranger() bool { return c.stranger.Load() }

// Ready is signalled when there are events to take.
func (c *Conn) Ready() <-chan struct{} { return c.ready }

// Take returns the pending events, and reuses the slice that it returned last.
func (c *Conn) Take(spent []Event) []Event {
	clear(spent)
	if cap(spent) > maxIdleEvents && len(spent) == 1 {
		spent = nil // the burst that needed it is over
	}
	c.mu.Lock()
	events := c.events
	c.events = spent[:0]
	c.mu.Unlock()

	answers := 0
	for i := range events {
		if events[i].Kind != Delivered {
			answers++
		}
	}
	c.account(-answers, 0)
	return events
}

// account changes what Throttle looks at.
func (c *Conn) account(unanswered int, unstored int64) {
	c.mu.Lock()
	c.unanswered += unanswered
	c.unstored += unstored
	c.mu.Unlock()
	c.owner.unstored.Add(unstored)
	c.relief.Broadcast()
}

// publish lets the bridge take events.
func (c *Conn) publish(held []heldEvent) {
	c.mu.Lock()
	for i := range held {
		c.events = append(c.events, held[i].Event)
		switch held[i].Kind {
		case Delivered: // bounded by each consumer's window
		case Ended:
			c.closed = true
			c.relief.Broadcast()
		default:
			c.unanswered++
		}
	}
	c.mu.Unlock()
	signal(c.ready)
}
