package message_test

import (
	"strings"
	"testing"

	"github.com/Azure/go-amqp"

	"jetbus/jms"
	"jetbus/jms/message"
)

func TestBuildAgreesWithGoAMQP(t *testing.T) {
	want := unmarshal(t, marshal(t, full()))
	want.DeliveryAnnotations, want.Footer = nil, nil
	want.Annotations = amqp.Annotations{"x-opt-jms-msg-type": int8(3), "x-opt-jms-dest": int8(0), "x-opt-jms-reply-to": int8(1)}
	want.ApplicationProperties = map[string]any{"a": "1", "größe": ""}
	want.Data = [][]byte{{0, 255}}

	draft := message.Draft{
		Header:      message.Header{Durable: true, Priority: 7, TTL: 60000, FirstAcquirer: true},
		Properties:  message.Read(&jms.Delivery{Encoded: marshal(t, full())}).Properties,
		ToKind:      jms.Queue,
		ReplyToKind: jms.Topic,
		Application: []message.Property{{Name: "a", Value: "1"}, {Name: "größe"}},
		Body:        message.Body{Type: message.BytesBody, Data: []byte{0, 255}},
	}
	m, err := draft.Build()
	equal(t, "Build", err, nil)
	clear(draft.Body.Data) // the message has its own copy
	equal(t, "message", unmarshal(t, m.Encoded()), want)
	equal(t, "priority", m.Priority(), 7)
}

func TestBuildText(t *testing.T) {
	for _, size := range []int{0, 255, 256, 1 << 20} {
		text := strings.Repeat("x", size)
		m, err := (&message.Draft{Body: message.Body{Type: message.TextBody, Data: []byte(text)}}).Build()
		equal(t, "Build", err, nil)
		got := unmarshal(t, m.Encoded())
		equal(t, "body", got.Value, any(text))
		equal(t, "annotations", got.Annotations, amqp.Annotations{"x-opt-jms-msg-type": int8(5)})
		equal(t, "properties", got.Properties, &amqp.MessageProperties{})
	}
}

func TestBuildLimitsMetadata(t *testing.T) {
	_, err := (&message.Draft{Properties: message.Properties{Subject: strings.Repeat("x", message.MaxMetadata)}}).Build()
	equal(t, "code", jms.CodeOf(err), jms.TooLarge)
}
