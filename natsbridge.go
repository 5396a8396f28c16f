package jetbus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms/broker"
)

// bridgePause lies between two attempts to start a NATS bridge.
const bridgePause = time.Second

// bridgeNATS runs a namespace's NATS bridge until stop is called. Only while
// the broker starts does it wait for the first attempt, and fail for a mistake:
// a route that is broken at a takeover must not keep the clients out.
func (b *Broker) bridgeNATS(ctx context.Context, ns *namespace, core *broker.Broker) (stop func(), err error) {
	if !b.cfg.NATS.bridged() {
		return func() {}, nil
	}
	cfg := ns.bridge
	cfg.Dial, cfg.Embedded = b.substrate.Dial, b.cfg.NATS.URL == "" && b.cfg.NATS.Domain == ""
	if b.cfg.NATS.Leaf != "" {
		cfg.Linked = b.substrate.Linked
	}
	var bridge *natsbridge.Bridge
	if !b.started.Load() {
		bridge, err = natsbridge.Start(ctx, core, cfg)
		if err != nil && !errors.Is(err, natsbridge.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) {
			return func() {}, err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if bridge == nil {
			bridge = awaitBridge(ctx, core, cfg)
		}
		if <-ctx.Done(); bridge != nil {
			bridge.Close()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}, nil
}

// awaitBridge returns nil if ctx ends first.
func awaitBridge(ctx context.Context, core *broker.Broker, cfg natsbridge.Config) *natsbridge.Bridge {
	failures := cfg.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	for {
		bridge, err := natsbridge.Start(ctx, core, cfg)
		if err == nil || ctx.Err() != nil {
			return bridge
		}
		failures.Error().Err(err).Msg("cannot start the NATS bridge, and keeps trying")
		select {
		case <-time.After(bridgePause):
		case <-ctx.Done():
			return nil
		}
	}
}
