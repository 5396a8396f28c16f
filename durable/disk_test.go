package durable_test

import (
	"context"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// sharedDisk is a journal's disk, of which others leave it a size.
type sharedDisk struct {
	*memjournal.Journal
	size atomic.Int64
}

// Append fails as a full disk does, which stops the broker.
func (d *sharedDisk) Append(ctx context.Context, seq uint64, record []byte) error {
	if int64(len(record)) > d.free() {
		return syscall.ENOSPC
	}
	return d.Journal.Append(ctx, seq, record)
}

func (d *sharedDisk) free() int64 { return d.size.Load() - d.Size() }

// resize returns once the store has had time to notice.
func (d *sharedDisk) resize(size int64) {
	d.size.Store(size)
	<-time.After(time.Second)
}

func startOnSharedDisk(t *testing.T) (*sharedDisk, *brokertest.Client) {
	d := &sharedDisk{Journal: memjournal.New(16 * recordSize)}
	d.size.Store(10 * capacity)
	b := brokertest.New(t, func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: d, Capacity: capacity, Free: d.free, CacheSize: 8 << 10})
	})
	return d, brokertest.Connect(t, b)
}

func sendUntilRefused(t *testing.T, c *brokertest.Client, cause string) (sent int) {
	t.Helper()
	for producer := c.Producer("q"); ; sent++ {
		c.SendText(producer, strings.Repeat("x", 2000), 0)
		if err := c.Next().Err; err != nil {
			if jms.CodeOf(err) != jms.LimitExceeded || !strings.HasPrefix(err.Error(), cause) {
				t.Fatalf("after %d messages: %v", sent, err)
			}
			return sent
		}
	}
}

func completeSome(c *brokertest.Client, count int) {
	consumer := c.Consumer("q", jms.ConsumerOptions{}, 0)
	for i := range count {
		c.Flow(consumer, uint32(i), 1, false)
		c.SettleAndConfirm(brokertest.Settlement(c.Expect(broker.Delivered), jms.Complete), 0)
		c.Expect(broker.Settled)
	}
}

func TestADiskThatOthersFillRefusesSendsAndServesConsumers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, c := startOnSharedDisk(t)
		c.SendAll("cold", "the oldest, which nobody reads")
		d.resize(capacity / 2)
		for range 2 {
			sent := sendUntilRefused(t, c, "the disk is full")
			if sent < 50 {
				t.Fatalf("only %d messages fitted", sent)
			}
			completeSome(c, sent)
			d.resize(capacity / 2)
		}
		d.resize(10 * capacity)
		sendUntilRefused(t, c, "the store is full")
	})
}

func TestNothingIsCopiedOnADiskWithNoRoomForTheCopies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, c := startOnSharedDisk(t)
		c.SendAll("cold", numbered(4, step/2)...)
		c.SendAll("q", numbered(10, step/2)...)
		d.resize(d.Size() + step/2)
		completeSome(c, 10)
		synctest.Wait()
		wantTexts(t, c, "cold", numbered(4, step/2))
	})
}
