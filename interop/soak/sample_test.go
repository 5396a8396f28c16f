//go:build interop

package soak

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"jetbus/interop/internal/server"
)

const mib = 1 << 20

// The figures of a sample.
const (
	heap = iota
	// objects shows a small leak that JetStream's buffers of several MiB would hide.
	objects
	resident
	goroutines
	descriptors
	disk
	figures
)

// gauges names each figure, and says how much it may grow and still count as flat.
var gauges = [figures]struct {
	name  string
	noise float64
}{
	heap:        {"live heap MiB", 8}, // JetStream may have one more block in memory
	objects:     {"1,000 objects", 3},
	resident:    {"resident MiB", 12},
	goroutines:  {"goroutines", 50}, // a sample may find all visitors, or none
	descriptors: {"descriptors", 25},
	disk:        {"disk MiB", 8},
}

type sample struct {
	at time.Duration // since the load began
	of [figures]float64
	// enqueued and cpu, in seconds, count from the broker's start.
	enqueued, cpu float64
}

func (s sample) String() string {
	return fmt.Sprintf("%.0f goroutines, %.0f descriptors", s.of[goroutines], s.of[descriptors])
}

func (b *broker) sample(t *testing.T) sample {
	t.Helper()
	liveBytes, liveObjects := b.liveHeap(t)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(b.get(t, "/metrics")))
	if err != nil {
		t.Fatal(err)
	}
	sum := func(name string) (total float64) {
		if families[name] == nil {
			t.Fatalf("there is no metric %s", name)
		}
		for _, series := range families[name].GetMetric() {
			total += series.GetGauge().GetValue() + series.GetCounter().GetValue()
		}
		return total
	}
	stored, err := server.DiskUsage(b.data)
	if err != nil {
		t.Fatal(err)
	}
	return sample{
		of: [figures]float64{
			heap:        liveBytes / mib,
			objects:     liveObjects / 1000,
			resident:    sum("process_resident_memory_bytes") / mib,
			goroutines:  sum("go_goroutines"),
			descriptors: sum("process_open_fds"),
			disk:        float64(stored) / mib,
		},
		enqueued: sum("jetbus_namespace_enqueued_total"),
		cpu:      sum("process_cpu_seconds_total"),
	}
}

var heapTotals = regexp.MustCompile(`(?s)\n# HeapAlloc = (\d+)\n.*\n# HeapObjects = (\d+)\n`)

// liveHeap reads the totals that end a heap profile, which are taken right after its collection.
func (b *broker) liveHeap(t *testing.T) (size, count float64) {
	t.Helper()
	b.get(t, "/debug/pprof/heap?gc=1") // what a pool holds outlives one collection
	totals := heapTotals.ReplaceAll(heapTotals.Find(b.get(t, "/debug/pprof/heap?gc=1&debug=1")), []byte("$1 $2"))
	if _, err := fmt.Sscan(string(totals), &size, &count); err != nil {
		t.Fatalf("the heap profile has no totals: %v", err)
	}
	return size, count
}

func (b *broker) get(t *testing.T, path string) []byte {
	t.Helper()
	response, err := (&http.Client{Timeout: patience}).Get(b.HTTP + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v", path, response.Status, err)
	}
	return page
}

// awaitIdle returns a sample that is low enough, and whose counts have stood still for a second.
func (b *broker) awaitIdle(t *testing.T, low func(sample) bool) sample {
	t.Helper()
	var last sample
	for tick, deadline := time.Tick(time.Second), time.Now().Add(patience); time.Now().Before(deadline); <-tick {
		s := b.sample(t)
		if low(s) && s.of[goroutines] == last.of[goroutines] && s.of[descriptors] == last.of[descriptors] {
			return s
		}
		last = s
	}
	t.Fatalf("the broker does not become idle: %v\n%s", last, b.get(t, "/debug/pprof/goroutine?debug=1"))
	return last
}

func column(samples []sample, figure int) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.of[figure]
	}
	return values
}

// table gives the least and the most of each figure, in about ten periods.
func table(samples []sample) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(w, "until\t")
	for _, g := range gauges {
		fmt.Fprint(w, g.name, "\t")
	}
	fmt.Fprintln(w, "enqueued\tCPU s\t")
	before := samples[0]
	for period := range slices.Chunk(samples, (len(samples)+9)/10) {
		last := period[len(period)-1]
		fmt.Fprint(w, last.at.Round(time.Second), "\t")
		for figure := range figures {
			values := column(period, figure)
			fmt.Fprintf(w, "%.0f-%.0f\t", slices.Min(values), slices.Max(values))
		}
		fmt.Fprintf(w, "%.0f\t%.1f\t\n", last.enqueued-before.enqueued, last.cpu-before.cpu)
		before = last
	}
	w.Flush()
	return text.String()
}
