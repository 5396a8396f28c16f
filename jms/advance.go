package jms

import "time"

// MaxAdvance limits how far a broker in development mode is advanced at once.
const MaxAdvance = 10 * 365 * 24 * time.Hour

// Advance moves an instant back, to where it would be from now had so much time passed. Zero stays never.
func (t *Time) Advance(by time.Duration) {
	if *t != 0 {
		*t = max(t.Add(-by), 1)
	}
}
