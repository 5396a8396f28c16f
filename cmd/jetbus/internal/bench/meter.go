package bench

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// maxLatency is what any longer one counts as.
const maxLatency = 24 * time.Hour

// Stage is how messages passed one point on their way. All but Messages leaves out the warm-up.
type Stage struct {
	Messages     int64    `json:"messages"`
	PerSecond    float64  `json:"perSecond"`
	MiBPerSecond float64  `json:"mibPerSecond"`
	Latency      *Latency `json:"latencyMs,omitempty"`
}

// Latency is in milliseconds since a message was due, to three digits.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// meter measures a [Stage]. Its times are since the start of the run.
type meter struct {
	warmup time.Duration
	all    int64

	// These are since the warm-up.
	messages, bytes int64
	last            time.Duration
	micros          *hdrhistogram.Histogram
}

func newMeter(warmup time.Duration) meter {
	return meter{warmup: warmup, micros: hdrhistogram.New(1, maxLatency.Microseconds(), 3)}
}

// count is for a message whose latency is unknown.
func (m *meter) count(now time.Duration, size int) {
	m.all++
	if now >= m.warmup {
		m.messages, m.bytes, m.last = m.messages+1, m.bytes+int64(size), now
	}
}

func (m *meter) record(now, due time.Duration, size int) {
	m.count(now, size)
	m.waited(now, due, 1)
}

// waited adds the latency of some messages. A wait that began in the warm-up is the warm-up's, however late it ends.
func (m *meter) waited(now, due time.Duration, messages int64) {
	if due >= m.warmup {
		_ = m.micros.RecordValues(min(max(now-due, 0), maxLatency).Microseconds(), messages) // it is in range
	}
}

func (m *meter) stage() Stage {
	s := Stage{Messages: m.all}
	if seconds := (m.last - m.warmup).Seconds(); seconds > 0 {
		s.PerSecond, s.MiBPerSecond = float64(m.messages)/seconds, float64(m.bytes)/(1<<20)/seconds
	}
	if m.micros.TotalCount() > 0 {
		at := func(percentile float64) float64 { return float64(m.micros.ValueAtPercentile(percentile)) / 1000 }
		s.Latency = &Latency{at(50), at(90), at(99), at(99.9), at(100)}
	}
	return s
}
