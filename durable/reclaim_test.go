package durable_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func numbered(count, size int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf("%0*d", size, i))
	}
	return texts
}

// passThrough sends bytes through a queue of its own, and returns the largest
// size that the journal had meanwhile and the longest wait, on the fake clock.
func passThrough(t *testing.T, c *brokertest.Client, j *memjournal.Journal, bytes int) (peak int64, wait time.Duration) {
	producer := c.Producer("hot")
	consumer := c.Consumer("hot", jms.ConsumerOptions{ReceiveAndDelete: true}, 1<<30)
	for _, text := range numbered(bytes/500, 500) {
		began := time.Now()
		c.SendText(producer, text, 0)
		for range 2 { // the confirmation and the delivery
			if e := c.Next(); e.Err != nil {
				t.Fatal(e.Err)
			} else if e.Kind == broker.Delivered {
				c.Written(consumer, &e.Delivery)
			}
		}
		peak, wait = max(peak, j.Size()), max(wait, time.Since(began))
	}
	c.CloseLink(consumer)
	c.Expect(broker.Closed)
	return peak, wait
}

func wantTexts(t *testing.T, c *brokertest.Client, address string, want []string) {
	t.Helper()
	if got := c.Texts(address); !slices.Equal(got, want) {
		t.Fatalf("%s has %d messages that are not the %d sent", address, len(got), len(want))
	}
}

func TestTheJournalStaysWithinTwiceTheLiveData(t *testing.T) {
	for name, old := range map[string][]string{"one old message": numbered(1, 500), "an old backlog": numbered(400, 500)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				journal := memjournal.New(16 * recordSize)
				journal.Latency = time.Millisecond
				_, c := start(t, journal)
				c.SendAll("cold", old...)
				live := journal.Size()
				if peak, _ := passThrough(t, c, journal, 3*capacity); peak > 2*live+4*step {
					t.Errorf("%d live bytes took up to %d", live, peak)
				}
				wantTexts(t, c, "cold", old)
				_, c = start(t, journal.Clone())
				wantTexts(t, c, "cold", old)
			})
		})
	}
}

func TestASubscriptionToAPatternKeepsItsTopicsNamesThroughReclaiming(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(16 * recordSize)
		_, c := start(t, journal)
		c.Detach(c.Consumer("a.#::s", jms.ConsumerOptions{}, 0))
		c.SendAll("/topic/a.old", "a.old")
		_, written, _ := journal.Bounds(t.Context())
		passThrough(t, c, journal, capacity)
		if first, _, _ := journal.Bounds(t.Context()); first <= written {
			t.Fatalf("record %d is still there", written)
		}

		_, c = start(t, journal.Clone())
		c.SendAll("/topic/a.new", "a.new")
		wantTexts(t, c, "a.#::s", []string{"a.old", "a.new"})
		for _, e := range c.Browse("a.#::s") {
			if to := message.Read(&e.Delivery).Properties.To; to != brokertest.Text(e) {
				t.Errorf("the message to %s came from %q", brokertest.Text(e), to)
			}
		}
	})
}

func TestAFullStoreRefusesSendsUntilMessagesAreConsumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(16 * recordSize)
		_, c := start(t, journal)
		c.SendAll("cold", "the oldest, which nobody reads")
		producer, text := c.Producer("q"), strings.Repeat("x", 2000)
		fill := func() (sent int) {
			for ; ; sent++ {
				c.SendText(producer, text, 0)
				if err := c.Next().Err; err != nil {
					if jms.CodeOf(err) != jms.LimitExceeded || sent*len(text) < capacity/2 {
						t.Fatalf("after %d bytes: %v", sent*len(text), err)
					}
					return sent
				}
			}
		}
		for range 3 {
			sent := fill()
			consumer := c.Consumer("q", jms.ConsumerOptions{}, 0)
			for i := range sent {
				c.Flow(consumer, uint32(i), 1, false)
				c.SettleAndConfirm(brokertest.Settlement(c.Expect(broker.Delivered), jms.Complete), 0)
				c.Expect(broker.Settled)
				if size := journal.Size(); size > capacity {
					t.Fatalf("the journal takes %d bytes of the %d allowed", size, capacity)
				}
			}
			synctest.Wait()
		}
	})
}

