// Package jms holds the names that the semantics and the bridges share:
// addresses, outcomes, settings and errors. It knows no wire protocol.
package jms

import "time"

// Time is an instant in milliseconds since the Unix epoch, which is how AMQP,
// JMS and STOMP all count. As a deadline, zero means never.
type Time int64

// EndOfTime is the last millisecond of the year 9999, which the Service Bus SDKs
// take for never. Sums of it cannot overflow.
const EndOfTime = 253402300799999

// TimeOf converts a reading of the clock.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the instant d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// Due reports whether the deadline t has come by now.
func (t Time) Due(now Time) bool { return t != 0 && t <= now }

// Earlier returns the first of two deadlines.
func Earlier(a, b Time) Time {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}
