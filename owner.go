package jetbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	natsbridge "jetbus/bridge/nats"
	"jetbus/durable"
	"jetbus/jms/broker"
	"jetbus/nats"
	"jetbus/nats/cluster"
)

const (
	// campaignPause follows a tenure that failed, so that another node has the first chance.
	campaignPause = time.Second
	// leadPeriod is how often an owner takes back the lead of its journal, which any election can move.
	leadPeriod = 10 * time.Second
)

// namespace is one of the broker's, whichever node owns it.
type namespace struct {
	namespaceConfig
	log     zerolog.Logger
	journal *nats.Journal
	// core is set while this node serves it.
	core atomic.Pointer[broker.Broker]
	// term is set along with it.
	term atomic.Pointer[term]
	// store is that of the newest core. It is the owner's alone.
	store *durable.Store
	// restoring is held by the request that restores the namespace.
	restoring sync.Mutex
}

// term is the life of one core.
type term struct {
	core  *broker.Broker
	store *durable.Store
	// restorations takes one, which ends the term.
	restorations chan *restoration
}

func (ns *namespace) newStore(cacheSize int64) *durable.Store {
	ns.store = durable.NewStore(durable.Config{
		Journal: ns.journal, Capacity: ns.journal.Capacity(), Free: ns.journal.Free, CacheSize: cacheSize, Log: ns.log,
	})
	return ns.store
}

// keep serves a namespace whenever this node owns it, until ctx ends or something fails for good.
func (b *Broker) keep(ctx, connections context.Context, ns *namespace) error {
	if b.cluster == nil {
		return b.own(ctx, ns, nil, nil)
	}
	for ctx.Err() == nil {
		tenure, err := b.cluster.Campaign(ctx, ns.name)
		if err != nil {
			return unlessEnded(ctx, err)
		}
		ns.log.Info().Msg("owns the namespace")
		err = b.hold(ctx, connections, ns, tenure)
		mayPass := tenure.Err() != nil || errors.Is(err, nats.ErrFenced) || errors.Is(err, durable.ErrTakenOver) || errors.Is(err, nats.ErrUnavailable)
		tenure.Release(err != nil || ctx.Err() != nil)
		if err == nil {
			ns.log.Info().Msg("gave up the namespace")
			continue
		}
		ns.log.Warn().Err(err).Msg("gave up the namespace")
		switch {
		case !mayPass:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("stopped before all that was unconfirmed in the namespace %q was stored: %w", ns.name, err)
		}
		time.Sleep(campaignPause)
	}
	return nil
}

// hold serves a namespace for one tenure.
func (b *Broker) hold(ctx, connections context.Context, ns *namespace, tenure *cluster.Tenure) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ns.journal.Lead(ctx)
	go func() {
		defer cancel()
		for lead := time.Tick(leadPeriod); ; {
			select {
			case <-lead:
				ns.journal.Lead(ctx)
			case <-tenure.Done():
				return
			case <-tenure.Surplus():
				return
			}
		}
	}()
	err := b.own(ctx, ns, tenure, func(core *broker.Broker) {
		tenure.Serve(func(relaying context.Context, conn net.Conn) {
			ctx, hangUp := context.WithCancel(connections)
			defer hangUp()
			defer context.AfterFunc(relaying, hangUp)()
			b.serveRelayed(ctx, conn, core)
		})
	})
	return cmp.Or(err, tenure.Err())
}

// own serves a namespace until ctx ends or its core fails. A restore comes between two cores.
func (b *Broker) own(ctx context.Context, ns *namespace, lease broker.Lease, serving func(*broker.Broker)) error {
	var last *restoration
	defer func() {
		last.answer(false)
		ns.store = nil // or a standby would keep the index
	}()
	for {
		next, err := b.serveTerm(ctx, ns, lease, func(core *broker.Broker) {
			if serving != nil {
				serving(core)
			}
			last.answer(true)
			last = nil
		})
		if last = cmp.Or(next, last); next == nil || err != nil {
			return err
		}
		if err := next.store(ctx, ns); err != nil {
			return unlessEnded(ctx, err)
		}
	}
}

// serveTerm recovers a namespace, and serves it until ctx ends, its core does, or it is to be restored.
func (b *Broker) serveTerm(ctx context.Context, ns *namespace, lease broker.Lease, serving func(*broker.Broker)) (next *restoration, err error) {
	core, err := b.startCore(ctx, ns, lease)
	if err != nil {
		return nil, unlessEnded(ctx, err)
	}
	defer func() { err = cmp.Or(core.Close(), err) }()
	if err := b.configure(ctx, ns, core); err != nil {
		return nil, unlessEnded(ctx, err)
	}
	stopBridge, err := b.bridgeNATS(ctx, ns, core)
	defer stopBridge()
	if err != nil {
		return nil, unlessEnded(ctx, err)
	}

	t := &term{core: core, store: ns.store, restorations: make(chan *restoration)}
	ns.term.Store(t)
	defer ns.term.Store(nil)
	ns.core.Store(core)
	defer ns.core.Store(nil)
	serving(core)
	select {
	case b.progress <- struct{}{}:
	default:
	}
	select {
	case <-ctx.Done():
	case <-core.Done():
	case next = <-t.restorations:
	}
	return next, nil
}

// configure lets a mistake in the configuration stop the start, but not a takeover.
func (b *Broker) configure(ctx context.Context, ns *namespace, core *broker.Broker) error {
	err := b.cfg.declare(ctx, core, ns.declared)
	if err == nil {
		err = natsbridge.Prepare(ctx, core, ns.bridge)
	}
	if err != nil && ctx.Err() == nil && b.started.Load() {
		ns.log.Error().Err(err).Msg("cannot apply the configuration, and serves the namespace as it was")
		return nil
	}
	return err
}

// unlessEnded drops an error that only says that the work was called off.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
