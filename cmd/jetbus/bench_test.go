package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"jetbus"
	"jetbus/cmd/jetbus/internal/bench"
	"jetbus/cmd/jetbus/internal/exit"
)

func (s shell) bench(line string) (r bench.Result) {
	s.Helper()
	s.equal(json.Unmarshal([]byte(s.run("", strings.Fields("bench --json "+line)...)), &r), nil)
	return r
}

func TestBench(t *testing.T) {
	t.Parallel()
	configure := func(cfg *jetbus.Config) {
		cfg.MaxMessageSize = 1 << 20
		cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: map[string]jetbus.Subscription{"s": {}}}}
	}
	overEachProtocol(t, configure, func(s shell) {
		s.Parallel()
		r := s.bench("--count=500 --producers=2 --consumers=3 --unconfirmed=50 --prefetch=10")
		s.equal([]int64{r.Confirmed.Messages, r.Received.Messages}, []int64{500, 500})
		s.equal(s.bench("t --from=t::s --count=3 --size=300KiB --rate=1000").Received.Messages, int64(3))

		s.equal(s.bench("--count=30 --consumers=0").Confirmed.Messages, int64(30))
		s.equal(s.bench("--count=20 --producers=0 --consumers=2").Received.Messages, int64(20))
		s.equal(s.bench("--count=1").Leftovers, int64(10))
		s.equal(s.bench("--count=1").Leftovers, int64(0))

		s.run("", "send", "orders", "real")
		s.fails("no bench run wrote", "", "bench", "orders", "--producers=0")
		s.equal(s.takeJSON("orders")["deliveryCount"], 1.0)

		s.fails(`cannot send to "big"`, "", "bench", "big", "--size=2MiB", "--consumers=0", "--count=1")
	})
}

func TestBenchSaysThatTheBrokerHasGone(t *testing.T) {
	t.Parallel()
	overEachProtocol(t, nil, func(s shell) {
		s.Parallel()
		go func() {
			s.bench("--producers=0 --count=1")
			s.broker.Close()
		}()
		s.fails(`cannot send to "jetbus-bench"`, "", "bench", "--consumers=0", "--rate=1000", "--duration=1h")
	})
}

func TestBenchRefusesALoadThatMakesNoSense(t *testing.T) {
	for flags, want := range map[string]string{
		"--size=31":                   "--size must be from 32B to 100MiB",
		"--count=0":                   "above zero",
		"--producers=0 --consumers=0": "cannot both be 0",
		"--producers=0 --rate=1":      "needs a producer",
		"--topic --consumers=2":       "--from",
		"--size=10MiB":                "lower --prefetch",
	} {
		ends(t, exit.Usage, want, nil, strings.Fields("bench --url=amqp://127.0.0.1:0 "+flags)...)
	}
}

func TestBenchReport(t *testing.T) {
	stage := bench.Stage{Messages: 900, PerSecond: 90, MiBPerSecond: 0.09, Latency: &bench.Latency{P50: 0.5, P90: 1, P99: 20, P999: 300, Max: 4000}}
	var r report
	(&benchCommand{Producers: 1, Rate: 100}).describe(&r, bench.Result{Sent: stage, Confirmed: stage, FellBehind: true, Unsent: 100})
	shell{T: t}.equal(string(r.text), `           MESSAGES  PER SECOND  MiB/s  p50 ms  p90 ms  p99 ms  p99.9 ms   MAX ms
sent            900          90    0.1    0.50    1.00   20.00    300.00  4000.00
confirmed       900          90    0.1    0.50    1.00   20.00    300.00  4000.00

! The offered 100 messages/s were NOT reached, so the latencies include a growing wait to be sent.
! Time ran out with 100 messages due and unsent. The latencies have their wait until then.
Not received: 900 messages. To drain a queue, run with --producers 0.
`)
}

func TestBenchReportSaysWhatBecameOfTheMessages(t *testing.T) {
	one := bench.Stage{Messages: 1}
	for want, result := range map[string]bench.Result{
		"No message was sent.":       {},
		"another consumer took them": {Sent: one, Confirmed: one, Lost: 1},
	} {
		var r report
		if (&benchCommand{Producers: 1, Consumers: 1}).describe(&r, result); !strings.Contains(string(r.text), want) {
			t.Errorf("%q is not in %q", want, r.text)
		}
	}
}

func TestBenchProgressHasTheRatesOfTheLatestSecond(t *testing.T) {
	var out strings.Builder
	show := benchProgress(&progressLine{out: &out})
	show(bench.Progress{Elapsed: time.Second / 2, Confirmed: 1})
	show(bench.Progress{Elapsed: 2 * time.Second, Confirmed: 30, Received: 20})
	shell{T: t}.equal(out.String(), "\r\r2s: 30 confirmed (15/s), 20 received (10/s)")
}
