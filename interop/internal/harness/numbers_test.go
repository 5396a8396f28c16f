package harness

import (
	"math"
	"testing"
)

func TestRounded(t *testing.T) {
	for value, want := range map[float64]string{
		0.04567: "0.0457", 8.649: "8.65", 999.4: "999", 999.7: "1,000", 99960: "100,000", 1234567: "1,230,000", math.Inf(1): "+Inf",
	} {
		if got := Rounded(value); got != want {
			t.Errorf("Rounded(%v) = %s, want %s", value, got, want)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := Median([]float64{9, 1, 2}), Median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}
