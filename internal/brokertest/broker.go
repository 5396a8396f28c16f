// Package brokertest starts a real broker on a journal in memory, for tests
// that need a fake clock, a crash, or many brokers a second.
package brokertest

import (
	"testing"

	"github.com/rs/zerolog"

	"jetbus/durable"
	"jetbus/internal/memjournal"
	"jetbus/jms/broker"
	"jetbus/temp"
)

// New starts a broker that ends with the test. configure may be nil.
func New(t testing.TB, configure func(*broker.Config)) *broker.Broker {
	t.Helper()
	cfg := Config(durable.Config{Journal: memjournal.New(1 << 20), Capacity: 1 << 30, CacheSize: 64 << 20})
	if configure != nil {
		configure(&cfg)
	}
	b, err := broker.Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() }) // a test that crashes the journal looks at the error itself
	return b
}

// Config returns the configuration of a broker on the given store.
func Config(store durable.Config) broker.Config {
	store.Log = zerolog.Nop()
	return broker.Config{
		Durable:           durable.NewStore(store),
		Transient:         temp.NewStore(64 << 20),
		MaxMessageSize:    100 << 20,
		MaxUnstored:       64 << 20,
		SubscriberBacklog: 16 << 20,
		MaxTransaction:    64 << 20,
		MaxHalfRead:       1 << 30,
		MaxUnwritten:      1 << 30,
		MaxReserved:       1 << 30,
		Log:               zerolog.Nop(),
	}
}
