package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"jetbus/cmd/jetbus/internal/client"
)

// fakeBroker is one queue, with faults. It takes no time, unless a fault does.
type fakeBroker struct {
	queue chan []byte
	// deliver turns the nth body, from 0, into those that come out.
	deliver func(n int64, body []byte) [][]byte
	// confirm may delay or refuse the nth confirmation.
	confirm        func(ctx context.Context, n int64) error
	finish         func(ctx context.Context) error
	attach         func()
	sent, accepted atomic.Int64
	confirmed      atomic.Int64
}

type fakeConn struct {
	client.Conn
	*fakeBroker
}

func (c fakeConn) Close() error { return nil }

func (c fakeConn) Producer(context.Context, client.Destination, int) (client.Producer, error) {
	return c.fakeBroker, nil
}

func (c fakeConn) Consumer(context.Context, client.Destination, int, int) (client.Consumer, error) {
	if c.attach != nil {
		c.attach()
	}
	return c.fakeBroker, nil
}

func (f *fakeBroker) Send(_ context.Context, body []byte) error {
	bodies := [][]byte{bytes.Clone(body)}
	if f.deliver != nil {
		bodies = f.deliver(f.sent.Add(1)-1, bodies[0])
	}
	for _, body := range bodies {
		f.queue <- body
	}
	return nil
}

func (f *fakeBroker) Confirm(ctx context.Context) error {
	if f.confirm == nil {
		return nil
	}
	return f.confirm(ctx, f.confirmed.Add(1)-1)
}

