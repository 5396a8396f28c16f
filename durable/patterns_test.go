package durable_test

import (
	"testing"
	"testing/synctest"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
)

func TestPatternsOutliveTheRecordsThatSetThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := memjournal.New(16 * recordSize)
		_, c := start(t, journal)
		c.Answer(broker.Apply{Edit: definition.Edit{Patterns: map[string]jms.Settings{"a.>": {MaxDeliveries: 3}, "a.*": {MaxDeliveries: 4}}}})
		c.Answer(broker.Apply{Edit: definition.Edit{DropPatterns: []string{"a.*"}}})
		_, written, _ := journal.Bounds(t.Context())
		passThrough(t, c, journal, capacity)
		if first, _, _ := journal.Bounds(t.Context()); first <= written {
			t.Fatalf("record %d is still there", written)
		}

		_, c = start(t, journal.Clone())
		c.Producer("a.b")
		if got := c.Answer(broker.Describe{Address: brokertest.Address("a.b")}).Entities[0].Settings; got != (jms.Settings{MaxDeliveries: 3}) {
			t.Errorf("the queue has %+v", got)
		}
	})
}