func TestAFullStoreTakesDeadLettersButNoBulk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, c := start(t, memjournal.New(16*recordSize))
		producer, bulk := c.Producer("q"), strings.Repeat("x", 2000)
		c.SendText(producer, strings.Repeat("x", capacity), 0)
		if err := c.Next().Err; err == nil || !strings.Contains(err.Error(), "can never fit") {
			t.Errorf("a message as large as the store got %v", err)
		}
		for err := error(nil); err == nil; err = c.Next().Err {
			c.SendText(producer, bulk, 0)
		}

		c.Consumer("q", jms.ConsumerOptions{}, 1)
		s := brokertest.Settlement(c.Expect(broker.Delivered), jms.Abandon)
		s.Outcome.Changes = message.NewChanges(nil, codec.Map{{Key: "k", Value: strings.Repeat(bulk, 20)}})
		c.SettleAndConfirm(s, 0)
		_ = c.ExpectError(broker.Settled, jms.LimitExceeded)

		for err := error(nil); err == nil; err = c.Next().Err {
			c.SendText(producer, bulk, 0)
		}
		s.Outcome = jms.Outcome{Action: jms.DeadLetter, Description: bulk + bulk}
		c.SettleAndConfirm(s, 0)
		c.Expect(broker.Settled)
		letter := message.Read(&c.Browse("q/$DeadLetterQueue")[0].Delivery)
		if got := maps.Collect(letter.Application())["DeadLetterErrorDescription"]; got.String() != bulk[:64] {
			t.Errorf("the description has %d bytes", len(got.String()))
		}
	})
}

func TestCopyingEndsEvenIfItCannotReachItsGoal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Records this small are mostly overhead, which counts as garbage.
		journal := memjournal.New(100)
		journal.Latency = time.Millisecond
		_, c := start(t, journal)
		c.SendAll("q", numbered(100, 500)...)
		<-time.After(time.Minute)
		_, before, _ := journal.Bounds(t.Context())
		<-time.After(time.Second)
		if _, after, _ := journal.Bounds(t.Context()); after != before {
			t.Errorf("an idle store wrote %d records in a second", after-before)
		}
	})
}

// slowPurge is a journal that takes long to give space back.
type slowPurge struct{ *memjournal.Journal }

func (s slowPurge) Purge(ctx context.Context, before uint64) error {
	<-time.After(time.Second)
	return s.Journal.Purge(ctx, before)
}

func TestProducersThatOutrunReclaimingWaitAndAreNotRefused(t *testing.T) {
	// Copying the only old message earns producers all the room that is left.
	for _, old := range []int{0, 1, 3, 40} {
		t.Run(fmt.Sprint(old, " old messages"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				journal := memjournal.New(16 * recordSize)
				_, c := start(t, slowPurge{journal})
				c.SendAll("cold", numbered(old, 500)...)
				if peak, _ := passThrough(t, c, journal, 3*capacity); peak > capacity {
					t.Errorf("the journal took %d bytes of the %d allowed", peak, capacity)
				}
			})
		})
	}
}

func TestProducersGoOnWhileABacklogIsCopied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(16 * recordSize)
		journal.Latency = time.Millisecond
		_, c := start(t, journal)
		c.SendAll("cold", numbered(capacity*54/100/4000, 4000)...)
		if _, wait := passThrough(t, c, journal, capacity); wait > 150*journal.Latency {
			t.Errorf("a send waited for %d records", wait/journal.Latency)
		}
	})
}

func TestProducersThatSendInBurstsArePacedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(16 * recordSize)
		journal.Latency = time.Millisecond
		_, c := start(t, journal)
		c.SendAll("cold", numbered(capacity*54/100/4000, 4000)...)
		for range 100 {
			burst(c, numbered(step/2/500, 500))
		}
	})
}

// burst sends texts all at once, and then consumes them.
func burst(c *brokertest.Client, texts []string) {
	c.SendAll("hot", texts...)
	consumer := c.Consumer("hot", jms.ConsumerOptions{ReceiveAndDelete: true}, uint32(len(texts)))
	for range texts {
		c.Expect(broker.Delivered)
	}
	c.CloseLink(consumer)
	c.Expect(broker.Closed)
}

func TestASendThatIsRefusedForGarbageGetsItReclaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, c := start(t, memjournal.New(16*recordSize))
		c.SendAll("cold", numbered(capacity/3/4000, 4000)...)
		burst(c, numbered(capacity/5/4000, 4000))
		large := strings.Repeat("x", capacity/4)
		c.SendText(c.Producer("q"), large, 0)
		if err := c.ExpectError(broker.Sent, jms.LimitExceeded); !strings.Contains(err.Error(), "try again") {
			t.Errorf("the refusal says %q", err)
		}
		synctest.Wait()
		c.SendAll("q", large)
	})
}

func TestSequenceNumbersOutliveTheirMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(recordSize)
		journal.Latency = time.Millisecond
		_, c := start(t, journal)
		c.Producer("q")
		passThrough(t, c, journal, 4*step)
		c.SendAll("q", "a", "b")
		c.Consumer("q", jms.ConsumerOptions{ReceiveAndDelete: true}, 2)
		c.Expect(broker.Delivered)
		c.Expect(broker.Delivered)
		passThrough(t, c, journal, 4*step)

		_, c = start(t, journal.Clone())
		c.SendAll("q", "c")
		if seq := c.Browse("q")[0].Delivery.Sequence; seq != 3 {
			t.Errorf("the third message has the number %d", seq)
		}
	})
}
