package jetbus_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"github.com/Azure/go-amqp"

	"jetbus"
)

// emulatorFile writes a Config.json with these members of its namespace.
func emulatorFile(t *testing.T, members string) string {
	return writeFile(t, "Config.json", "\ufeff"+`{"UserConfig": {"Namespaces": [{"Name": "sbemulatorns", // the only one`+"\r\n"+members+`}]}}`)
}

func sendMessage(t *testing.T, s *amqp.Session, address string, m *amqp.Message) error {
	sender, err := s.NewSender(t.Context(), address, nil)
	if err != nil {
		return err
	}
	return sender.Send(t.Context(), m, nil)
}

func withProperty(text, name string, value any) *amqp.Message {
	return &amqp.Message{Data: [][]byte{[]byte(text)}, ApplicationProperties: map[string]any{name: value}}
}

// expectAll checks the first messages at an address, and returns the last of them.
func expectAll(t *testing.T, s *amqp.Session, address string, texts ...string) (m *amqp.Message) {
	t.Helper()
	receiver := must(s.NewReceiver(t.Context(), address, &amqp.ReceiverOptions{Credit: 10}))
	for _, text := range texts {
		if m = receive(t, receiver); string(m.GetData()) != text {
			t.Errorf("%s has %q, want %q", address, m.GetData(), text)
		}
	}
	return m
}

func TestAChangedEntitiesFileAppliesAndKeepsTheMessages(t *testing.T) {
	const members = `"Queues": [{"Name": "q", "Properties": {"MaxDeliveryCount": %d}}],
		"Topics": [{"Name": "t", "Subscriptions": [{"Name": "s", "Rules": [
			{"Name": "r", "Properties": {"FilterType": "Sql", "SqlFilter": {"SqlExpression": "color = '%s'"}}}]}]}]`
	cfg := testConfig(t)
	cfg.NoAutoCreate = true
	publish := func(s *amqp.Session, when string) {
		for _, color := range []string{"red", "blue"} {
			check(t, sendMessage(t, s, "t", withProperty(when+" "+color, "color", color)))
		}
	}
	cfg.Entities = emulatorFile(t, fmt.Sprintf(members, 5, "red"))
	first := start(t, cfg)
	send(t, session(t, first), "q", "kept")
	publish(session(t, first), "old")
	check(t, first.Close())

	cfg.Entities = emulatorFile(t, fmt.Sprintf(members, 1, "blue"))
	s := session(t, start(t, cfg))
	publish(s, "new")
	expectAll(t, s, "t/Subscriptions/s", "old red", "new blue")
	fail(t, must(s.NewReceiver(t.Context(), "q", nil)))
	expect(t, s, "q/$DeadLetterQueue", "kept")
}

func TestAMistakeInEitherFileAppliesNothing(t *testing.T) {
	const badRule = `"Topics": [{"Name": "t", "Subscriptions": [{"Name": "s", "Rules": [
		{"Name": "broken", "Properties": {"FilterType": "Sql", "SqlFilter": {"SqlExpression": "a = "}}}]}]}]`
	cfg := testConfig(t)
	cfg.NoAutoCreate = true
	cfg.Queues = map[string]jetbus.Settings{"own": {}}
	// These are found before the store is touched.
	for members, words := range map[string][]string{
		`"Queues": [{"Name": "q", "Properties": {"LockDuration": "soon"}}]`: {"Config.json", `"q"`, "LockDuration"},
		`"Queues": [{"Name": "OWN"}]`:                                       {`queue "own"`, "Config.json lists it too"},
		`"Queues": [`:                                                       {"Config.json"},
	} {
		cfg.Entities = emulatorFile(t, members)
		refused(t, cfg, words...)
	}
	cfg.Entities += ".missing"
	refused(t, cfg, "--entities cannot be read", "Config.json.missing")
	if files := must(os.ReadDir(cfg.Data)); len(files) > 0 {
		t.Errorf("the store has %v", files)
	}

	cfg.Entities = emulatorFile(t, `"Queues": [{"Name": "q"}],`+badRule)
	refused(t, cfg, "Config.json", "t/Subscriptions/s", `rule "broken"`)
	cfg.Entities, cfg.Queues["lost"] = emulatorFile(t, `"Queues": [{"Name": "q"}]`), jetbus.Settings{ForwardTo: "nowhere"}
	refused(t, cfg, "--config", "lost", "nowhere")

	cfg.Entities, cfg.Queues = "", nil
	s := session(t, start(t, cfg))
	for _, name := range []string{"own", "q", "t", "lost"} {
		if err, ok := errors.AsType[*amqp.Error](sendMessage(t, s, name, &amqp.Message{Value: 1})); !ok || err.Condition != amqp.ErrCondNotFound {
			t.Errorf("%s was created: %v", name, err)
		}
	}
}

