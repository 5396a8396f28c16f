package jetbus_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/bridge/web/api"
)

// BenchmarkAdminStall passes one message at a time through a queue, and times each from its
// send to its receipt, while an operator's job is done over and over on a large namespace.
func BenchmarkAdminStall(b *testing.B) {
	entities, depth, period := scaled(10_000), scaled(1_000_000), time.Duration(scaled(int(5*time.Second)))
	cfg := testConfig(b)
	cfg.Queues = map[string]jetbus.Settings{"deep": {}, "busy": {}}
	for i := len(cfg.Queues); i < entities; i++ {
		cfg.Queues[fmt.Sprint("idle-", i)] = jetbus.Settings{}
	}
	broker := start(b, cfg)
	fill(b, session(b, broker), "deep", depth)

	site := operator("http://" + broker.HTTPAddr())
	peekAt := func(from int) func() error { return func() error { return site.peek("deep", from, 50) } }
	for _, job := range []struct {
		name string
		do   func() error
	}{
		{"idle", func() error { <-time.After(period); return nil }},
		{"list", func() error { return site.list(entities) }},
		{"export", func() error { return site.expect(api.Prefix+"/definitions", `"idle-`, entities-2) }},
		{"metrics", func() error { return site.expect("/metrics", `jetbus_entity_consumers{entity="deep"`, 1) }},
		{"peek-head", peekAt(1)},
		{"peek-middle", peekAt(depth / 2)},
		{"peek-end", peekAt(depth - 49)},
		{"peek-no-match", func() error { return site.searchInVain("deep", "colour = 'green'") }},
	} {
		b.Run(job.name, func(b *testing.B) {
			s := session(b, broker)
			sender, receiver := must(s.NewSender(b.Context(), "busy", nil)), must(s.NewReceiver(b.Context(), "busy", &amqp.ReceiverOptions{Credit: 100}))
			defer s.Close(b.Context())
			jobs, done, began := 0, make(chan error, 1), time.Now()
			go func() {
				var err error
				for ; err == nil && time.Since(began) < period; jobs++ {
					err = job.do()
				}
				done <- err
			}()
			var times []time.Duration
			for m := amqp.NewMessage(make([]byte, 1<<10)); len(done) == 0 || times == nil; {
				sent := time.Now()
				check(b, sender.Send(b.Context(), m, nil))
				got := receive(b, receiver)
				times = append(times, time.Since(sent))
				check(b, receiver.AcceptMessage(b.Context(), got))
			}
			took := time.Since(began)
			check(b, <-done)
			slices.Sort(times)
			report(b, map[string]float64{
				"msgs/s":   float64(len(times)) / took.Seconds(),
				"p99-µs":   micros(times[len(times)*99/100]),
				"worst-µs": micros(times[len(times)-1]),
				"ms/job":   micros(took) / 1000 / float64(jobs),
			})
		})
	}
}

// fill stores count red messages of 256 bytes.
func fill(b *testing.B, s *amqp.Session, address string, count int) {
	sender := must(s.NewSender(b.Context(), address, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeMixed.Ptr()}))
	m := amqp.NewMessage(make([]byte, 256))
	m.ApplicationProperties = map[string]any{"colour": "red"}
	for left := count; left > 0; left-- {
		check(b, sender.Send(b.Context(), m, &amqp.SendOptions{Settled: left > 1}))
	}
}

// operator is the URL of a broker's HTTP port.
type operator string

func (o operator) get(path string) ([]byte, error) {
	response, err := http.Get(string(o) + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return body, err
}

// expect counts a text in a page. That is cheaper than to decode it, and the client shares the broker's cores.
func (o operator) expect(path, text string, want int) error {
	body, err := o.get(path)
	if got := strings.Count(string(body), text); err == nil && got != want {
		err = fmt.Errorf("%s has %s %d times, want %d", path, text, got, want)
	}
	return err
}

func (o operator) list(queues int) (err error) {
	const top = 1000
	for skip := 0; skip < queues && err == nil; skip += top {
		err = o.expect(fmt.Sprintf("%s/queues?skip=%d&top=%d", api.Prefix, skip, top), `"kind"`, min(top, queues-skip))
	}
	return err
}

func (o operator) peek(queue string, from, count int) error {
	return o.expect(fmt.Sprintf("%s/queues/%s/messages?from=%d&count=%d", api.Prefix, queue, from, count), `"sequence"`, count)
}

// searchInVain looks through a whole queue.
func (o operator) searchInVain(queue, selector string) error {
	for from := uint64(1); from != 0; {
		var page api.Messages
		body, err := o.get(fmt.Sprintf("%s/queues/%s/messages?from=%d&selector=%s", api.Prefix, queue, from, url.QueryEscape(selector)))
		if err == nil {
			err = json.Unmarshal(body, &page)
		}
		if err != nil {
			return err
		}
		if from = page.Next; len(page.Items) > 0 {
			return fmt.Errorf("%s matches the message %d", selector, page.Items[0].Sequence)
		}
	}
	return nil
}
