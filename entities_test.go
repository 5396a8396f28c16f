package jetbus_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
)

func TestDeclaredEntitiesKeepTheirSettingsOnceTheyAreNoLongerListed(t *testing.T) {
	cfg := testConfig(t)
	cfg.NoAutoCreate = true
	cfg.Queues = map[string]jetbus.Settings{"orders": {MaxDeliveries: 1}}
	cfg.Topics = map[string]jetbus.Topic{"prices": {Subscriptions: map[string]jetbus.Subscription{"audit": {Settings: jetbus.Settings{MaxDeliveries: 1}}}}}
	check(t, start(t, cfg).Close())

	cfg.Queues, cfg.Topics = nil, nil
	s := session(t, start(t, cfg))
	for to, from := range map[string]string{"orders": "orders", "prices": "prices/Subscriptions/audit"} {
		send(t, s, to, to)
		fail(t, must(s.NewReceiver(t.Context(), from, nil)))
		expect(t, s, from+"/$DeadLetterQueue", to)
	}
}

func TestAPatternIsDeclaredForItsSubscriptionsAlone(t *testing.T) {
	cfg := testConfig(t)
	cfg.NoAutoCreate = true
	cfg.Topics = map[string]jetbus.Topic{"prices.eu": {}, "prices.*": {Subscriptions: map[string]jetbus.Subscription{"audit": {}}}}
	for range 2 {
		b := start(t, cfg)
		send(t, session(t, b), "prices.eu", "a")
		if m := expectAll(t, session(t, b), "prices.*::audit", "a"); *m.Properties.To != "prices.eu" {
			t.Errorf("it was sent to %q", *m.Properties.To)
		}
		check(t, b.Close())
	}

	cfg.Topics["prices.*"] = jetbus.Topic{Settings: jetbus.Settings{MaxDeliveries: 1}}
	if _, err := jetbus.Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), `"prices.*": a name with a wildcard`) {
		t.Errorf("got %v", err)
	}
}

func TestAnEntitysSettingsOverrideItsTopicsAndTheBrokers(t *testing.T) {
	cfg := testConfig(t)
	cfg.MaxDeliveries, cfg.ForwardDeadLettersTo = 1, "queue://everything"
	cfg.Queues = map[string]jetbus.Settings{"own": {ForwardDeadLettersTo: jetbus.OwnDeadLetterQueue}}
	cfg.Topics = map[string]jetbus.Topic{"t": {
		Settings: jetbus.Settings{ForwardDeadLettersTo: "of-topic"},
		Subscriptions: map[string]jetbus.Subscription{
			"inherits":  {},
			"overrides": {Settings: jetbus.Settings{ForwardDeadLettersTo: "of-subscription"}},
		},
	}}
	s := session(t, start(t, cfg))
	for _, address := range []string{"unlisted", "own", "t"} {
		send(t, s, address, address)
	}
	for _, test := range []struct{ from, to, text string }{
		{"unlisted", "everything", "unlisted"},
		{"own", "own/$DeadLetterQueue", "own"},
		{"t::inherits", "of-topic", "t"},
		{"t::overrides", "of-subscription", "t"},
	} {
		fail(t, must(s.NewReceiver(t.Context(), test.from, nil)))
		expect(t, s, test.to, test.text)
	}
}

func TestAStartReplacesAnEntitysSettingsAndKeepsItsMessages(t *testing.T) {
	const delay = 100 * time.Millisecond
	cfg := testConfig(t)
	cfg.Queues = map[string]jetbus.Settings{"q": {MaxDeliveries: 1}}
	first := start(t, cfg)
	send(t, session(t, first), "q", "kept")
	check(t, first.Close())

	cfg.Queues = map[string]jetbus.Settings{"q": {RedeliveryDelay: delay}}
	receiver := must(session(t, start(t, cfg)).NewReceiver(t.Context(), "q", nil))
	began := time.Now().Truncate(time.Millisecond) // as the broker counts
	fail(t, receiver)
	if m, took := receive(t, receiver), time.Since(began); string(m.GetData()) != "kept" || took < delay {
		t.Errorf("%q came back after %v, want %v", m.GetData(), took, delay)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(t *testing.T, s *amqp.Session, address, text string) {
	t.Helper()
	check(t, must(s.NewSender(t.Context(), address, nil)).Send(t.Context(), amqp.NewMessage([]byte(text)), nil))
}

// fail takes a message, and gives it back as a failed delivery.
func fail(t *testing.T, r *amqp.Receiver) {
	t.Helper()
	check(t, r.ModifyMessage(t.Context(), receive(t, r), &amqp.ModifyMessageOptions{DeliveryFailed: true}))
}

func receive(t testing.TB, r *amqp.Receiver) *amqp.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	m, err := r.Receive(ctx, nil)
	if err != nil {
		t.Fatalf("no message came from %s: %v", r.Address(), err)
	}
	return m
}

func expect(t *testing.T, s *amqp.Session, address, text string) {
	t.Helper()
	if got := receive(t, must(s.NewReceiver(t.Context(), address, nil))).GetData(); string(got) != text {
		t.Errorf("%s has %q, want %q", address, got, text)
	}
}
