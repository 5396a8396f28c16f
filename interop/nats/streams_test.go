//go:build interop

package nats_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/interop/internal/natsserver"
	"jetbus/interop/internal/server"
)

var seed = flag.Uint64("seed", 1, "picks the kill points")

const (
	total = 100_000
	// The first singles are published one by one, and the rest in atomic batches.
	singles = 10_000
	// fillBatch is the server's limit for an atomic batch.
	fillBatch = 1000
)

// TestStreamToQueueToStreamAcrossKills kills jetbus seven times and the NATS server six.
func TestStreamToQueueToStreamAcrossKills(t *testing.T) {
	random, natsServer := rand.New(rand.NewPCG(*seed, 0)), natsserver.MustStart(t, "")
	nc, err := nats.Connect(natsServer.URL, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	succeed(t, err)
	t.Cleanup(nc.Close)
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(patience))
	succeed(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "IN", Subjects: []string{"in"}, AllowAtomicPublish: true})
	succeed(t, err)
	// So short a window is over by the time that either has started again.
	outConfig := jetstream.StreamConfig{Name: "OUT", Subjects: []string{"out"}, Duplicates: 100 * time.Millisecond}
	out, err := js.CreateStream(t.Context(), outConfig)
	succeed(t, err)
	fill(t, js, 0, total-fillBatch) // the rest comes after the last kill

	data := t.TempDir()
	startBroker := func() *server.Server {
		return server.MustStart(t, data, "--nats-url", natsServer.URL, "--config", "testdata/streams.yaml")
	}
	broker := startBroker()
	killAt := func(count, from, to int) {
		points := make([]int, count)
		for i := range points {
			points[i] = from + 1 + random.IntN(to-from)
		}
		slices.Sort(points)
		for i, point := range points {
			if reached := awaitStored(t, out, point); i%2 == 0 {
				t.Logf("killing jetbus at %d", reached)
				succeed(t, broker.Kill())
				broker = startBroker()
			} else {
				t.Logf("killing the NATS server at %d", reached)
				succeed(t, natsServer.Kill())
				succeed(t, natsServer.Restart())
			}
		}
	}
	killAt(4, 0, singles/2)
	awaitStored(t, out, singles)
	outConfig.AllowAtomicPublish = true
	_, err = js.UpdateStream(t.Context(), outConfig)
	succeed(t, err)
	killAt(1, singles, singles+1) // a busy route does not look at its stream's settings
	killAt(8, singles, total*9/10)
	awaitStored(t, out, total-fillBatch)
	fill(t, js, total-fillBatch, total)
	awaitStored(t, out, total)
	succeed(t, broker.Stop())

	expect(t, strconv.Itoa(awaitStored(t, out, total)), strconv.Itoa(total))
	consumer, err := out.OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{})
	succeed(t, err)
	messages, err := consumer.Messages()
	succeed(t, err)
	defer messages.Stop()
	for i := range total {
		m, err := messages.Next(jetstream.NextMaxWait(patience))
		succeed(t, err)
		expect(t, string(m.Data()), strconv.Itoa(i))
	}
}

// fill stores the numbers from first up to end in the stream IN.
func fill(t *testing.T, js jetstream.JetStream, first, end int) {
	for i := first; i < end; i++ {
		m := nats.NewMsg("in")
		m.Data = []byte(strconv.Itoa(i))
		m.Header.Set("Nats-Batch-Id", strconv.Itoa(i/fillBatch))
		m.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i%fillBatch+1))
		if (i+1)%fillBatch != 0 {
			succeed(t, js.Conn().PublishMsg(m))
			continue
		}
		m.Header.Set("Nats-Batch-Commit", "1")
		_, err := js.PublishMsg(t.Context(), m)
		succeed(t, err)
	}
}

// awaitStored returns how many messages a stream has, once that is at least count. It fails if they stop coming.
func awaitStored(t *testing.T, stream jetstream.Stream, count int) (stored int) {
	t.Helper()
	for moved, tick := time.Now(), time.Tick(5*time.Millisecond); stored < count; <-tick {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		info, err := stream.Info(ctx)
		if cancel(); err == nil && int(info.State.Msgs) > stored {
			stored, moved = int(info.State.Msgs), time.Now()
		}
		if time.Since(moved) > patience {
			t.Fatalf("the stream stays at %d messages, short of %d: %v", stored, count, err)
		}
	}
	return stored
}
