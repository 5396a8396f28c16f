package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/definition"
)

// applier runs commands against a broker of its own.
type applier struct {
	*testing.T
	broker *jetbus.Broker
}

// newApplier starts a broker with the entities of a configuration file.
func newApplier(t *testing.T, file string) applier {
	t.Helper()
	cfg, err := serveConfig(t, file, "--data", t.TempDir(), "--amqp=127.0.0.1:0", "--stomp=off", "--http=127.0.0.1:0")
	noError(t, err)
	b, err := jetbus.Start(t.Context(), cfg)
	noError(t, err)
	t.Cleanup(func() { b.Close() })
	return applier{t, b}
}

// run checks the exit code, and returns the output followed by what was said beside it.
func (a applier) run(code exit.Code, input string, args ...string) string {
	a.Helper()
	url := "--url=http://" + a.broker.HTTPAddr()
	if args[0] == "send" {
		url = "--url=amqp://" + a.broker.AMQPAddr()
	}
	var out, said strings.Builder
	if got := run(a.Context(), append(args, url), &streams{in: strings.NewReader(input), out: &out, err: &said}); got != int(code) {
		a.Errorf("%q ended with %d and said %q", args, got, said.String())
	}
	return out.String() + said.String()
}

func (a applier) prints(want string, code exit.Code, input string, args ...string) {
	a.Helper()
	if got := a.run(code, input, args...); got != want {
		a.Errorf("%q printed:\n%s\nwant:\n%s", args, got, want)
	}
}

func TestApplyShowsTheDifferenceAndExportPrintsTheResult(t *testing.T) {
	a := newApplier(t, "queues: {orders: {max-deliveries: 3, max-size: 1GB}}\npatterns: {'tmp.>': {default-ttl: P7D}}")
	a.run(0, "", "send", "tmp.a", "one", "two")
	const file = `
queues:
  orders: {max-deliveries: 5, lock-duration: PT30S}
topics:
  007:
    subscriptions:
      no:
        rules:
          till: {correlation: {label: sale, properties: {Till: 4}}}
`
	const difference = `~ queue orders
    lock-duration: (unset) -> 30s
    max-deliveries: 3 -> 5
    max-size: 1GB -> (unset)
+ topic 007
+ subscription no of 007
+ rule till of 007/Subscriptions/no
    correlation: {label: "sale", properties: {Till: 4}}
`
	const deletions = "- pattern tmp.>\n- queue tmp.a, with 2 messages\n"
	a.prints(difference+deletions+"Would create 3, update 1 and delete 2, dropping 2 messages. Nothing was changed.\n", 0, file, "apply", "-", "--dry-run", "--prune")
	a.prints("jetbus: this would drop 2 messages, in what --dry-run shows as deleted: add --force to go ahead\n", exit.Unconfirmed, file, "apply", "-", "--prune")
	a.prints(difference+"Created 3, updated 1 and deleted 0.\n", 0, file, "apply", "-")
	a.prints(`queues:
  orders:
    lock-duration: 30s
    max-deliveries: 5
  tmp.a:
    default-ttl: 7d
topics:
  '007':
    subscriptions:
      "no":
        rules:
          till:
            correlation:
              label: sale
              properties:
                Till: 4
patterns:
  tmp.>:
    default-ttl: 7d
`, 0, "", "export")
	a.prints("Nothing to change.\n", 0, a.run(0, "", "export", "--json"), "apply", "-", "--prune")

	var pruned changes
	noError(t, json.Unmarshal([]byte(a.run(0, file, "apply", "-", "--prune", "--force", "--json")), &pruned))
	if len(pruned.Items) != 2 || pruned.Items[1].Action != definition.Delete || pruned.dropped() != 2 {
		t.Errorf("got %+v", pruned)
	}
	a.prints("Nothing to change.\n", 0, file, "apply", "-", "--prune")
}

func TestApplyTakesOneNamespaceOfAServersConfiguration(t *testing.T) {
	a := newApplier(t, "namespaces: {billing: {patterns: {'*': {}}}}")
	const file = `
nats-password: ` + hush + `
topics: {t: {stream: true}}
routes: {r: {from: {topic: t}, to: {subject: s}}}
namespaces:
  billing:
    queues:
      invoices:
        forward-to: nowhere
`
	const passed = "jetbus: passed over what only jetbus serve reads: nats-password"
	a.prints("+ topic t\nCreated 1, updated 0 and deleted 0.\n"+passed+", routes, stream; the other namespaces, which --namespace picks: billing\n", 0, file, "apply", "-")
	a.prints(passed+"; the other namespaces, which --namespace picks: default\n"+
		`jetbus: standard input: line 9: queue "invoices": forward-to names "nowhere", which is no queue or topic`+"\n", exit.Usage, file, "apply", "-", "--namespace=billing")
	a.run(0, "queues: {q: }", "apply", "-", "--namespace=billing")
	a.prints("queues:\n  q: {}\ntopics: {}\npatterns:\n  '*': {}\n", 0, "", "export", "--namespace=billing")

	for _, test := range []struct{ file, flag, says string }{
		{file, "--namespace=other", `line 5: it lists namespaces, but not "other"`},
		{"", "--prune", "--prune would delete everything"},
		{"queues:\nentities: Config.json", "--prune", "line 2: --prune would delete what the file named by entities lists"},
		{"queues:\n  q:\n    maxDeliveries: 1", "--dry-run", `line 3: queue "q": maxDeliveries is not a setting; did you mean max-deliveries?`},
		{"queues:\n  q:\n    skip-filter-errors: on", "--dry-run", `line 3: queue "q": skip-filter-errors means nothing on a queue`},
	} {
		if said := a.run(exit.Usage, test.file, "apply", "-", test.flag); !strings.Contains(said, test.says) {
			t.Errorf("%q: said %q", test.file, said)
		}
	}
}

func TestAnExportOfTenThousandEntitiesIsReadAgain(t *testing.T) {
	a, file := newApplier(t, ""), []byte("queues:\n")
	for i := range 10_000 {
		file = fmt.Appendf(file, "  %0100d:\n    max-deliveries: 3\n", i)
	}
	a.run(0, string(file), "apply", "-")
	exported := a.run(0, "", "export")
	if queues := strings.Count(exported, "max-deliveries: 3"); queues != 10_000 {
		t.Errorf("%d queues were exported", queues)
	}
	a.prints("Nothing to change.\n", 0, exported, "apply", "-", "--prune", "--force")
}
