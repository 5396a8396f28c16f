package message_test

import (
	"math"
	"slices"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func applicationOf(m *message.Received) (entries []string) {
	for name, value := range m.Application() {
		entries = append(entries, name+"="+value.String())
	}
	return entries
}

func TestRead(t *testing.T) {
	m := message.Read(&jms.Delivery{Encoded: marshal(t, full())})
	equal(t, "header", []any{m.Durable, m.Priority, m.ReplyToKind}, []any{true, uint8(7), jms.Topic})
	equal(t, "properties", m.Properties, message.Properties{
		MessageID: message.ParseID("ID:AMQP_ULONG:7"), UserID: []byte("ann"), To: "to", Subject: "subject", ReplyTo: "reply",
		CorrelationID: message.ParseID("request"), ContentType: "text/csv", ContentEncoding: "identity",
		AbsoluteExpiry: 9000, Created: 8000, GroupID: "group", GroupSequence: 3, ReplyToGroupID: "other",
	})
	equal(t, "application", slices.Sorted(slices.Values(applicationOf(&m))), []string{"changed=old", "kept=1"})
	equal(t, "body", m.Body, message.Body{Type: message.TextBody, Data: []byte("a,b")})
}

func TestBodyTypes(t *testing.T) {
	declare := func(bodyType message.BodyType) []byte {
		return section(annotations, entry(codec.Symbol("x-opt-jms-msg-type"), int8(bodyType)))
	}
	labelled := func(contentType string) []byte {
		return section(properties, []any{6: codec.Symbol(contentType)})
	}
	flat := func(bodyType message.BodyType, data string) message.Body {
		return message.Body{Type: bodyType, Data: []byte(data)}
	}
	encoded := func(bodyType message.BodyType, data []byte) message.Body {
		return message.Body{Type: bodyType, Data: data, Encoded: true}
	}
	x, text := section(data, []byte("x")), section(value, "x")
	aMap, aList := section(value, entry("k", true)), section(value, []any{true})
	stream := slices.Concat(section(sequence, []any{"a"}), section(sequence, []any{"b"}))
	for name, test := range map[string]struct {
		sections [][]byte
		want     message.Body
	}{
		"nothing":           {nil, message.Body{}},
		"null text":         {[][]byte{declare(message.TextBody), section(value, nil)}, message.Body{Type: message.TextBody}},
		"unknown type":      {[][]byte{declare(99)}, message.Body{}},
		"string":            {[][]byte{text}, flat(message.TextBody, "x")},
		"bad string":        {[][]byte{section(value, "\xff")}, flat(message.BytesBody, "\xff")},
		"data":              {[][]byte{x}, flat(message.BytesBody, "x")},
		"binary":            {[][]byte{section(value, []byte("x"))}, flat(message.BytesBody, "x")},
		"labelled text":     {[][]byte{labelled("application/ld+json"), x}, flat(message.TextBody, "x")},
		"declared text":     {[][]byte{declare(message.TextBody), x}, flat(message.TextBody, "x")},
		"declared bytes":    {[][]byte{declare(message.BytesBody), labelled("text/plain"), x}, flat(message.BytesBody, "x")},
		"Java object":       {[][]byte{labelled("application/x-java-serialized-object"), x}, flat(message.ObjectBody, "x")},
		"AMQP object":       {[][]byte{declare(message.ObjectBody), text}, encoded(message.ObjectBody, text)},
		"map as an object":  {[][]byte{declare(message.ObjectBody), aMap}, encoded(message.ObjectBody, aMap)},
		"map":               {[][]byte{aMap, section(footer, codec.Map{})}, encoded(message.MapBody, aMap)},
		"list":              {[][]byte{aList}, encoded(message.StreamBody, aList)},
		"list as an object": {[][]byte{declare(message.ObjectBody), aList}, encoded(message.ObjectBody, aList)},
		"list as a stream":  {[][]byte{declare(message.StreamBody), aList}, encoded(message.StreamBody, aList)},
		"stream":            {[][]byte{stream}, encoded(message.StreamBody, stream)},
	} {
		equal(t, name, message.Read(&jms.Delivery{Encoded: slices.Concat(test.sections...)}).Body, test.want)
	}
}

func TestIsText(t *testing.T) {
	for contentType, want := range map[string]bool{
		"text/plain": true, "Text/HTML; charset=UTF-8": true, "application/json;charset=utf-8": true, "image/svg+xml": true,
		"application/xml": true, "": false, "image/png": false, "text/plain;charset=utf-16": false, "text/": false,
	} {
		equal(t, contentType, message.IsText(contentType), want)
	}
}

func TestValueString(t *testing.T) {
	for _, test := range []struct {
		value any
		want  string
	}{
		{nil, ""}, {true, "true"}, {int8(-1), "-1"}, {uint8(65), "65"}, {uint64(math.MaxUint64), "18446744073709551615"},
		{float32(0.1), "0.1"}, {2.5, "2.5"}, {codec.Char('é'), "é"}, {codec.Timestamp(1500), "1500"},
		{"text", "text"}, {codec.Symbol("name"), "name"}, {[]byte{0, 255}, "AP8="},
		{codec.UUID{0: 0xab, 15: 1}, "ab000000-0000-0000-0000-000000000001"}, {[]any{true}, "wAIBQQ=="},
	} {
		v := message.Value(codec.AppendValue(nil, test.value))
		equal(t, "text", v.String(), test.want)
		equal(t, "null", v.IsNull(), test.value == nil)
	}
}

func TestIDs(t *testing.T) {
	for _, test := range []struct {
		id                       any
		messageID, correlationID string
	}{
		{"ID:host-1", "ID:host-1", "ID:host-1"},
		{"plain", "ID:AMQP_NO_PREFIX:plain", "plain"},
		{"ID:AMQP_ULONG:1", "ID:AMQP_STRING:ID:AMQP_ULONG:1", "ID:AMQP_STRING:ID:AMQP_ULONG:1"},
		{uint64(0), "ID:AMQP_ULONG:0", "ID:AMQP_ULONG:0"},
		{[]byte{0xab, 1}, "ID:AMQP_BINARY:AB01", "ID:AMQP_BINARY:AB01"},
		{codec.UUID{15: 0xcd}, "ID:AMQP_UUID:00000000-0000-0000-0000-0000000000cd", "ID:AMQP_UUID:00000000-0000-0000-0000-0000000000cd"},
	} {
		id := message.ID(codec.AppendValue(nil, test.id))
		equal(t, "message id", id.JMSMessageID(), test.messageID)
		equal(t, "correlation id", id.JMSCorrelationID(), test.correlationID)
		equal(t, test.messageID, message.ParseID(test.messageID), id)
		equal(t, test.correlationID, message.ParseID(test.correlationID), id)
	}
	equal(t, "absent", message.ParseID("").JMSMessageID(), "")
	equal(t, "not what it claims", message.ParseID("ID:AMQP_UUID:ab"), codec.AppendString(nil, "ID:AMQP_UUID:ab"))
}
