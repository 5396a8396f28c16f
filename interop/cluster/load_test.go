//go:build interop

package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
)

const (
	busyQueue = "orders"
	// unreadQueue is read only at the end. So no consumer of the old owner can
	// hide, by taking it, a message that the old owner alone has.
	unreadQueue = "archive"
)

// The producers.
const (
	bulky    = 0
	flooding = history.FirstSmallProducer + iota
	archivist
	lingerer
	marker
)

const (
	sendWindow = 16
	credit     = 50
	// connectLimit is a client's patience with a node that takes the connection and says nothing.
	connectLimit = 5 * time.Second
	retryPause   = 50 * time.Millisecond
	// stallLimit only turns a hang into a failure.
	stallLimit = 2 * time.Minute
)

// load is the clients of one round. They start out at every node, and after
// any error go on to the next, as behind a TCP balancer with no health checks.
type load struct {
	*cluster
	history *history.History

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	clients []*client

	sends, completions progress
}

type client struct {
	confirmed atomic.Int64
	lastError atomic.Pointer[error]
}

// progress finds when service resumed.
type progress struct {
	mu                    sync.Mutex
	struck, resumed, last time.Time
	// pause is the longest since then, as when the old owner's return upsets the new one.
	pause time.Duration
}

func (p *progress) strike(at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.struck = at
}

// note counts only links attached since the fault, as the others may still hear from the old owner.
func (p *progress) note(attached time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	switch {
	case p.struck.IsZero() || attached.Before(p.struck):
	case p.resumed.IsZero():
		p.resumed, p.last = now, now
	default:
		p.pause, p.last = max(p.pause, now.Sub(p.last)), now
	}
}

func (p *progress) longestPause() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pause
}

// outage is zero until service has resumed.
func (p *progress) outage() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.resumed.Sub(p.struck), 0)
}

func newLoad(c *cluster, h *history.History) *load {
	l := &load{cluster: c, history: h}
	l.ctx, l.cancel = context.WithCancel(c.t.Context())
	c.t.Cleanup(l.stop)
	return l
}

// start sends clients both ways round the nodes, so that whichever is struck, some go straight to a live one.
func (l *load) start() {
	l.spawn(0, 1, l.producer(busyQueue, bulky, 20*time.Millisecond))
	for node := range size {
		l.spawn(node, 1, l.producer(busyQueue, flooding, time.Microsecond))
		l.spawn(node, size-1, l.producer(unreadQueue, archivist, 10*time.Millisecond))
		l.spawn(node, 1, l.consumer(busyQueue, func(history.ID) {}))
		l.spawn(node, size-1, l.consumer(busyQueue, func(history.ID) {}))
	}
}

// stop returns once the history has all that the clients were told.
func (l *load) stop() {
	l.cancel()
	l.running.Wait()
}

// work uses one connection until it fails or the load stops. It must attach before setUp ends.
type work func(setUp context.Context, node int, c *client) error

func (l *load) spawn(node, step int, w work) {
	c := new(client)
	l.clients = append(l.clients, c)
	l.running.Go(func() {
		for retry := time.Tick(retryPause); l.ctx.Err() == nil; <-retry {
			setUp, cancel := context.WithTimeout(l.ctx, connectLimit)
			err := fmt.Errorf("at node %s: %w", server.NodeName(node), w(setUp, node, c))
			cancel()
			if errors.Is(err, history.ErrDamaged) {
				l.t.Error(err)
			}
			c.lastError.Store(&err)
			node = (node + step) % size
		}
	})
}

// producer keeps a window of sends in flight, at most one in each interval.
func (l *load) producer(queue string, producer uint32, interval time.Duration) work {
	return func(setUp context.Context, node int, c *client) error {
		conn, err := l.connect(setUp, node)
		if err != nil {
			return err
		}
		var awaiting sync.WaitGroup
		defer awaiting.Wait()
		defer conn.Close()
		sender, err := conn.Sender(setUp, queue)
		if err != nil {
			return err
		}
		attached, window := time.Now(), make(chan struct{}, sendWindow)
		for pace := time.Tick(interval); ; <-pace {
			window <- struct{}{}
			sent, err := l.history.Send(l.ctx, sender, producer)
			if err != nil {
				return err
			}
			awaiting.Go(func() {
				defer func() { <-window }()
				if confirmed, _ := sent.Await(l.ctx); confirmed { // a broken link fails the next send too
					c.confirmed.Add(1)
					l.sends.note(attached)
				}
			})
		}
	}
}

// consumer completes messages, many at a time, and reports each once that is confirmed.
func (l *load) consumer(queue string, completed func(history.ID)) work {
	return func(setUp context.Context, node int, c *client) error {
		as := l.history.NextConsumer()
		conn, err := l.connect(setUp, node)
		if err != nil {
			return err
		}
		var completing sync.WaitGroup
		defer completing.Wait()
		defer conn.Close()
		receiver, err := conn.Receiver(setUp, queue, credit)
		if err != nil {
			return err
		}
		defer detach(receiver)
		for attached := time.Now(); ; {
			d, err := l.history.Receive(l.ctx, receiver, as)
			if err != nil {
				return err
			}
			l.history.Completing(d.ID)
			completing.Go(func() {
				if d.Complete(l.ctx) == nil { // a broken link fails the next receive too
					c.confirmed.Add(1)
					l.completions.note(attached)
					completed(d.ID)
				}
			})
		}
	}
}

// detach returns once what the receiver held is back in its queue, where the final drain will find it.
func detach(receiver *amqp.Receiver) {
	ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
	defer cancel()
	_ = receiver.Close(ctx) // a broken link holds nothing
}

// await fails the test, with the clients' last errors, if the condition does not come about.
func (l *load) await(what string, condition func() bool) {
	l.t.Helper()
	deadline := time.Now().Add(stallLimit)
	for poll := time.Tick(10 * time.Millisecond); !condition(); <-poll {
		if time.Now().Before(deadline) {
			continue
		}
		for i, c := range l.clients {
			if err := c.lastError.Load(); err != nil {
				l.t.Logf("client %d had %d confirmations, and last failed %v", i, c.confirmed.Load(), *err)
			}
		}
		l.t.Fatalf("waited %v for %s", stallLimit, what)
	}
}

// awaitEveryClient returns once each has had n more confirmations.
func (l *load) awaitEveryClient(n int) {
	l.t.Helper()
	var goals []int64
	for _, c := range l.clients {
		goals = append(goals, c.confirmed.Load()+int64(n))
	}
	for i, c := range l.clients {
		l.await(fmt.Sprint("confirmations to client ", i), func() bool { return c.confirmed.Load() >= goals[i] })
	}
}

// drain reads the queue to its end, which it marks with a message.
func (l *load) drain(queue string, node int) {
	l.t.Helper()
	sent, err := l.history.Send(l.ctx, l.nodes[node].Sender(l.t, queue), marker)
	l.check(err)
	var reached atomic.Bool
	l.spawn(node, 0, l.consumer(queue, func(id history.ID) {
		if id == sent.ID {
			reached.Store(true)
		}
	}))
	l.await("the end of "+queue, reached.Load)
}
