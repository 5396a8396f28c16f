package jetbus

import (
	"context"

	"jetbus/jms/broker"
	entities "jetbus/jms/namespace"
	"jetbus/temp"
)

// startCore recovers a namespace from its journal.
func (b *Broker) startCore(ctx context.Context, ns *namespace, lease broker.Lease) (*broker.Broker, error) {
	cfg := b.cfg
	cfg.Memory /= int64(len(b.namespaces))
	return broker.Start(ctx, broker.Config{
		Durable:           ns.newStore(cfg.cacheSize()),
		Transient:         temp.NewStore(cfg.transientBudget()),
		Lease:             lease,
		Policy:            b.gate.Policy,
		Namespace:         ns.name,
		Defaults:          cfg.internal(),
		NoAutoCreate:      cfg.NoAutoCreate,
		MaxMessageSize:    int(cfg.MaxMessageSize),
		MaxUnstored:       cfg.maxUnstored(),
		SubscriberBacklog: cfg.subscriberBacklog(),
		MaxTransaction:    cfg.maxTransaction(),
		MaxHalfRead:       cfg.maxHalfRead(),
		MaxUnwritten:      cfg.maxUnwritten(),
		MaxReserved:       cfg.maxReserved(),
		MaxEntities:       int(cfg.Memory / entities.EntityWeight),
		MaxBacklog:        int(b.cfg.maxIndex()/entities.IndexWeight) / len(b.namespaces),
		Log:               ns.log,
	})
}
