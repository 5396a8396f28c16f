package durable_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/op"
)

var chaosSeeds = flag.Uint64("chaos.seeds", 12, "how many seeds TestChaos runs")

// TestChaos throws every request and change of settings at a tiny store, between
// stops and crashes. It checks that:
//   - a replay gives exactly the state that a clean stop left;
//   - the stores' references to bodies are those of the entries, and none outlives the entities;
//   - no body is garbled, and no ready message or free session is stranded;
//   - on odd seeds, which do nothing that drops or copies a message, each is in exactly one place.
func TestChaos(t *testing.T) {
	for seed := range *chaosSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := &chaos{
					T: t, Rand: rand.New(rand.NewPCG(seed, 0)), lossless: seed%2 == 1,
					journal: memjournal.New(recordSize), live: map[int]int{}, resume: func() {},
				}
				// What drops nothing would spend further rounds copying a full store.
				for range []int{8, 3}[seed%2] {
					c.start()
					for range 600 {
						c.step()
					}
					if !c.lossless && c.oneIn(2) {
						c.crash()
						continue
					}
					if c.hangUp(); c.oneIn(2) {
						c.inspect()
					}
					c.stop()
				}
				c.start()
				c.inspect()
				c.deleteAll()
			})
		})
	}
}

const chaosBookmark = "b"

var (
	chaosQueues        = []string{"q0", "q1", "q2", "q3"}
	chaosTopics        = []string{"t0", "t1"}
	chaosSubscriptions = []string{"t0/Subscriptions/a", "t0/Subscriptions/b", "t1/Subscriptions/a"}
	chaosFilters       = []string{"1 = 1", "shop = 'a'", "1 / 0 = 1", "sys.SequenceNumber % 2 = 0"}
	chaosActions       = []string{"", "", "SET sys.SessionId = shop", "SET sys.TimeToLive = '00:00:01'", "SET x = 1 / 0", "REMOVE shop"}
)

type chaos struct {
	*testing.T
	*rand.Rand
	lossless bool

	journal *memjournal.Journal
	// watched, if set, is the journal as the broker gets it.
	watched durable.Journal
	// resume ends the journal's stall, if it has one.
	resume  func()
	broker  *broker.Broker
	durable *auditedStore
	memory  *auditedMemory
	// image is what the last clean stop left, or nil after a crash.
	image []string

	users       []*user
	temporaries []jms.Address
	sent        int
	// live counts the confirmed sends of each message, less its confirmed removals.
	live map[int]int
}

// user is a connection, and what it has been given.
type user struct {
	*broker.Conn
	producer, coordinator *broker.Link
	consumers             []*broker.Link
	// taken has deliveries with a lock, which may have ended since.
	taken       []taken
	transaction *broker.Transaction
	// onCommit is what to note if the transaction commits.
	onCommit []func()
	// onSuccess has what to do with an answer, by its reference less one.
	onSuccess []func(*broker.Answer)
}

type taken struct {
	jms.Delivery
	from jms.Address
	link *broker.Link // nil for a deferred message
}

// receiver is the context of a consumer's link.
type receiver struct {
	jms.ConsumerOptions
	seen   uint32
	opened bool
}

func pick[T any](c *chaos, from ...T) T { return from[c.IntN(len(from))] }

// maybe returns the zero value, but for one time in n.
func maybe[T any](c *chaos, n int, from ...T) (v T) {
	if c.oneIn(n) {
		return pick(c, from...)
	}
	return v
}

func (c *chaos) oneIn(n int) bool { return c.IntN(n) == 0 }

func (c *chaos) idOf(d jms.Delivery) int { return (&history{T: c.T}).idOf(broker.Event{Delivery: d}) }

