// Package jetbus embeds the broker in a Go program or test. It is the only Go
// API that jetbus offers; the other packages change without notice.
//
// It is wiring and configuration, and decides nothing about a message. A node has
// at most one core for a namespace at a time, and gives it clients only once it
// has recovered the journal and tried the configuration on it.
package jetbus

import (
	"cmp"
	"context"
	"crypto/tls"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"jetbus/internal/users"
	"jetbus/nats"
	"jetbus/nats/cluster"
)

const defaultNamespace = users.DefaultNamespace

// Broker is a running broker.
type Broker struct {
	cfg                              Config
	amqp, amqps, stomp, stomps, http listener
	scratch                          string // the data directory, if it is to be thrown away
	gate                             *users.Gate
	// secure is the latest reading of the certificates, or nil.
	secure    atomic.Pointer[tls.Config]
	reloading sync.Mutex
	// namespaces begin with the default one.
	namespaces []*namespace
	// These are set once ready is closed. cluster stays nil for a broker that is alone.
	substrate *nats.Substrate
	cluster   *cluster.Node
	bridges   bridges
	ready     chan struct{}

	// progress is signalled when this node begins to serve a namespace.
	progress          chan struct{}
	started, stopping atomic.Bool
	connections       atomic.Int64
	maxConnections    int64
	// serving counts the listeners and the connections, which hangUp ends.
	serving sync.WaitGroup
	hangUp  context.CancelFunc
	stop    context.CancelFunc
	done    chan struct{}
	err     error // set before done is closed
}

// Start returns a broker that serves: each namespace is recovered, or served by
// another node. It serves until ctx ends or [Broker.Close] is called.
func Start(ctx context.Context, cfg Config) (*Broker, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	secure, err := cfg.loadTLS(time.Now())
	if err != nil {
		return nil, err
	}
	policy, err := cfg.loadUsers()
	if err != nil {
		return nil, err
	}
	namespaces, err := cfg.namespaces()
	if err != nil {
		return nil, err
	}
	// Connections outlast the cores, so that they can pass on their last answers.
	connections, hangUp := context.WithCancel(context.Background())
	b := &Broker{
		cfg: cfg, maxConnections: cfg.maxConnections(), hangUp: hangUp, gate: users.NewGate(cfg.namespaceOf, cfg.Log),
		ready: make(chan struct{}), progress: make(chan struct{}, 1), done: make(chan struct{}),
	}
	if b.secure.Store(secure); policy != nil {
		b.gate.Set(policy)
	}
	for _, ns := range namespaces {
		ns.bridge.Log = cfg.Log.With().Str("namespace", ns.name).Logger()
		b.namespaces = append(b.namespaces, &namespace{namespaceConfig: ns, log: ns.bridge.Log})
	}
	// Ports come first: a clash shows at once, and /healthz answers during a long recovery.
	if err = b.listen(); err == nil {
		b.route(connections)
		err = b.useScratch()
	}
	if err == nil {
		err = b.startSubstrate(ctx)
	}
	if err != nil {
		b.release()
		return nil, err
	}
	ctx, b.stop = context.WithCancel(ctx)
	b.startBridges(node{b})
	go b.serve(ctx, connections)
	if err := b.awaitHealth(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

// awaitHealth also waits for this node's replicas, so that a rolling restart may go on to the next.
func (b *Broker) awaitHealth(ctx context.Context) error {
	pending := func(ns *namespace) bool { return !(node{b}).serves(ns) || ns.journal.Behind() }
	// What other nodes do brings no signal.
	for poll := time.Tick(findPause); ; {
		if !slices.ContainsFunc(b.namespaces, pending) {
			b.started.Store(true)
			return nil
		}
		select {
		case <-b.progress:
		case <-poll:
		case <-b.done:
			defer b.stop()
			return cmp.Or(b.err, ctx.Err())
		}
	}
}

// serve ends with ctx, or when the disk or any namespace fails for good.
func (b *Broker) serve(ctx, connections context.Context) {
	defer close(b.done)
	ctx, cancel := b.substrate.WhileWritable(ctx)
	defer cancel()
	owners, ctx := errgroup.WithContext(ctx)
	for _, ns := range b.namespaces {
		owners.Go(func() error { return b.keep(ctx, connections, ns) })
	}
	<-ctx.Done()
	b.stopping.Store(true)
	if b.cluster != nil {
		b.cluster.AnnounceStop()
	}
	// The HTTP port stays, to say so.
	b.amqp.close()
	b.amqps.close()
	b.stomp.close()
	b.stomps.close()
	err := owners.Wait()
	b.err = cmp.Or(b.substrate.DiskFailure(), err)
	b.release()
}

// release ends the connections, and frees the ports and the data directory.
func (b *Broker) release() {
	for _, l := range []listener{b.amqp, b.amqps, b.stomp, b.stomps, b.http} {
		l.close()
	}
	b.hangUp()
	b.serving.Wait()
	if b.cluster != nil {
		b.cluster.Leave()
	}
	if b.substrate != nil {
		b.substrate.Close()
	}
	b.dropScratch()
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

// NATSAddr returns the host:port at which the embedded server takes NATS clients, or "" if it takes none.
func (b *Broker) NATSAddr() string {
	if b.cfg.NATS.Listen == "" {
		return ""
	}
	return b.substrate.ClientAddr()
}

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
