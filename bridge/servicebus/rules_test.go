package servicebus_test

import (
	"math"
	"testing"
	"time"

	sdk "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func rule(name string, description object) object {
	return object{"rule-name": name, "rule-description": description}
}

func expression(text string) object { return object{"expression": text} }

func TestRulesSelectAndAnnotate(t *testing.T) {
	script(t, func(b *bench) {
		b.topic()
		n := b.node(b.authorized(), "t/Subscriptions/s/$management", nil)
		n.do("remove-rule", object{"rule-name": "$Default"})
		n.do("add-rule", rule("sales", object{
			"sql-filter":      expression("StoreName = 'Store1' AND sys.Label = 'sale'"),
			"sql-rule-action": expression("SET seen = TRUE; SET sys.Label = 'sold'"),
		}))
		n.do("add-rule", rule("seven", object{"correlation-filter": object{"to": nil, "properties": object{"n": uint8(7)}}, "sql-rule-action": nil}))
		s := b.sender("t")
		b.send(s, "missed")
		b.check(s.SendMessage(b.ctx, &sdk.Message{Body: []byte("sale"), Subject: new("sale"), ApplicationProperties: object{"StoreName": "Store1"}}, nil))
		b.check(s.SendMessage(b.ctx, &sdk.Message{Body: []byte("seven"), ApplicationProperties: object{"n": 7}}, nil))
		r := must(b.client.NewReceiverForSubscription("t", "s", nil))(b)
		m := b.expect(r, "sale", 1)
		equal(b, "the properties", m.ApplicationProperties, object{"StoreName": "Store1", "seen": true, "RuleName": "sales"})
		equal(b, "the subject", *m.Subject, "sold")
		b.expect(r, "seven", 1)

		const invalid = "com.microsoft:argument-error"
		n.refused("add-rule", rule("seven", object{"sql-filter": expression("1=1")}), 409, "com.microsoft:entity-already-exists", "seven")
		n.refused("add-rule", rule("bad", object{"sql-filter": expression("a = = 1")}), 400, invalid, "")
		n.refused("add-rule", rule("bad", object{}), 400, invalid, "sql-filter")
		n.refused("add-rule", rule("bad", object{"correlation-filter": object{"properties": object{"p": []any{1}}}}), 400, invalid, `"p"`)
		n.refused("remove-rule", object{"rule-name": "bad"}, 404, "amqp:not-found", "bad")
	})
}

func TestRulesAreDescribed(t *testing.T) {
	script(t, func(b *bench) {
		b.topic()
		const address = "t/Subscriptions/s/$management"
		n, now := b.node(b.authorized(), address, nil), codec.Timestamp(time.Now().UnixMilli())
		n.do("add-rule", rule("a", object{"sql-filter": expression("1=0")}))
		n.do("add-rule", rule("b", object{"sql-filter": expression("x > 1"), "sql-rule-action": expression("REMOVE x")}))

		p := b.peer()
		requests := p.attachSender(wire.Target{Terminus: wire.Terminus{Address: address}})
		p.attachReceiver(receiving(address), 2)
		properties := codec.Map{
			{Key: "span", Value: codec.Described{Descriptor: codec.Symbol("com.microsoft:timespan"), Value: int64(50_000)}},
			{Key: "time", Value: now},
			{Key: "uuid", Value: codec.UUID{1}},
		}
		filter := codec.Map{{Key: codec.Symbol("label"), Value: "l"}, {Key: "content-type", Value: "ct"}, {Key: "properties", Value: properties}}
		add := codec.AppendDescriptor(must(operation("add-rule", nil).MarshalBinary())(b), amqpValue)
		p.transfer(wire.Transfer{Handle: requests, Settled: true}, codec.AppendValue(add, codec.Map{
			{Key: "rule-name", Value: "c"}, {Key: "rule-description", Value: codec.Map{{Key: "correlation-filter", Value: filter}}},
		}))
		p.receive()
		p.transfer(wire.Transfer{Handle: requests, Settled: true}, must(operation("enumerate-rules", object{"skip": 0, "top": math.MaxInt32}).MarshalBinary())(b))
		read[wire.Transfer](p, wire.CodeTransfer)
		reply := must(message.Parse(p.payload))(b)
		body := codec.NewReader(reply.AMQPValue())

		list := func(descriptor uint64, fields ...any) any {
			return codec.Described{Descriptor: descriptor, Value: append([]any{}, fields...)}
		}
		described := func(filter, action any, name string) any {
			return codec.Map{{Key: "rule-description", Value: list(0x13700000004, filter, action, name, now)}}
		}
		equal[any](b, "the rules", body.Value(), codec.Map{{Key: "rules", Value: []any{
			described(list(0x1370000007), list(0x13700000005), "$Default"),
			described(list(0x1370000008), list(0x13700000005), "a"),
			described(list(0x1370000006, "x > 1", int32(20)), list(0x13700000006, "REMOVE x", int32(20)), "b"),
			described(list(0x1370000009, nil, nil, nil, nil, "l", nil, nil, "ct", properties), list(0x13700000005), "c"),
		}}})
	})
}
