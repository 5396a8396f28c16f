// Package jetbus embeds the broker in a Go program or test. It is the only Go
// API that jetbus offers; the other packages change without notice.
package jetbus

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"jetbus/bridge/servicebus"
	"jetbus/bridge/stomp"
	"jetbus/bridge/web"
	"jetbus/durable"
	"jetbus/jms/broker"
	"jetbus/nats"
	"jetbus/temp"
)

const (
	defaultNamespace = "default"
	httpTimeout      = 30 * time.Second
)

// Broker is a running broker.
type Broker struct {
	cfg               Config
	amqp, stomp, http listener
	web               *http.Server
	substrate         *nats.Server
	core              *broker.Broker

	healthy        atomic.Bool
	connections    atomic.Int64
	maxConnections int64
	// serving counts the listeners and the connections.
	serving sync.WaitGroup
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
	b := &Broker{cfg: cfg, maxConnections: maxConnections(), done: make(chan struct{})}
	// Ports come first: a clash shows at once, and /healthz answers during a long recovery.
	err := b.listen()
	if err == nil {
		err = b.startCore(ctx)
	}
	if err != nil {
		b.release()
		return nil, err
	}
	ctx, b.stop = context.WithCancel(ctx)
	b.healthy.Store(true)
	go b.serve(ctx)
	return b, nil
}

func (b *Broker) listen() (err error) {
	if b.amqp, err = listen("AMQP", b.cfg.AMQP, b.cfg.AllowAnonymous); err != nil {
		return err
	}
	if b.stomp, err = listen("STOMP", b.cfg.STOMP, b.cfg.AllowAnonymous); err != nil {
		return err
	}
	if b.http, err = listen("HTTP", b.cfg.HTTP, b.cfg.AllowAnonymous); err != nil || b.http.Listener == nil {
		return err
	}
	b.web = &http.Server{Handler: web.NewHandler(b.healthy.Load), ReadHeaderTimeout: httpTimeout, IdleTimeout: 4 * httpTimeout}
	go func() { _ = b.web.Serve(netutil.LimitListener(b.http, maxHTTPConnections)) }() // it ends only when it is closed
	return nil
}

func (b *Broker) startCore(ctx context.Context) (err error) {
	cfg := &b.cfg
	if b.substrate, err = nats.StartEmbedded(cfg.Data, cfg.Log); err != nil {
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
	if err = declare(b.core, cfg.entities()); err != nil {
		_ = b.core.Close() // err is the one to report
	}
	return err
}

func (b *Broker) serve(ctx context.Context) {
	defer close(b.done)
	// Connections outlast the core, so that they can pass on its last answers.
	connections, hangUp := context.WithCancel(context.Background())
	b.serving.Go(func() { b.accept(connections, b.amqp, servicebus.NewServer(b.core, b.cfg.Log, servicebus.Options{}).Serve) })
	b.serving.Go(func() { b.accept(connections, b.stomp, stomp.NewServer(b.core, b.cfg.Log).Serve) })

	select {
	case <-ctx.Done():
	case <-b.core.Done():
	}
	b.healthy.Store(false)
	b.amqp.close()
	b.stomp.close()
	b.err = b.core.Close()
	hangUp()
	b.serving.Wait()
	b.release()
}

// release frees the ports and the data directory.
func (b *Broker) release() {
	if b.web != nil {
		_ = b.web.Close() // it can fail only at the listener
	}
	for _, l := range []listener{b.amqp, b.stomp, b.http} {
		l.close()
	}
	if b.substrate != nil {
		b.substrate.Close()
	}
}

// AMQPAddr returns the host:port of the AMQP listener, or "" if it is off.
func (b *Broker) AMQPAddr() string { return b.amqp.address() }

// STOMPAddr returns the host:port of the STOMP listener, or "" if it is off.
func (b *Broker) STOMPAddr() string { return b.stomp.address() }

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
