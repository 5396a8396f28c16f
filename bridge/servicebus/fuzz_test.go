package servicebus

import (
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/message"
)

// FuzzTranslation holds that whatever a plain or a Service Bus sender gets past
// the broker is still a message when a Service Bus receiver gets it.
func FuzzTranslation(f *testing.F) {
	for _, m := range []goamqp.Message{
		{Data: [][]byte{[]byte("data")}, Header: &goamqp.MessageHeader{TTL: time.Hour}},
		{Value: "text", Annotations: goamqp.Annotations{"x-opt-jms-msg-type": int8(5)}, Footer: goamqp.Annotations{"f": 1}},
		{Sequence: [][]any{{1}}, ApplicationProperties: map[string]any{jms.ReasonProperty: 1.5}},
		{Properties: &goamqp.MessageProperties{AbsoluteExpiryTime: new(time.Unix(1, 0))}, Annotations: goamqp.Annotations{priorityAnnotation: "x"}},
	} {
		seed, err := m.MarshalBinary()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		fuzztest.LimitAllocation(t, len(sent))
		_, _ = batchOf(sent) // it may refuse, but not panic
		if _, err := message.Parse(sent); err != nil {
			return
		}
		stored, err := incoming(sent, false)
		if err != nil {
			t.Fatalf("a valid message was refused: %v", err)
		}
		for _, encoded := range [][]byte{sent, stored.Encoded()} {
			head, tail := dialect{}.Outgoing(nil, &jms.Delivery{Encoded: encoded}, 0)
			if _, err := message.Parse(append(head, tail...)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
