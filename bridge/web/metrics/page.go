package metrics

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"jetbus/jms"
)

// The names and labels are a promise to users, and docs/metrics.md lists them.
var (
	owned      = describe("namespace_owned", "1 if this node serves the namespace, and 0 if it is recovering that or another node has it.")
	responsive = describe("namespace_responsive", "1 if the namespace that this node owns answered the scrape in time.")
	started    = describe("namespace_start_time_seconds", "When this node began to serve the namespace, since the Unix epoch.")
	entities   = describe("entities", "Queues, topics and durable subscriptions.", "kind")
	connected  = describe("connections", "Connections of clients, whichever node accepted them.", "protocol")
	waiting    = describe("waiting_producers", "Producers that are held back by a full destination or store, or by a slow subscriber.")

	diskUsed     = describe("disk_used_bytes", "The size of the journal.")
	diskLimit    = describe("disk_limit_bytes", "The size of the journal at which sends are refused.")
	diskCapacity = describe("disk_capacity_bytes", "The size that the journal may take, with its reserve.")
	commits      = describe("commit_duration_seconds", "How long it took to store one batch of operations.")

	namespaceFigures = describeFigures("namespace_")

	entityLabels  = []string{"kind", "entity", "subscription"}
	entityFigures = describeFigures("entity_", entityLabels...)
	oldest        = describe("entity_oldest_message_age_seconds", "The age of the oldest message that is due and not deferred, or 0.", entityLabels...)
	published     = describe("entity_published_total", "Messages that were published to a topic.", entityLabels...)
	copies        = describe("entity_copies_total", "Copies that a topic gave to subscriptions.", entityLabels...)
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("jetbus_"+name, help, slices.Concat([]string{"namespace"}, labels), nil)
}

// figures describes [jms.Figures], which a namespace and an entity both have.
type figures struct {
	messages, bytes, consumers                                         *prometheus.Desc
	enqueued, delivered, completed, redelivered, deadLettered, expired *prometheus.Desc
}

func describeFigures(prefix string, labels ...string) *figures {
	return &figures{
		messages:     describe(prefix+"messages", "Messages that are held, by their state.", append(slices.Clip(labels), "state")...),
		bytes:        describe(prefix+"size_bytes", "The size of the messages, dead letters and session states.", labels...),
		consumers:    describe(prefix+"consumers", "Open consumers, but for browsers and those of dead letters.", labels...),
		enqueued:     describe(prefix+"enqueued_total", "Messages that entered a queue or subscription.", labels...),
		delivered:    describe(prefix+"delivered_total", "Deliveries to consumers, and forwards.", labels...),
		completed:    describe(prefix+"completed_total", "Messages that were acknowledged, received and deleted, or forwarded.", labels...),
		redelivered:  describe(prefix+"redelivered_total", "Deliveries that were marked as redelivered.", labels...),
		deadLettered: describe(prefix+"dead_lettered_total", "Messages that were dead-lettered.", labels...),
		expired:      describe(prefix+"expired_total", "Messages whose time to live ran out.", labels...),
	}
}

// page takes series whose first labels have the same values.
type page struct {
	metrics chan<- prometheus.Metric
	labels  []string
}

func (p page) with(labels ...string) page { return page{p.metrics, slices.Concat(p.labels, labels)} }

func (p page) gauge(d *prometheus.Desc, value float64) {
	p.metrics <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, p.labels...)
}

func (p page) counter(d *prometheus.Desc, value uint64) {
	p.metrics <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(value), p.labels...)
}

func (p page) flag(d *prometheus.Desc, set bool) {
	if set {
		p.gauge(d, 1)
	} else {
		p.gauge(d, 0)
	}
}

func (p page) histogram(d *prometheus.Desc, l *jms.Latencies) {
	buckets, count := map[float64]uint64{}, uint64(0)
	for i, n := range l.Counts {
		if count += n; i < len(jms.LatencyBounds) {
			buckets[jms.LatencyBounds[i].Seconds()] = count
		}
	}
	p.metrics <- prometheus.MustNewConstHistogram(d, count, l.Sum.Seconds(), buckets, p.labels...)
}

func (p page) namespace(o *jms.Overview) {
	p.gauge(started, float64(o.Started)/1000)
	p.with("queue").gauge(entities, float64(o.Queues))
	p.with("topic").gauge(entities, float64(o.Topics))
	p.with("subscription").gauge(entities, float64(o.Subscriptions))
	for protocol, count := range o.Protocols {
		p.with(protocol).gauge(connected, float64(count))
	}
	p.gauge(waiting, float64(o.WaitingProducers))
	p.gauge(diskUsed, float64(o.Disk.Used))
	p.gauge(diskLimit, float64(o.Disk.Limit))
	p.gauge(diskCapacity, float64(o.Disk.Capacity))
	p.histogram(commits, &o.Disk.Commits)
	p.figures(namespaceFigures, &o.Figures)
	p.with("temporary", "", "").figures(entityFigures, &o.Temporary)
}

func (p page) entity(r *jms.Reading, now jms.Time) {
	a, kind := r.Address, "queue"
	if a.Subscription != "" {
		kind = "subscription"
	} else if a.Kind == jms.Topic {
		p = p.with("topic", label(a.Name), "")
		p.with("scheduled").gauge(entityFigures.messages, float64(r.Depth.Scheduled+r.Depth.Ready))
		p.gauge(entityFigures.bytes, float64(r.Depth.Bytes))
		p.counter(published, r.Counters.Enqueued)
		p.counter(copies, r.Counters.Delivered)
		return
	}
	p = p.with(kind, label(a.Name), label(a.Subscription))
	p.figures(entityFigures, &r.Figures)
	p.gauge(oldest, now.Sub(jms.Earlier(r.Oldest, now)).Seconds())
}

// label quotes a name that is not UTF-8, as one with a client id in it can be.
func label(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

func (p page) figures(d *figures, f *jms.Figures) {
	p.with("ready").gauge(d.messages, float64(f.Depth.Ready))
	p.with("locked").gauge(d.messages, float64(f.Depth.Locked))
	p.with("deferred").gauge(d.messages, float64(f.Depth.Deferred))
	p.with("scheduled").gauge(d.messages, float64(f.Depth.Scheduled))
	p.with("dead_letter").gauge(d.messages, float64(f.Depth.DeadLetters))
	p.gauge(d.bytes, float64(f.Depth.Bytes))
	p.gauge(d.consumers, float64(f.Consumers))
	p.counter(d.enqueued, f.Counters.Enqueued)
	p.counter(d.delivered, f.Counters.Delivered)
	p.counter(d.completed, f.Counters.Completed)
	p.counter(d.redelivered, f.Counters.Redelivered)
	p.counter(d.deadLettered, f.Counters.DeadLettered)
	p.counter(d.expired, f.Counters.Expired)
}
