package jetbus

import (
	"reflect"
	"testing"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms"
	"jetbus/jms/definition"
)

func TestEachNamespaceHasItsOwnPrefixesEntitiesAndRoutes(t *testing.T) {
	cfg := DefaultConfig()
	cfg.NATS = NATS{Listen: "127.0.0.1:0", SubjectPrefix: "bus"}
	cfg.Topics = map[string]Topic{"prices": {Stream: true}}
	cfg.Namespaces = map[string]Namespace{"billing": {
		Queues: map[string]Settings{"invoices": {}},
		Routes: map[string]Route{"failed": {From: RouteEnd{Topic: "paid", Subscription: "audit/$DeadLetterQueue"}, To: RouteEnd{Subject: "alarm"}}},
	}}
	if err := cfg.Validate(); err != nil {
		t.Fatal(err)
	}
	want := []namespaceConfig{{
		"default", definition.Edit{Entities: []jms.Declaration{{Address: jms.Address{Kind: jms.Topic, Name: "prices"}}}},
		natsbridge.Config{Prefix: "bus", StreamPrefix: "JETBUS", Streamed: []string{"prices"}},
	}, {
		"billing", definition.Edit{Entities: []jms.Declaration{{Address: jms.Address{Kind: jms.Queue, Name: "invoices"}}}},
		natsbridge.Config{Prefix: "bus.ns.billing", StreamPrefix: "JETBUS_billing", Routes: []natsbridge.Route{{
			Name: "failed", From: natsbridge.End{Entity: jms.Address{Kind: jms.Topic, Name: "paid", Subscription: "audit", DeadLetter: true}},
			To: natsbridge.End{Subject: "alarm"},
		}}},
	}}
	if got, err := cfg.namespaces(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
