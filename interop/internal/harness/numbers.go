package harness

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Rounded writes three significant digits, which is more than two runs agree on.
func Rounded(value float64) string {
	if value < 999.5 || math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Sprintf("%.3g", value)
	}
	step := math.Pow(10, math.Floor(math.Log10(value))-2)
	digits := strconv.Itoa(int(math.Round(value/step) * step))
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Median takes at least one value.
func Median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
