package durable_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// readCounter counts the records that are read from a journal.
type readCounter struct {
	*memjournal.Journal
	records atomic.Uint64
}

func (r *readCounter) Read(ctx context.Context, first, last uint64, visit func(uint64, []byte) error) error {
	return r.Journal.Read(ctx, first, last, func(seq uint64, record []byte) error {
		r.records.Add(1)
		return visit(seq, record)
	})
}

func TestARestartReadsTheIndexAndABacklogIsReadOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal, backlog := memjournal.New(4*recordSize), numbered(450, 1000)
		journal.Latency = time.Millisecond
		_, c := start(t, journal)
		for part := range slices.Chunk(backlog, 20) {
			c.SendAll("q", part...)
		}
		<-time.After(time.Second)
		first, last, _ := journal.Bounds(t.Context())
		records := last - first + 1

		counter := &readCounter{Journal: journal.Clone()}
		_, c = start(t, counter)
		if read := counter.records.Swap(0); read > records/4 {
			t.Errorf("the restart read %d of %d records", read, records)
		}
		wantTexts(t, c, "q", backlog)
		if read := counter.records.Load(); read < records/2 || read > records {
			t.Errorf("the backlog took %d reads of %d records", read, records)
		}
	})
}

// restartCold returns a client of a new broker on a copy of the journal, and
// the count of what it reads from then on.
func restartCold(t *testing.T, j *memjournal.Journal, cacheSize int64) (*brokertest.Client, *readCounter) {
	counter := &readCounter{Journal: j.Clone()}
	b := brokertest.New(t, func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: counter, Capacity: 1 << 30, CacheSize: cacheSize})
	})
	counter.records.Store(0)
	return brokertest.Connect(t, b), counter
}

func TestBacklogsThatShareTheirRecordsShareTheReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const queues = 20
		c, counter := restartCold(t, memjournal.New(64<<10), 8<<20)
		var producers []*broker.Link
		for q := range queues {
			producers = append(producers, c.Producer(fmt.Sprint(q)))
		}
		texts := numbered(50, 1000)
		for _, text := range texts {
			for _, producer := range producers {
				c.SendText(producer, text, 0)
			}
			for range producers {
				c.Expect(broker.Sent)
			}
		}

		c, counter = restartCold(t, counter.Journal, 8<<20)
		for q := range queues {
			wantTexts(t, c, fmt.Sprint(q), texts)
		}
		if read := counter.records.Load(); read > 2*uint64(len(texts)) {
			t.Errorf("%d records took %d reads", len(texts), read)
		}
	})
}

func TestBacklogsThatOutgrowTheCacheDoNotEvictEachOtherUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const queues, messages = 6, 500
		c, counter := restartCold(t, memjournal.New(16<<10), 1<<20)
		for q := range queues {
			for part := range slices.Chunk(numbered(messages, 1000), 10) {
				c.SendAll(fmt.Sprint(q), part...)
			}
		}

		c, counter = restartCold(t, counter.Journal, 1<<20)
		var consumers []*broker.Link
		for q := range queues {
			consumers = append(consumers, c.Consumer(fmt.Sprint(q), jms.ConsumerOptions{ReceiveAndDelete: true}, 0))
		}
		for i := range uint32(messages) {
			for _, consumer := range consumers {
				c.Flow(consumer, i, 1, false)
				c.Expect(broker.Delivered)
			}
		}
		if read, records := counter.records.Load(), uint64(queues*messages/10); read > 3*records {
			t.Errorf("%d records took %d reads", records, read)
		}
	})
}
