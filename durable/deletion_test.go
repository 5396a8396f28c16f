package durable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// TestReplacingASubscriptionAtAnyCrash replaces one subscription again and
// again, across checkpoints and crashes. It must hold only what was sent since
// it was last replaced, duplicate ids must stay known, and the space of the old
// ones must come back, since far more is sent than the store holds.
func TestReplacingASubscriptionAtAnyCrash(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random, journal := rand.New(rand.NewPCG(seed, 0)), memjournal.New(recordSize)
				s := &replacements{history: history{T: t, random: random}}
				for range 60 {
					b, c := start(t, journal)
					s.check(c)
					journal.CrashAfter(random.IntN(150))
					s.work(c)
					_ = b.Close()
					journal = journal.Clone()
				}
				if first, last, _ := journal.Bounds(t.Context()); first < last/2 || s.generation < 60 {
					t.Errorf("after %d replacements the records from %d to %d are still there", s.generation, first, last)
				}
			})
		})
	}
}

type replacements struct {
	history
	generation int
	// confirmed has the messages of this generation. replacing says that they may have gone.
	confirmed []int
	replacing bool
	// since is the first message that may be there, and known those that were ever confirmed.
	since int
	known []int
}

func (s *replacements) subscribe(c *brokertest.Client) *broker.Link {
	return c.OpenConsumer(brokertest.Address("/topic/t"), jms.ConsumerOptions{
		Selector:     fmt.Sprint(s.generation, " >= 0"),
		Subscription: jms.Subscription{Name: "s", Durable: true, Shared: true, Global: true},
	}, nil)
}

func (s *replacements) send(c *brokertest.Client, l *broker.Link, id int) {
	c.Send(broker.Send{Link: l, Message: brokertest.Message(textOf(id), "_AMQ_DUPL_ID", fmt.Sprint(id))}, 0)
}

// work goes on until the broker fails.
func (s *replacements) work(c *brokertest.Client) {
	alive := func() bool {
		e := c.Next()
		if e.Err != nil && e.Kind != broker.Ended {
			s.Fatal(e.Err)
		}
		return e.Kind != broker.Ended
	}
	producer := c.OpenProducer(brokertest.Address("/topic/t"), jms.ProducerOptions{}, nil)
	for alive() {
		if s.replacing = s.replacing || s.generation == 0 || s.random.IntN(20) == 0; s.replacing {
			s.generation++
			if c.CloseLink(s.subscribe(c)); !alive() {
				return
			}
			s.confirmed, s.since, s.replacing = nil, s.sent+1, false
			continue // for the link's Closed
		}
		s.sent++
		if s.send(c, producer, s.sent); !alive() {
			return
		}
		s.confirmed, s.known = append(s.confirmed, s.sent), append(s.known, s.sent)
		c.Sync(nil, 0)
	}
}

func (s *replacements) check(c *brokertest.Client) {
	if len(s.known) == 0 {
		return
	}
	before := c.Texts("t::s")
	s.send(c, c.Producer("/topic/t"), s.known[s.random.IntN(len(s.known))])
	c.Expect(broker.Sent)
	var ids []int
	for _, e := range c.Browse("t::s") {
		ids = append(ids, s.idOf(e))
	}
	switch {
	case len(ids) != len(before):
		s.Fatal("a duplicate was stored")
	case len(ids) > 0 && ids[0] < s.since:
		s.Fatalf("message %d of an earlier subscription came back", ids[0])
	case len(ids) == 0 && s.replacing:
	case slices.ContainsFunc(s.confirmed, func(id int) bool { return !slices.Contains(ids, id) }):
		s.Fatalf("the subscription has %v, want all of %v", ids, s.confirmed)
	}
}
