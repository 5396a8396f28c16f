//go:build interop

package soak

import "time"

// A workload connects, and then plays its visit's rounds. A round ends only once the broker
// has confirmed all of it, so the next visit finds nothing of one that was cut.
type workload struct {
	name  string
	every time.Duration
	play  func(*visit)
}

// The paces add up to about a quarter of one core, clients included.
var workloads = []workload{
	{"bulk", 200 * time.Millisecond, bulk},
	{"express", 200 * time.Millisecond, bulk},
	{"large", 3 * time.Second, large},
	{"backlogs", 200 * time.Millisecond, backlogs},
	{"selectors", 500 * time.Millisecond, selectors},
	{"subscriptions", 500 * time.Millisecond, subscriptions},
	{"temporary", 500 * time.Millisecond, temporary},
	{"dead-letters", 500 * time.Millisecond, deadLetters},

	{"transactions", 200 * time.Millisecond, transactions},
	{"wildcards", 200 * time.Millisecond, wildcards},
	{"deserter", 500 * time.Millisecond, deserter},

	{"rules", 500 * time.Millisecond, rules},
	{"sessions", 500 * time.Millisecond, sessions},
	{"schedules", 500 * time.Millisecond, schedules},
	{"duplicates", 200 * time.Millisecond, duplicates},

	{"subjects", 200 * time.Millisecond, subjects},
	{"requests", 500 * time.Millisecond, requests},
	{"streams", 500 * time.Millisecond, streams},

	{"operator", time.Second, operator},
}
