package servicebus_test

import (
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"jetbus/bridge/amqp/wire"
	"jetbus/internal/brokertest"
	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// FuzzManagement holds that any message to $management gets a reply that is a message, and that none is blamed on the broker.
func FuzzManagement(f *testing.F) {
	encode := func(m *goamqp.Message) []byte {
		encoded, err := m.MarshalBinary()
		if err != nil {
			f.Fatal(err)
		}
		return encoded
	}
	due := encode(&goamqp.Message{Value: "m", Annotations: goamqp.Annotations{"x-opt-scheduled-enqueue-time": time.Unix(1<<32, 0)}})
	tokens, sequences := []goamqp.UUID{{1}}, []int64{1}
	for _, request := range []*goamqp.Message{
		operation("renew-lock", object{"lock-tokens": tokens}),
		operation("update-disposition", object{"lock-tokens": tokens, "disposition-status": "suspended", "properties-to-modify": object{"a": 1}}),
		operation("peek-message", object{"from-sequence-number": 0, "message-count": 9}),
		operation("receive-by-sequence-number", object{"sequence-numbers": sequences, "receiver-settle-mode": uint32(1)}),
		operation("schedule-message", object{"messages": []any{object{"message-id": "a", "message": due}}}),
		operation("cancel-scheduled-message", object{"sequence-numbers": sequences}),
		operation("batch-delete-messages", object{"message-count": 9, "enqueued-time-utc": time.Unix(1<<32, 0)}),
		operation("set-session-state", object{"session-id": "s", "session-state": []byte("state")}),
		operation("get-message-sessions", object{"last-updated-time": time.Unix(0, 0), "skip": 0, "top": 9}),
		operation("add-rule", rule("r", object{"sql-filter": expression("x > 1"), "sql-rule-action": expression("REMOVE x")})),
		operation("add-rule", rule("r", object{"correlation-filter": object{"to": "a", "properties": object{"n": uint8(7)}}})),
		operation("remove-rule", object{"rule-name": jms.DefaultRule}),
		operation("enumerate-rules", object{"skip": 0, "top": 9}),
	} {
		f.Add(encode(request))
	}
	f.Fuzz(func(t *testing.T, request []byte) {
		fuzztest.LimitAllocation(t, len(request))
		if _, err := message.Parse(request); err != nil || len(request) > 30_000 {
			return // the request is to fit one frame, and so are most replies
		}
		script(t, func(b *bench) {
			c := brokertest.Connect(b, b.core)
			c.Answer(broker.Declare{Entities: []jms.Declaration{{Address: queue("q")}, {Address: brokertest.Address("t::s")}}})
			for entity, target := range map[string]string{"q": "q", "t/Subscriptions/s": "t"} {
				c.SendAll(target, "m")
				p, node := b.peer(), entity+"/$management"
				requests := p.attachSender(wire.Target{Terminus: wire.Terminus{Address: node}})
				p.attachReceiver(receiving(node), 1)
				p.transfer(wire.Transfer{Handle: requests, Settled: true}, request)
				if read[wire.Transfer](p, wire.CodeTransfer).More {
					continue
				}
				must(message.Parse(p.payload))(b)
				status := message.PartsOf(p.payload).Application.Get("statusCode").String()
				if status == "" || status == "500" {
					b.Fatalf("%s answered %q", node, p.payload)
				}
			}
		})
	})
}
