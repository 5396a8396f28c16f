package durable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// A store so small that a short test spans records, evicts, checkpoints,
// copies and purges many times over.
const (
	recordSize = 1 << 10
	capacity   = 1 << 20
	step       = capacity / 32
)

func tinyStore(j durable.Journal) broker.Config {
	return brokertest.Config(durable.Config{Journal: j, Capacity: capacity, CacheSize: 8 << 10})
}

func start(t *testing.T, j durable.Journal) (*broker.Broker, *brokertest.Client) {
	t.Helper()
	b := brokertest.New(t, func(cfg *broker.Config) {
		*cfg = tinyStore(j)
		cfg.Defaults.MaxDeliveries = 1000
	})
	return b, brokertest.Connect(t, b)
}

// TestCrashAtAnyStep crashes one journal again and again, after a random number
// of appends and purges. What was confirmed must hold each time.
func TestCrashAtAnyStep(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0)), fates: map[place]fate{}}
				// In the smallest records a manifest, too, takes several.
				journal := memjournal.New([]int{recordSize, 100}[seed/2%2])
				journal.Latency = time.Duration(seed%2) * time.Millisecond
				for range 40 {
					b, c := start(t, journal)
					h.check(c)
					journal.CrashAfter(h.random.IntN(96 << 10 / journal.MaxRecord()))
					h.work(c)
					_ = b.Close()
					journal = journal.Clone()
				}
				if first, last, _ := journal.Bounds(t.Context()); first < last/2 {
					t.Errorf("the records from %d to %d are still there", first, last)
				}
			})
		})
	}
}

// Messages stay in "cold" for good, so that the old end has to be copied.
var (
	targets = map[string][]string{"hot": {"hot"}, "cold": {"cold"}, "/topic/t": {"t/Subscriptions/a", "t/Subscriptions/b", "*/Subscriptions/c"}}
	sources = []string{"hot", "t/Subscriptions/a", "t/Subscriptions/b", "*/Subscriptions/c"}
)

type place struct {
	source string
	id     int
}

type fate int

const (
	gone fate = iota
	there
	sending
	completing
)

type history struct {
	*testing.T
	random *rand.Rand
	sent   int
	fates  map[place]fate
}

func textOf(id int) string {
	size := id * 37 % 400
	if id%23 == 0 {
		size = 3*recordSize + id%100
	}
	return strconv.Itoa(id) + " " + strings.Repeat(string(rune('a'+id%26)), size)
}

func (h *history) idOf(e broker.Event) int {
	text := brokertest.Text(e)
	number, _, _ := strings.Cut(text, " ")
	id, _ := strconv.Atoi(number)
	if text != textOf(id) {
		h.Fatalf("message %d came back as %q", id, text)
	}
	return id
}

// work sends and completes until the broker fails.
func (h *history) work(c *brokertest.Client) {
	producers := map[string]*broker.Link{}
	for target := range targets {
		producers[target] = c.OpenProducer(brokertest.Address(target), jms.ProducerOptions{}, target)
	}
	for _, source := range sources {
		c.Flow(c.OpenConsumer(brokertest.Address(source), jms.ConsumerOptions{}, source), 0, 1<<30, false)
	}
	send := func() {
		target := []string{"hot", "/topic/t"}[h.random.IntN(2)]
		if h.random.IntN(40) == 0 {
			target = "cold"
		}
		h.sent++
		h.note(targets[target], h.sent, sending)
		c.SendText(producers[target], textOf(h.sent), uint64(h.sent))
	}
	for range 1 + h.random.IntN(12) {
		send()
	}
	for e := c.Next(); e.Kind != broker.Ended; e = c.Next() {
		// Crashes that follow one another can fill the store before the upkeep has had a turn.
		if e.Kind == broker.Sent && e.Err != nil && strings.Contains(e.Err.Error(), "try again") {
			h.note(targets[e.Link.Context.(string)], int(e.Ref), gone)
			send()
			continue
		}
		if e.Err != nil {
			h.Fatal(e.Err)
		}
		switch name := e.Link.Context.(string); e.Kind {
		case broker.Sent:
			// A confirmation that was held back can follow the message's completion.
			for _, source := range targets[name] {
				if p := (place{source, int(e.Ref)}); h.fates[p] == sending {
					h.fates[p] = there
				}
			}
			send()
		case broker.Delivered:
			c.Written(e.Link, &e.Delivery)
			if id := h.idOf(e); h.random.IntN(10) > 0 {
				h.note([]string{name}, id, completing)
				c.SettleAndConfirm(brokertest.Settlement(e, jms.Complete), uint64(id))
			}
		case broker.Settled:
			h.note([]string{name}, int(e.Ref), gone)
		}
	}
}

func (h *history) note(sources []string, id int, f fate) {
	for _, source := range sources {
		h.fates[place{source, id}] = f
	}
}

// check also settles what was in doubt: it must not change again.
func (h *history) check(c *brokertest.Client) {
	found := map[place]fate{}
	for _, source := range append([]string{"cold"}, sources...) {
		var ids []int
		for _, e := range c.Browse(source) {
			p := place{source, h.idOf(e)}
			if h.fates[p] == gone || found[p] == there {
				h.Fatalf("%v came back, or is there twice", p)
			}
			found[p], ids = there, append(ids, p.id)
		}
		if !slices.IsSorted(ids) {
			h.Fatalf("%s is out of order: %v", source, ids)
		}
	}
	for p, f := range h.fates {
		if f == there && found[p] != there {
			h.Fatalf("%v is lost", p)
		}
	}
	h.fates = found
}
