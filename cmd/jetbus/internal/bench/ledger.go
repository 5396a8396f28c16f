package bench

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"jetbus/cmd/jetbus/internal/exit"
)

const (
	// maxBehind is how late the last message may be sent in a run that counts as having kept its rate.
	maxBehind = 100 * time.Millisecond
	// unsentSteps bounds the work of timing the unsent messages, of which there may be trillions.
	unsentSteps = 10_000
)

var (
	errForeign = exit.Errorf(exit.Conflict, "a message came that no bench run wrote, and was left with the broker: use an address that nothing else does")
	errGaps    = errors.New("over a million messages are missing, which is too many to keep track of")
	// errEnough ends a consumer, and not the run.
	errEnough = errors.New("enough messages")
)

// Result is what a run measured.
type Result struct {
	// Sent is as the messages were handed to their connections, so its latency is a part of the other two.
	Sent      Stage `json:"sent"`
	Confirmed Stage `json:"confirmed"`
	// Received has each message of this run once, or without producers those of any run.
	Received Stage `json:"received"`

	// Lost is counted only by a run that has waited out its timeout for them.
	Lost     int64 `json:"lost"`
	Repeated int64 `json:"repeated"`
	Damaged  int64 `json:"damaged"`
	// Leftovers were written by another run.
	Leftovers int64 `json:"leftovers"`

	// FellBehind says that the offered rate was not reached, and Unsent how many messages were due and never sent.
	// Each of those is in the latencies, with the time that it had waited.
	FellBehind bool  `json:"fellBehind"`
	Unsent     int64 `json:"unsent"`
}

// ledger hands out the messages of a run, and counts what becomes of them. It does no I/O, and its times are since the start.
type ledger struct {
	Options
	run uint32

	mu                           sync.Mutex
	claimed                      int64
	sent, confirmed, received    meter
	seen                         seen
	repeated, damaged, leftovers int64
	behind                       time.Duration // of the latest message
	unsent                       int64
}

func newLedger(o Options) *ledger {
	return &ledger{Options: o, run: rand.Uint32(), sent: newMeter(o.Warmup), confirmed: newMeter(o.Warmup), received: newMeter(o.Warmup)}
}

// over reports whether a time is past the run's duration.
func (o *Options) over(t time.Duration) bool { return o.Duration > 0 && t > o.Warmup+o.Duration }

// due is when a message is to be sent at the fixed rate.
func (o *Options) due(number int64) time.Duration {
	n := number + 1
	return time.Duration(n/o.Rate)*time.Second + time.Duration(n%o.Rate)*time.Second/time.Duration(o.Rate)
}

// offered is how many messages fall due within the duration at the fixed rate.
func (o *Options) offered() int64 {
	end := o.Warmup + o.Duration
	n := int64(end/time.Second)*o.Rate + int64(end%time.Second)*o.Rate/int64(time.Second)
	return min(n, cmp.Or(o.Count, n))
}

// claim returns the next message, if there is to be one. At a fixed rate, nothing that the broker does moves the time it is due.
func (l *ledger) claim(now time.Duration) (s stamp, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s = stamp{run: l.run, number: l.claimed, due: now}
	if l.Rate > 0 {
		s.due = l.due(s.number)
	}
	if l.unsent > 0 || l.over(s.due) || l.Count > 0 && s.number == l.Count {
		return s, false
	}
	if l.over(now) && now-s.due > maxBehind {
		l.giveUp(now)
		return s, false
	}
	l.claimed++
	return s, true
}

// giveUp times the messages that are due and will not be sent, or a stall at the end would count for none of them.
func (l *ledger) giveUp(now time.Duration) {
	end := l.offered()
	l.unsent = end - l.claimed
	for n, step := l.claimed, l.unsent/unsentSteps+1; n < end; n += step {
		due, messages := l.due(n), min(step, end-n)
		l.sent.waited(now, due, messages)
		l.confirmed.waited(now, due, messages)
		if l.Consumers > 0 {
			l.received.waited(now, due, messages)
		}
	}
}

func (l *ledger) send(now time.Duration, s stamp) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent.record(now, s.due, l.Size)
	l.behind = now - s.due
}

func (l *ledger) confirm(now, due time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.confirmed.record(now, due, l.Size)
}

// receive returns nil if the message is to be accepted.
func (l *ledger) receive(now time.Duration, body []byte) error {
	if !marked(body) {
		return errForeign
	}
	s, intact := readStamp(body)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.Producers == 0 && l.Count > 0 && l.received.all+l.damaged == l.Count:
		return errEnough
	case !intact:
		l.damaged++
	case l.Producers == 0:
		l.received.count(now, len(body))
	case s.run != l.run || s.number < 0 || s.number >= l.claimed:
		l.leftovers++
	case l.seen.add(s.number):
		l.received.record(now, s.due, len(body))
	case l.seen.full():
		return errGaps
	default:
		l.repeated++
	}
	return nil
}

// Progress is how far a run has come.
type Progress struct {
	Elapsed                   time.Duration
	Sent, Confirmed, Received int64
	damaged, leftovers        int64
}

// missing counts the confirmed messages that have yet to come. One that was damaged has come.
func (p Progress) missing() int64 { return max(0, p.Confirmed-p.Received-p.damaged) }

func (l *ledger) progress(now time.Duration) Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Progress{max(0, now), l.sent.all, l.confirmed.all, l.received.all, l.damaged, l.leftovers}
}

func (l *ledger) result() Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Result{
		Sent: l.sent.stage(), Confirmed: l.confirmed.stage(), Received: l.received.stage(),
		Repeated: l.repeated, Damaged: l.damaged, Leftovers: l.leftovers,
		FellBehind: l.Rate > 0 && (l.unsent > 0 || l.behind > maxBehind), Unsent: l.unsent,
	}
}
