package message_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func viewOf(t *testing.T, sections ...[]byte) *message.View {
	t.Helper()
	m, err := message.Parse(slices.Concat(sections...))
	if err != nil {
		t.Fatal(err)
	}
	v := m.View()
	return &v
}

func intField(n int64) message.Field  { return message.Field{Type: message.IntField, Int: n} }
func longField(n int64) message.Field { return message.Field{Type: message.LongField, Int: n} }
func stringField(s string) message.Field {
	return message.Field{Type: message.StringField, Text: []byte(s)}
}

func TestViewGivesPropertiesTheirJMSTypes(t *testing.T) {
	other := message.Field{Type: message.OtherField}
	for _, c := range []struct {
		sent any
		want message.Field
	}{
		{nil, message.Field{}},
		{true, message.Field{Type: message.BoolField, Int: 1}},
		{codec.Raw{0x56, 0}, message.Field{Type: message.BoolField}},
		{int8(-1), intField(-1)},
		{int16(-300), intField(-300)},
		{int32(-2), intField(-2)},
		{int32(math.MinInt32), intField(math.MinInt32)},
		{uint8(255), intField(255)},
		{uint16(65535), intField(65535)},
		{int64(-2), longField(-2)},
		{int64(math.MinInt64), longField(math.MinInt64)},
		{uint32(0), longField(0)},
		{uint32(math.MaxUint32), longField(math.MaxUint32)},
		{uint64(math.MaxUint64), longField(-1)},
		{codec.Timestamp(-5), longField(-5)},
		{float32(1.5), message.Field{Type: message.FloatField, Float: 1.5}},
		{0.1, message.Field{Type: message.DoubleField, Float: 0.1}},
		{"", stringField("")},
		{codec.Symbol("s"), stringField("s")},
		{[]byte("b"), other},
		{codec.UUID{}, other},
		{codec.Char('c'), other},
		{codec.Described{Descriptor: uint64(1), Value: "d"}, other},
	} {
		v := viewOf(t, section(application, entry("p", c.sent)))
		equal(t, fmt.Sprintf("%T %[1]v", c.sent), v.Property("p"), c.want)
	}
}

func TestViewFindsPropertiesInAnyOrder(t *testing.T) {
	const count = 100
	entries := codec.Map{{Key: uint64(1), Value: "a key that is not text"}, {Key: codec.Symbol("symbol"), Value: "s"}}
	for i := range count {
		entries = append(entries, codec.Pair{Key: fmt.Sprint("p", i), Value: int64(i)})
	}
	v := viewOf(t, section(application, entries), section(value, "body"))
	for i := range 2 * count {
		n := int64(i * 7 % count)
		equal(t, "a property", v.Property(fmt.Sprint("p", n)), longField(n))
	}
	equal(t, "under a symbol", v.Property("symbol"), stringField("s"))
	equal(t, "absent", v.Property(""), message.Field{})
}

func TestViewLaysChangesOver(t *testing.T) {
	const deliveryTime = codec.Symbol("x-opt-delivery-time")
	encoded := slices.Concat(
		section(annotations, entry(deliveryTime, int64(1))),
		section(application, codec.Map{{Key: "kept", Value: "old"}, {Key: "changed", Value: "old"}, {Key: "removed", Value: "old"}}),
	)
	v := message.ViewOf(encoded, message.NewChanges(
		entry(deliveryTime, codec.Timestamp(2)),
		codec.Map{{Key: "changed", Value: "new"}, {Key: "removed"}, {Key: "added", Value: "new"}},
	), 0)
	equal(t, "kept", v.Property("kept"), stringField("old"))
	equal(t, "changed", v.Property("changed"), stringField("new"))
	equal(t, "added", v.Property("added"), stringField("new"))
	equal(t, "removed", v.Property("removed"), message.Field{})
	equal(t, "delivery time", v.DeliveryTime(), 2)
}

func TestViewReadsPropertiesThatAreCutShort(t *testing.T) {
	v := viewOf(t, section(properties, []any{nil, []byte{}, nil, "subject"}), section(value, "body"))
	equal(t, "subject", v.Subject(), stringField("subject"))
	equal(t, "an empty user id", v.UserID(), message.Field{})
	equal(t, "group id", v.GroupID(), message.Field{})
	equal(t, "creation time", v.Created(), 0)
}

func TestViewRendersIDsAsIDDoes(t *testing.T) {
	for _, sent := range []any{
		nil, int32(1), "bare", "ID", "ID:", "ID:x", codec.Symbol("s"), "AMQP_UUID:x", "ID:AMQP_OTHER:x",
		"ID:AMQP_UUID:x", "ID:AMQP_ULONG:1", "ID:AMQP_BINARY:", "ID:AMQP_STRING:x", "ID:AMQP_NO_PREFIX:x",
		uint64(0), uint64(math.MaxUint64), []byte{}, []byte{0x0a, 0xf1}, codec.UUID{0xab, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15: 0xff},
	} {
		v := viewOf(t, section(properties, []any{sent, nil, nil, nil, nil, sent}))
		id := message.ID(codec.AppendValue(nil, sent))
		messageID, buf := v.MessageID([]byte("earlier"))
		correlationID, _ := v.CorrelationID(buf)
		equal(t, "message id", string(messageID.Text), id.JMSMessageID())
		equal(t, "correlation id", string(correlationID.Text), id.JMSCorrelationID())
		equal(t, "null", correlationID.Type == message.NullField, id.JMSCorrelationID() == "")
	}
}