func (f *fakeBroker) Receive(ctx context.Context) ([]byte, error) {
	select {
	case body := <-f.queue:
		return body, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *fakeBroker) Accept(context.Context) error { f.accepted.Add(1); return nil }

func (f *fakeBroker) Finish(ctx context.Context) error {
	if f.finish == nil {
		return nil
	}
	return f.finish(ctx)
}

// run offers 100 messages a second for 10 s, one at a time, on a fake clock. Ctrl-C comes at interrupt.
func (f *fakeBroker) run(t *testing.T, interrupt time.Duration, change func(*Options)) (r Result, err error) {
	o := Options{
		To: client.Destination{Name: "q"}, From: client.Destination{Name: "q"}, Producers: 1, Consumers: 1, Size: 64, Unconfirmed: 1,
		Rate: 100, Duration: 10 * time.Second, Timeout: 3 * time.Second, Progress: func(Progress) {},
	}
	if change != nil {
		change(&o)
	}
	synctest.Test(t, func(t *testing.T) {
		f.queue = make(chan []byte, 2000)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		defer time.AfterFunc(headStart+interrupt, cancel).Stop()
		b, _ := Open(ctx, func(context.Context) (client.Conn, error) { return fakeConn{fakeBroker: f}, nil }, o)
		b.newAlarm = timerAlarm
		r, err = b.Run(ctx)
	})
	return r, err
}

const never = time.Hour

// stall delays the confirmations from first to last.
func stall(first, last int64, each time.Duration) func(context.Context, int64) error {
	return func(ctx context.Context, n int64) error {
		if n >= first && n <= last {
			timerAlarm(ctx)(each)
		}
		return ctx.Err()
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/50 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("it ended with %q, want %q", err, want)
	}
}

// Only one message is under way during the stall, but 200 fall due.
func TestAStallCountsForEveryMessageThatFellDue(t *testing.T) {
	r, err := (&fakeBroker{confirm: stall(500, 500, 2*time.Second)}).run(t, never, nil)
	if err != nil || r.FellBehind || r.Received.Messages != 1000 {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, s := range []Stage{r.Sent, r.Confirmed, r.Received} {
		near(t, "the rate", s.PerSecond, 100)
		near(t, "p50", s.Latency.P50, 0)
		near(t, "p90", s.Latency.P90, 1000)
		near(t, "p99", s.Latency.P99, 1900)
		near(t, "the maximum", s.Latency.Max, 2000)
	}
}

func TestTheWarmupIsCheckedAndNotMeasured(t *testing.T) {
	r, err := (&fakeBroker{confirm: stall(0, 0, time.Second)}).run(t, never, func(o *Options) { o.Warmup = 2 * time.Second })
	if err != nil || r.Received.Messages != 1200 || r.Received.Latency.Max != 0 {
		t.Errorf("%+v, %v", r, err)
	}
	near(t, "the rate", r.Received.PerSecond, 100)
}

func TestAStallThatOutlastsTheWarmupCountsOnlyForWhatFellDueAfterIt(t *testing.T) {
	r, _ := (&fakeBroker{confirm: stall(0, 0, 3*time.Second)}).run(t, never, func(o *Options) { o.Warmup, o.Timeout = 2*time.Second, never })
	near(t, "the maximum", r.Confirmed.Latency.Max, 1000)
}

// The stall is from 8 s to 10.5 s, so 200 messages are never sent.
func TestAStallAtTheEndCountsForTheMessagesThatWereNeverSent(t *testing.T) {
	r, err := (&fakeBroker{confirm: stall(799, 799, 2500*time.Millisecond)}).run(t, never, nil)
	if err != nil || r.Unsent != 200 || r.Received.Messages != 800 {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, s := range []Stage{r.Sent, r.Confirmed, r.Received} {
		near(t, "p90", s.Latency.P90, 1500)
		near(t, "p99", s.Latency.P99, 2400)
	}
}

func TestTrillionsOfUnsentMessagesAreTimedOnce(t *testing.T) {
	const month = 30 * 24 * time.Hour
	l := newLedger(Options{Rate: 10_000_000, Duration: month})
	l.claim(month + 1)
	l.claim(month + 2)
	if want := int64(25_920e9); l.result().Unsent != want || l.confirmed.micros.TotalCount() != want {
		t.Errorf("%+v, with %d timed", l.result(), l.confirmed.micros.TotalCount())
	}
}

func TestADrainIsTimedFromWhenItAsksForMessages(t *testing.T) {
	f := &fakeBroker{}
	f.attach = func() {
		for range 100 {
			body := newBody(MinSize)
			stamp{}.write(body)
			f.queue <- body
		}
		timerAlarm(context.Background())(time.Second)
	}
	r, _ := f.run(t, never, func(o *Options) { o.Producers, o.Rate, o.Duration = 0, 0, 0 })
	near(t, "the rate", r.Received.PerSecond, 100)
}

func TestARateThatIsNotReachedIsSaid(t *testing.T) {
	slow := stall(0, math.MaxInt64, 20*time.Millisecond)
	r, err := (&fakeBroker{confirm: slow}).run(t, never, nil)
	if err != nil || !r.FellBehind || r.Sent.Messages+r.Unsent != 1000 {
		t.Errorf("%+v, %v", r, err)
	}
	near(t, "the rate", r.Confirmed.PerSecond, 50)

	r, err = (&fakeBroker{confirm: slow}).run(t, never, func(o *Options) { o.Count, o.Duration = 100, 0 })
	if err != nil || !r.FellBehind || r.Received.Messages != 100 {
		t.Errorf("with a count: %+v, %v", r, err)
	}
}

func TestFaultsAreCounted(t *testing.T) {
	other := newBody(MinSize)
	stamp{number: math.MaxInt64}.write(other)
	f := &fakeBroker{deliver: func(n int64, body []byte) [][]byte {
		switch n {
		case 0, 500, 999:
			return nil
		case 1, 2, 3, 4:
			return [][]byte{body, body}
		case 5:
			body[len(body)-1]++
		case 6:
			body = body[:len(mark)]
		case 7:
			return [][]byte{other, body}
		}
		return [][]byte{body}
	}}
	r, err := f.run(t, never, func(o *Options) { o.Producers, o.Consumers = 3, 2 })
	says(t, err, "3 lost, 4 repeated, 2 damaged")
	if r.Leftovers != 1 || r.Received.Messages != 995 {
		t.Errorf("%+v", r)
	}
}

func TestAForeignMessageIsNotAccepted(t *testing.T) {
	f := &fakeBroker{deliver: func(n int64, body []byte) [][]byte {
		if n == 5 {
			body = []byte("an order")
		}
		return [][]byte{body}
	}}
	if _, err := f.run(t, never, nil); !errors.Is(err, errForeign) || f.accepted.Load() != 5 {
		t.Errorf("it accepted %d and ended with %v", f.accepted.Load(), err)
	}
}

func TestADrainEndsInSilenceAndFailsIfItWantedMore(t *testing.T) {
	for count, want := range []string{"<nil>", "only 0 of 1 messages came"} {
		_, err := new(fakeBroker).run(t, never, func(o *Options) { o.Producers, o.Rate, o.Duration, o.Count = 0, 0, 0, int64(count) })
		says(t, err, want)
	}
}

func TestABrokerThatFailsIsNamed(t *testing.T) {
	for want, f := range map[string]*fakeBroker{
		"has confirmed nothing for 3s":           {confirm: stall(5, 5, never)},
		`nothing has come from "q" for 3s`:       {deliver: func(int64, []byte) [][]byte { return nil }},
		`cannot send to "q": full`:               {confirm: func(context.Context, int64) error { return errors.New("full") }},
		`"q": the broker has not answered for 3`: {finish: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }},
	} {
		_, err := f.run(t, never, nil)
		says(t, err, want)
	}
}

func TestAnInterruptWaitsOnlyBrieflyForWhatWasSent(t *testing.T) {
	for delay, confirmed := range map[time.Duration]int64{time.Second: 100, never: 99} {
		f := &fakeBroker{confirm: stall(99, 99, delay)}
		r, err := f.run(t, 1500*time.Millisecond, func(o *Options) { o.Timeout = never })
		if !errors.Is(err, context.Canceled) || r.Sent.Messages != 100 || r.Confirmed.Messages != confirmed || r.Lost != 0 {
			t.Errorf("%+v, %v", r, err)
		}
	}
}

func TestSeenIsASetThatStoresOnlyGaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 5 * 64
		var s seen
		model := map[int64]bool{}
		numbers := rapid.SliceOf(rapid.Int64Range(0, size-1)).Draw(t, "numbers")
		for n := range int64(size) {
			numbers = append(numbers, n, n/2)
		}
		for _, n := range numbers {
			if s.add(n) == model[n] {
				t.Fatalf("%d was seen before: %v", n, model[n])
			}
			model[n] = true
		}
		if len(s.gaps) > 0 {
			t.Fatalf("it still stores %v", s.gaps)
		}
	})
}

func TestThePreciseAlarmRingsAndEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sleep := preciseAlarm(ctx)
	sleep(time.Nanosecond)
	go cancel()
	sleep(never)
	sleep(never)
}
