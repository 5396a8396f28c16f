package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"jetbus"
)

func TestRoutesAndNamespacesAreRead(t *testing.T) {
	got, err := serveConfig(t, onServers+`
topics: {prices: {stream: true, subscriptions: {audit: {}}}, plain: {}}
routes:
  audit: {from: {topic: prices, subscription: audit}, to: {stream: AUDIT, subject: audit.prices}}
  late: {from: {stream: S}, to: {queue: q}, start: new}
namespaces:
  empty:
  billing:
    queues: {invoices: {max-deliveries: 3}}
    topics: {paid: {stream: on}}
    routes:
      telemetry:
        from:
          subject: sensors.>
          queue-group: jetbus
        to:
          queue: invoices
`)
	want := jetbus.DefaultConfig()
	want.NATS.URL = "nats://n.example"
	want.Topics = map[string]jetbus.Topic{"prices": {Stream: true, Subscriptions: map[string]jetbus.Subscription{"audit": {}}}, "plain": {}}
	want.Routes = map[string]jetbus.Route{"late": {
		From: jetbus.RouteEnd{Stream: "S"}, To: jetbus.RouteEnd{Queue: "q"}, SkipOld: true,
	}, "audit": {
		From: jetbus.RouteEnd{Topic: "prices", Subscription: "audit"}, To: jetbus.RouteEnd{Stream: "AUDIT", Subject: "audit.prices"},
	}}
	want.Namespaces = map[string]jetbus.Namespace{"empty": {}, "billing": {
		Queues: map[string]jetbus.Settings{"invoices": {MaxDeliveries: 3}},
		Topics: map[string]jetbus.Topic{"paid": {Stream: true}},
		Routes: map[string]jetbus.Route{"telemetry": {From: jetbus.RouteEnd{Subject: "sensors.>", QueueGroup: "jetbus"}, To: jetbus.RouteEnd{Queue: "invoices"}}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAMistakeInARouteOrNamespaceNamesItsLineAndCause(t *testing.T) {
	const namespace = "namespaces:\n  n:\n    "
	route := func(from, to string) string {
		return fmt.Sprintf("routes:\n  r:\n    from: {%s}\n    to: {%s}\n%s", from, to, onServers)
	}
	namespaces := func(n int) (file string) {
		for i := range n {
			file += fmt.Sprintf("  n%02d:\n", i)
		}
		return "namespaces:\n" + file
	}
	if _, err := serveConfig(t, namespaces(31)); err != nil {
		t.Errorf("the most namespaces: %v", err)
	}
	for _, test := range [][2]string{
		{strings.TrimSuffix(route("queue: q", "subject: s"), onServers), `line 2: route "r": needs --nats-listen, --nats-url or --nats-leaf`},
		{route("subject: a", "stream: B"), `line 2: route "r": one end must be a queue, a topic or a subscription`},
		{route("queue: a", "topic: b"), `line 2: route "r": one end must be a subject or a stream`},
		{"routes:\n  r:\n    start: last\n", `line 3: route "r": start must be first or new`},
		{onServers + "routes: {r: {from: {queue: q}, to: {subject: s}, start: new}}", `route "r": only a route from a stream has a start`},
		{route("queue: q", ""), `line 4: route "r": to needs a queue, topic, subject or stream`},
		{route("queue: q, topic: t", "subject: s"), `line 3: route "r": from has both a queue and a topic`},
		{route("queue: q, subject: s", "subject: s"), `line 3: route "r": from has both a queue and a subject`},
		{route("queue: q, subscription: s", "subject: s"), `line 3: route "r": from has a subscription, which needs its topic`},
		{route("queue: 'topic://t'", "subject: s"), `line 3: route "r": from queue: this is an address, not a plain name`},
		{route("queue: q", "subject: 's.*'"), `line 2: route "r": to: `},
		{route("subject: s", "queue: q/$DeadLetterQueue"), `can only be received from`},
		{route("subject: s, group: g", "queue: q"), `line 3: route "r": from: group is not a key of a route's end; did you mean queue-group?`},
		{route("subject: [a, b]", "queue: q"), `line 3: route "r": from: subject needs text`},
		{"routes:\n  r: {source: {queue: q}}", `line 2: route "r": source is not a key of a route`},
		{"routes:\n  r: {from: q}", `line 2: route "r": from needs keys below it, such as "queue: orders"`},
		{"routes:\n  from: {queue: q}", `line 2: route "from": this is a key that`},
		{"routes:\n- from: {queue: q}", `line 1: routes needs keys below it, such as "NAME:"`},
		{"routes:\n  '': {}", `line 2: route "": a name is missing`},

		{"topics:\n  t:\n    stream: true", `line 3: topic "t": stream needs --nats-listen, --nats-url or --nats-leaf`},
		{"queues:\n  q:\n    stream: true", `line 3: queue "q": stream is only for a topic`},
		{"topics:\n  t:\n    subscriptions:\n      s: {stream: true}", `line 4: topic "t": subscription "s": stream is only for a topic`},
		{"stream: true", "line 1: stream means nothing for the whole broker"},

		{namespace + "memory: 1GiB", `line 3: namespace "n": memory is not a key of a namespace`},
		{namespace + "queues:\n      q:\n        max-deliveries: 0", `line 5: namespace "n": queue "q": max-deliveries must be from 1`},
		{namespace + "routes:\n      r: {}", `line 4: namespace "n": route "r": from needs a queue`},
		{"namespaces:\n  queues:\n    q:", `line 2: namespace "queues": this is a key that`},
		{"namespaces:\n  Billing:", `line 2: namespace "Billing": a name must be 1 to 63 lower-case`},
		{"namespaces:\n  default:", `line 2: namespace "default": its queues, topics, patterns and routes belong at the top level`},
		{namespaces(32), `line 33: namespace "n31": there can be at most 32 namespaces`},
		{"memory: 32MiB\n" + namespaces(2), "line 1: --memory must be at least 48 MiB, since 3 namespaces share it"},
		{"max-disk: 16MiB\n" + namespaces(1), "line 1: --max-disk must be at least 32 MiB, since 2 namespaces share it"},
	} {
		if _, err := serveConfig(t, test[0]); err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%q: got %v, want an error that says %q", test[0], err, test[1])
		}
	}
}
