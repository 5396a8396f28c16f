package jetbus

import (
	"context"
	"time"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// Reset returns every namespace to how it started: the configured entities, and no
// message, session state or duplicate id. Clients stay connected. Their consumers go on,
// unless they read an entity that is neither configured nor one that they would create on
// first use. It fails unless [Config.Dev] is set.
func (b *Broker) Reset(ctx context.Context) error {
	return b.inDev("reset", func(ns *namespace, core *broker.Broker) error {
		if _, err := core.Call(ctx, broker.Self, broker.Reset{Entities: ns.declared.Entities, Patterns: ns.declared.Patterns}); err != nil {
			return err
		}
		return natsbridge.Prepare(ctx, core, ns.bridge)
	})
}

// Advance has time pass at once in every namespace, and returns when the schedules,
// expiries and locks that fell due have taken effect. The broker and its clients keep
// the real clock: what the broker holds grows older instead. The result is the
// real time plus all advances since the start or the last reset. It fails unless [Config.Dev] is set.
func (b *Broker) Advance(ctx context.Context, d time.Duration) (now time.Time, err error) {
	err = b.inDev("advanced", func(_ *namespace, core *broker.Broker) error {
		answer, err := core.Call(ctx, broker.Self, broker.Advance{By: d})
		if err == nil {
			now = time.UnixMilli(int64(answer.Times[0]))
		}
		return err
	})
	return now, err
}

func (b *Broker) inDev(what string, do func(*namespace, *broker.Broker) error) error {
	if !b.cfg.Dev {
		return jms.Errorf(jms.NotAllowed, "only a broker in development mode can be %s: start it with --dev, or set Config.Dev", what)
	}
	for _, ns := range b.namespaces {
		core := ns.core.Load()
		if core == nil {
			return jms.ErrStopping
		}
		if err := do(ns, core); err != nil {
			return err
		}
	}
	return nil
}
