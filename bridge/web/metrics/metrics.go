// Package metrics serves a node's figures to Prometheus.
//
// A node reports only the namespaces that it serves, so nothing is counted twice.
// The number of series is bounded however many entities there are, and no counter
// goes back while its namespace stays on the node and its entity exists.
package metrics

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
)

const (
	// Patience is how long a scrape waits for a namespace, whose answers wait for its
	// disk. It is short of the 10 s for which Prometheus waits.
	Patience = 8 * time.Second
	// maxScrapes is how many are served at once. One more gets a 503.
	maxScrapes = 8
)

// Config is what the handler is made with.
type Config struct {
	Version string
	// Namespaces has for each name a function that returns its core while this node serves it, and else nil.
	Namespaces map[string]func() *broker.Broker
	// Entities is how many of a namespace have series of their own.
	Entities int
	Log      zerolog.Logger
}

// Handler returns the page of metrics. Its caller checks who may read that.
func Handler(cfg Config) http.Handler {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "jetbus_build_info", Help: "Always 1. The labels say which build runs.",
		ConstLabels: prometheus.Labels{"version": cfg.Version, "goversion": runtime.Version()},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for name, core := range cfg.Namespaces {
		registry.MustRegister(&collector{name: name, core: core, limit: cfg.Entities, log: cfg.Log})
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: errorLog{cfg.Log}, ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes,
	})
}

type errorLog struct{ zerolog.Logger }

func (l errorLog) Println(cause ...any) {
	l.Warn().Str("error", fmt.Sprint(cause...)).Msg("cannot serve all metrics")
}

// collector reads one namespace.
type collector struct {
	name  string
	core  func() *broker.Broker
	limit int
	log   zerolog.Logger

	// mu keeps readings in their order, or a counter could seem to go back.
	mu sync.Mutex
	// places are those of the core tenant, which they must not keep in memory.
	tenant weak.Pointer[broker.Broker]
	places places
}

// Describe describes nothing, which lets the collectors of several namespaces share names.
func (*collector) Describe(chan<- *prometheus.Desc) {}

// Collect says of a namespace that is recovering, or another node's, only that it is not owned.
func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	p := page{metrics, []string{c.name}}
	core := c.core()
	if p.flag(owned, core != nil); core == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	overview, readings, err := c.read(ctx, core)
	if p.flag(responsive, err == nil); err != nil {
		c.log.Warn().Str("namespace", c.name).Err(err).Msg("cannot read the metrics of a namespace")
		return
	}
	p.namespace(overview)
	for i := range readings {
		p.entity(&readings[i], overview.Now)
	}
}

func (c *collector) read(ctx context.Context, core *broker.Broker) (*jms.Overview, []jms.Reading, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if tenant := weak.Make(core); tenant != c.tenant {
		c.tenant, c.places = tenant, places{}
	}
	var readings []jms.Reading
	for after, idle, more := uint32(0), 0, true; more; {
		answer, err := core.Call(ctx, broker.Self, broker.Survey{After: after})
		if err != nil {
			return nil, nil, err
		}
		for _, r := range answer.Readings {
			// Those that are past the limit and all zero add nothing to any series.
			if after = r.ID; !c.places.inUse(&r) {
				if idle++; idle > c.limit {
					continue
				}
			}
			readings = append(readings, r)
		}
		more = answer.More
	}
	answer, err := core.Call(ctx, broker.Self, broker.Overview{})
	if err != nil {
		return nil, nil, err
	}
	return answer.Overview, c.places.assign(readings, c.limit), nil
}
