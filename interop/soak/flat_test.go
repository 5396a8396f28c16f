//go:build interop

package soak

import (
	"math"
	"slices"
	"testing"
)

// judge fails the test for each figure that grows over the samples.
func judge(t *testing.T, samples []sample) {
	for figure, g := range gauges {
		grown := growth(column(samples, figure))
		t.Logf("%s: %+.1f after the warm-up, and %.0f is allowed", g.name, grown, g.noise)
		if grown > g.noise {
			t.Errorf("%s is not flat", g.name)
		}
	}
}

// growth is how far the troughs or the peaks of the last third lie above those of the first.
// Collecting and reclaiming draw a saw-tooth, whose teeth a leak lifts or lengthens.
// The lowest and the highest tenth are left out, so that a moment's stall does not count.
func growth(values []float64) float64 {
	third := len(values) / 3
	first, last := slices.Sorted(slices.Values(values[:third])), slices.Sorted(slices.Values(values[len(values)-third:]))
	trough, peak := third/10, third-1-third/10
	return max(last[trough]-first[trough], last[peak]-first[peak])
}

func TestGrowthTellsALeakFromASawTooth(t *testing.T) {
	const seconds, noise = 1440, 2
	tooth := func(second float64) float64 { return math.Mod(second, 37) }
	for _, c := range []struct {
		name  string
		at    func(second float64) float64
		leaks bool
	}{
		{"a saw-tooth", func(s float64) float64 { return 100 + tooth(s) }, false},
		{"one that falls", func(s float64) float64 { return 100 + tooth(s) - s/100 }, false},
		{"a late spike", func(s float64) float64 { return 100 + max(0, 500-50*math.Abs(s-1400)) }, false},
		{"a slow leak under the teeth", func(s float64) float64 { return 100 + tooth(s) + s/300 }, true},
		{"troughs that rise under a ceiling", func(s float64) float64 { return max(100+tooth(s), 100+s/100) }, true},
		{"teeth that lengthen", func(s float64) float64 { return 100 + tooth(s)*(1+s/seconds/5) }, true},
	} {
		values := make([]float64, seconds)
		for s := range values {
			values[s] = c.at(float64(s))
		}
		if grown := growth(values); grown > noise != c.leaks {
			t.Errorf("%s has grown by %.1f", c.name, grown)
		}
	}
}
