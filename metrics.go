package jetbus

import (
	"net/http"

	"jetbus/bridge/web/metrics"
	"jetbus/jms/broker"
)

// metrics returns the handler of /metrics, which works before any namespace is served. It
// remembers which entities have series of their own, so a broker makes only one.
func (b *Broker) metrics() http.Handler {
	cores := map[string]func() *broker.Broker{}
	for _, ns := range b.namespaces {
		cores[ns.name] = ns.core.Load
	}
	return metrics.Handler(metrics.Config{Version: Version(), Namespaces: cores, Entities: b.cfg.MetricsEntities, Log: b.cfg.Log})
}
