// Package jetbus embeds the broker in a Go program or test. It is the only Go
// API that jetbus offers; the other packages change without notice.
package jetbus

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"jetbus/bridge/relay"
	"jetbus/durable"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/nats"
	"jetbus/temp"
)

const defaultNamespace = "default"

// Broker is a running broker.
type Broker struct {
	cfg                              Config
	amqp, amqps, stomp, stomps, http listener
	substrate                        *nats.Substrate
	core                             *broker.Broker
	// bridges is set once ready is closed.
	bridges bridges
	ready   chan struct{}

	healthy        atomic.Bool
	connections    atomic.Int64
	maxConnections int64
	// serving counts the listeners and the connections, which hangUp ends.
	serving sync.WaitGroup
	hangUp  context.CancelFunc
	stop    context.CancelFunc
	done    chan struct{}
	err     error // set before done is closed
}

// Start recovers the store and returns a broker that serves. It serves until
// ctx ends or [Broker.Close] is called.
func Start(ctx context.Context, cfg Config) (*Broker, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	secure, err := cfg.loadTLS(time.Now())
	if err != nil {
		return nil, err
	}
	entities, err := cfg.declarations()
	if err != nil {
		return nil, err
	}
	// Connections outlast the core, so that they can pass on its last answers.
	connections, hangUp := context.WithCancel(context.Background())
	b := &Broker{cfg: cfg, maxConnections: maxConnections(), hangUp: hangUp, ready: make(chan struct{}), done: make(chan struct{})}
	// Ports come first: a clash shows at once, and /healthz answers during a long recovery.
	if err = b.listen(); err == nil {
		b.route(connections, secure)
		err = b.startCore(ctx, entities)
	}
	if err != nil {
		b.release()
		return nil, err
	}
	ctx, b.stop = context.WithCancel(ctx)
	b.startBridges(relay.Only(b.core))
	b.healthy.Store(true)
	go b.serve(ctx)
	return b, nil
}

func (b *Broker) startCore(ctx context.Context, entities []jms.Declaration) (err error) {
	cfg := &b.cfg
	if b.substrate, err = nats.StartEmbedded(nats.Embedded{Dir: cfg.Data, Log: cfg.Log}); err != nil {
		return err
	}
	journal, err := b.substrate.OpenJournal(ctx, defaultNamespace)
	if err != nil {
		return err
	}
	free, err := b.substrate.FreeSpace()
	if err != nil {
		return err
	}
	capacity := max(journal.Size()+free/4*3, minDisk)
	if cfg.MaxDisk != 0 {
		capacity = min(cfg.MaxDisk, max(journal.Size()+free, minDisk))
	}
	b.core, err = broker.Start(ctx, broker.Config{
		Durable:           durable.NewStore(durable.Config{Journal: journal, Capacity: capacity, CacheSize: cfg.cacheSize(), Log: cfg.Log}),
		Transient:         temp.NewStore(cfg.transientBudget()),
		Defaults:          cfg.internal(),
		NoAutoCreate:      cfg.NoAutoCreate,
		MaxMessageSize:    int(cfg.MaxMessageSize),
		MaxUnstored:       cfg.maxUnstored(),
		SubscriberBacklog: cfg.subscriberBacklog(),
		MaxTransaction:    cfg.maxTransaction(),
		Log:               cfg.Log,
	})
	if err != nil {
		return err
	}
	if err = cfg.declare(ctx, b.core, entities); err != nil {
		_ = b.core.Close() // err is the one to report
	}
	return err
}

func (b *Broker) serve(ctx context.Context) {
	defer close(b.done)
	select {
	case <-ctx.Done():
	case <-b.core.Done():
	}
	b.healthy.Store(false)
	// The HTTP port stays, to say so.
	b.amqp.close()
	b.amqps.close()
	b.stomp.close()
	b.stomps.close()
	b.err = b.core.Close()
	b.release()
}

// release ends the connections, and frees the ports and the data directory.
func (b *Broker) release() {
	for _, l := range []listener{b.amqp, b.amqps, b.stomp, b.stomps, b.http} {
		l.close()
	}
	b.hangUp()
	b.serving.Wait()
	if b.substrate != nil {
		b.substrate.Close()
	}
}

// AMQPAddr returns the host:port of the AMQP listener, or "" if it is off.
func (b *Broker) AMQPAddr() string { return b.amqp.address() }

// AMQPSAddr returns the host:port of the listener for AMQP over TLS, or "" if it is off.
func (b *Broker) AMQPSAddr() string { return b.amqps.address() }

// STOMPAddr returns the host:port of the STOMP listener, or "" if it is off.
func (b *Broker) STOMPAddr() string { return b.stomp.address() }

// STOMPSAddr returns the host:port of the listener for STOMP over TLS, or "" if it is off.
func (b *Broker) STOMPSAddr() string { return b.stomps.address() }

// HTTPAddr returns the host:port of the HTTP listener, or "" if it is off.
func (b *Broker) HTTPAddr() string { return b.http.address() }

// Wait blocks until the broker has stopped. It returns an error if that was
// because the store failed.
func (b *Broker) Wait() error {
	<-b.done
	return b.err
}

// Close stops the broker cleanly, and returns what [Broker.Wait] does.
func (b *Broker) Close() error {
	b.stop()
	return b.Wait()
}