func (c *chaos) start() {
	c.broker = brokertest.New(c.T, func(cfg *broker.Config) {
		*cfg = tinyStore(cmp.Or(c.watched, durable.Journal(c.journal)))
		c.durable = &auditedStore{DurableStore: cfg.Durable, references: references{c.T, map[op.BodyID]int{}}}
		c.memory = &auditedMemory{TransientStore: cfg.Transient, references: references{c.T, map[op.BodyID]int{}}}
		cfg.Durable, cfg.Transient, cfg.Defaults.Expired = c.durable, c.memory, jms.DeadLetterExpired
		cfg.MaxUnstored = pick[int64](c, 4<<10, 1<<20)
	})
	if c.image != nil {
		for i, want := range append(c.image, "the end") {
			if got := append(c.durable.recovered, "the end")[i]; got != want {
				c.Fatalf("the replay gave\n%s\nwhere the stop left\n%s", got, want)
			}
		}
	}
	c.users, c.temporaries = []*user{c.connect(), c.connect(), c.connect()}, nil
}

func (c *chaos) connect() *user {
	u := &user{Conn: brokertest.ConnectAs(c.T, c.broker, broker.Client{Lookup: jms.Lookup{FoldCase: c.oneIn(2)}}).Conn}
	u.producer, u.coordinator = u.OpenProducer(jms.Address{}, jms.ProducerOptions{Impatient: true}, nil), u.OpenCoordinator(nil)
	return u
}

func (c *chaos) stop() {
	if err := c.broker.Close(); err != nil {
		c.Fatal(err)
	}
	c.image, c.journal = imageOf(c.durable.state), c.journal.Clone()
	want := map[op.BodyID]int{}
	c.durable.state.EachBody(func(id op.BodyID) { want[id]++ })
	if !maps.Equal(c.durable.counts, want) {
		c.Fatalf("the store counts the references %v, and the entries have %v", c.durable.counts, want)
	}
}

func (c *chaos) crash() {
	c.image, c.journal = nil, c.journal.Clone()
	c.resume()
	_ = c.broker.Close()
}

// hangUp ends the connections, and takes their last events.
func (c *chaos) hangUp() {
	c.resume()
	for _, u := range c.users {
		u.Close(pick(c, jms.Clean, jms.Lost))
	}
	c.listen()
}

// listen lets the broker work, and takes what it has said.
func (c *chaos) listen() {
	for _, u := range c.users {
		u.Flush()
	}
	synctest.Wait()
	for _, u := range c.users {
		for _, e := range u.Take(nil) {
			c.hear(u, e)
		}
	}
}

func (c *chaos) hear(u *user, e broker.Event) {
	switch {
	case e.Err != nil:
	case e.Ref != 0:
		u.onSuccess[e.Ref-1](e.Answer)
	case e.Kind == broker.Opened:
		if r, ok := e.Link.Context.(*receiver); ok {
			r.opened, u.consumers = true, append(u.consumers, e.Link)
		}
		if e.Link.Address().Temporary() {
			c.temporaries = append(c.temporaries, e.Link.Address())
		}
	case e.Kind == broker.Delivered:
		r := e.Link.Context.(*receiver)
		if r.seen++; !r.opened {
			c.Fatal("a delivery came before its link was opened")
		}
		u.Written(e.Link, &e.Delivery)
		if c.idOf(e.Delivery); !r.Browse {
			c.take(u, taken{e.Delivery, e.Link.Address(), e.Link})
		}
	}
	if e.Kind == broker.Closed {
		u.consumers = slices.DeleteFunc(u.consumers, func(l *broker.Link) bool { return l == e.Link })
	}
}

func (c *chaos) take(u *user, t taken) {
	if id := c.idOf(t.Delivery); t.Token == (jms.LockToken{}) {
		c.live[id]--
	} else {
		u.taken = append(u.taken, t)
	}
}

// then returns the reference with which a command's success calls f.
func (u *user) then(f func(*broker.Answer)) uint64 {
	u.onSuccess = append(u.onSuccess, f)
	return uint64(len(u.onSuccess))
}

// join returns the transaction for a send or settlement, if any, and the
// reference with which f is called once that has taken effect.
func (c *chaos) join(u *user, f func()) (*broker.Transaction, uint64) {
	if u.transaction == nil || c.oneIn(2) {
		return nil, u.then(func(*broker.Answer) { f() })
	}
	u.onCommit = append(u.onCommit, f)
	return u.transaction, 0
}