func TestTheTwoFilesMayForwardToEachOther(t *testing.T) {
	cfg := testConfig(t)
	cfg.Entities = emulatorFile(t, `"Queues": [{"Name": "second", "Properties": {"ForwardTo": "third"}}]`)
	cfg.Queues = map[string]jetbus.Settings{"first": {ForwardTo: "queue://second"}, "third": {MaxDeliveries: 1, ForwardDeadLettersTo: "dead"}}
	cfg.Topics = map[string]jetbus.Topic{"dead": {Subscriptions: map[string]jetbus.Subscription{"s": {}}}}
	s := session(t, start(t, cfg))
	send(t, s, "first", "far")
	fail(t, must(s.NewReceiver(t.Context(), "third", nil)))
	expect(t, s, "dead/Subscriptions/s", "far")
}

func TestDeclaredRulesSelectAndChangeMessagesForPlainClients(t *testing.T) {
	cfg := testConfig(t)
	only := func(r jetbus.Rule) jetbus.Subscription {
		return jetbus.Subscription{Rules: map[string]jetbus.Rule{"r": r}}
	}
	cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: map[string]jetbus.Subscription{
		"sql":         only(jetbus.Rule{SQL: "n > 1"}),
		"correlation": only(jetbus.Rule{Correlation: &jetbus.Correlation{Properties: map[string]any{"n": 3}}}),
		"action":      only(jetbus.Rule{Action: "SET twice = n * 2"}),
	}}}
	s := session(t, start(t, cfg))
	for n := range int64(3) {
		check(t, sendMessage(t, s, "t", withProperty(fmt.Sprint(n+1), "n", n+1)))
	}
	expectAll(t, s, "t::sql", "2", "3")
	expectAll(t, s, "t::correlation", "3")
	if got := expectAll(t, s, "t::action", "1", "2", "3").ApplicationProperties["twice"]; got != int64(6) {
		t.Errorf("the action set %#v", got)
	}
}

func TestEachServiceBusSettingReachesItsEntity(t *testing.T) {
	cfg, trust := secureConfig(t)
	cfg.Queues = map[string]jetbus.Settings{
		"q":    {DetectDuplicates: true, RequiresSession: true, AutoDeleteOnIdle: time.Hour, Status: jetbus.SendDisabled, MaxMessageSize: 2 << 10},
		"fast": {Express: true},
	}
	cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: map[string]jetbus.Subscription{"s": {
		Settings: jetbus.Settings{SkipFilterErrors: true},
		Rules: map[string]jetbus.Rule{"r": {Correlation: &jetbus.Correlation{
			CorrelationID: "a", MessageID: "b", To: "c", ReplyTo: "d", Label: "e", SessionID: "f", ReplyToSessionID: "g", ContentType: "h",
		}}},
	}}}}
	b := start(t, cfg)
	manager := adminClient(t, connectionString(b.AMQPAddr()), trust)
	q := must(manager.GetQueue(t.Context(), "q", nil))
	f := must(manager.GetRule(t.Context(), "t", "s", "r", nil)).Filter.(*admin.CorrelationFilter)
	got := fmt.Sprintln(*q.RequiresDuplicateDetection, *q.RequiresSession, *q.AutoDeleteOnIdle, *q.Status, *q.MaxMessageSizeInKilobytes,
		*must(manager.GetSubscription(t.Context(), "t", "s", nil)).EnableDeadLetteringOnFilterEvaluationExceptions,
		*f.CorrelationID+*f.MessageID+*f.To+*f.ReplyTo+*f.Subject+*f.SessionID+*f.ReplyToSessionID+*f.ContentType)
	if want := "true true PT1H SendDisabled 2 false abcdefgh\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// The Go SDK has no field for this one.
	if entry := describe(t, b, "fast"); !strings.Contains(entry, "<EnableExpress>true<") {
		t.Error(entry)
	}
}
