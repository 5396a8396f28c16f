package durable_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// TestCrashWhileImporting imports into an express queue until the journal
// crashes. After each restart the queue must hold exactly what the bookmark says.
func TestCrashWhileImporting(t *testing.T) {
	idle := jms.Bookmark{Name: "idle", Created: 1, Sequence: 2, Time: 3, Expires: 4}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0))}
				journal := memjournal.New([]int{recordSize, 100}[seed/2])
				journal.Latency = time.Duration(seed%2) * time.Millisecond
				b, c := start(t, journal)
				c.Answer(broker.Declare{Entities: []jms.Declaration{{Address: imports, Settings: jms.Settings{Express: true}}}})
				c.Answer(broker.SetBookmark{Bookmark: idle})
				at := jms.Bookmark{Name: "busy"}
				for range 40 {
					journal.CrashAfter(h.random.IntN(96 << 10 / journal.MaxRecord()))
					confirmed := h.importUntilCrash(c, at)
					_ = b.Close()
					journal = journal.Clone()
					b, c = start(t, journal)
					at = h.checkImports(c, at, confirmed)
				}
				if got := c.Answer(broker.GetBookmark{Name: idle.Name}).Bookmarks[0]; got != idle {
					t.Errorf("the idle bookmark became %+v", got)
				}
				if first, last, _ := journal.Bounds(t.Context()); first < last/2 {
					t.Errorf("the records from %d to %d are still there", first, last)
				}
			})
		})
	}
}

var imports = jms.Address{Kind: jms.Queue, Name: "imports"}

// importUntilCrash keeps three imports under way, and returns the last message that was confirmed.
func (h *history) importUntilCrash(c *brokertest.Client, at jms.Bookmark) (confirmed uint64) {
	next := func() {
		r := broker.Import{Address: imports, From: at}
		for range 1 + h.random.IntN(5) {
			at.Sequence++
			r.Messages = append(r.Messages, broker.Imported{Message: brokertest.Message(textOf(int(at.Sequence))), Sequence: at.Sequence})
		}
		c.Ask(r, 0)
	}
	for range 3 {
		next()
	}
	for e := c.Next(); e.Kind != broker.Ended; e = c.Next() {
		if e.Err != nil {
			h.Fatal(e.Err)
		}
		confirmed = e.Answer.Bookmarks[0].Sequence
		next()
	}
	return confirmed
}

// checkImports empties the queue, and returns the bookmark.
func (h *history) checkImports(c *brokertest.Client, before jms.Bookmark, confirmed uint64) jms.Bookmark {
	last := before.Sequence
	l := c.Consumer(imports.Name, jms.ConsumerOptions{ReceiveAndDelete: true}, 0)
	for _, e := range c.Drain(l, 0) {
		if last++; h.idOf(e) != int(last) {
			h.Fatalf("got message %d, want %d", h.idOf(e), last)
		}
	}
	c.Detach(l)
	at := c.Answer(broker.GetBookmark{Name: before.Name}).Bookmarks[0]
	if at.Sequence != last || last < confirmed {
		h.Fatalf("the bookmark is at %d and the messages end at %d, after %d was confirmed", at.Sequence, last, confirmed)
	}
	return at
}
