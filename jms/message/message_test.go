package message_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// The sections' descriptors.
const (
	header = 0x70 + iota
	deliveryAnnotations
	annotations
	properties
	application
	data
	sequence
	value
	footer
)

func section(descriptor uint64, v any) []byte {
	return codec.AppendValue(codec.AppendDescriptor(nil, descriptor), v)
}

func entry(key, value any) codec.Map { return codec.Map{{Key: key, Value: value}} }

func marshal(t testing.TB, m *amqp.Message) []byte {
	t.Helper()
	encoded, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func unmarshal(t *testing.T, parts ...[]byte) *amqp.Message {
	t.Helper()
	var m amqp.Message
	if err := m.UnmarshalBinary(slices.Concat(parts...)); err != nil {
		t.Fatal(err)
	}
	return &m
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// full has every section and field.
func full() *amqp.Message {
	return &amqp.Message{
		Header:              &amqp.MessageHeader{Durable: true, Priority: 7, TTL: time.Minute, FirstAcquirer: true},
		DeliveryAnnotations: amqp.Annotations{"x-hop": "here"},
		Annotations:         amqp.Annotations{"x-opt-jms-reply-to": int8(1)},
		Properties: &amqp.MessageProperties{
			MessageID: uint64(7), UserID: []byte("ann"), To: new("to"), Subject: new("subject"), ReplyTo: new("reply"),
			CorrelationID: "request", ContentType: new("text/csv"), ContentEncoding: new("identity"),
			AbsoluteExpiryTime: new(time.UnixMilli(9000)), CreationTime: new(time.UnixMilli(8000)),
			GroupID: new("group"), GroupSequence: new(uint32(3)), ReplyToGroupID: new("other"),
		},
		ApplicationProperties: map[string]any{"kept": int32(1), "changed": "old"},
		Data:                  [][]byte{[]byte("a,"), []byte("b")},
		Footer:                amqp.Annotations{"x-sum": "1"},
	}
}

func TestParseNotesWhatAQueueNeeds(t *testing.T) {
	const now = 1000
	type notes struct {
		priority              uint8
		expires, deliveryTime jms.Time
	}
	absolute := &amqp.MessageProperties{AbsoluteExpiryTime: new(time.UnixMilli(9000))}
	for name, test := range map[string]struct {
		encoded []byte
		want    notes
	}{
		"no header":        {section(value, "v"), notes{priority: 4}},
		"empty header":     {section(header, []any{}), notes{priority: 4}},
		"priority 0":       {section(header, []any{nil, uint8(0)}), notes{}},
		"priority above 9": {section(header, []any{nil, uint8(200)}), notes{priority: 9}},
		"ttl wins":         {marshal(t, full()), notes{priority: 7, expires: now + 60000}},
		"absolute expiry":  {marshal(t, &amqp.Message{Properties: absolute}), notes{priority: 4, expires: 9000}},
		"overflowed expiry": {marshal(t, &amqp.Message{Properties: &amqp.MessageProperties{AbsoluteExpiryTime: new(time.UnixMilli(-9000))}}),
			notes{priority: 4}},
		"JMS delay": {section(annotations, entry(codec.Symbol("x-opt-delivery-time"), int64(5000))),
			notes{priority: 4, deliveryTime: 5000}},
		"Service Bus schedule": {section(annotations, entry("x-opt-scheduled-enqueue-time", codec.Timestamp(6000))),
			notes{priority: 4, deliveryTime: 6000}},
		"named descriptor": {codec.AppendValue(nil, codec.Described{Descriptor: codec.Symbol("amqp:header:list"), Value: []any{true, uint8(2)}}),
			notes{priority: 2}},
	} {
		m, err := message.Parse(test.encoded)
		equal(t, name, err, nil)
		equal(t, name, notes{m.Priority(), m.Expires(now), m.DeliveryTime(0)}, test.want)
		equal(t, name, m.Encoded(), test.encoded)
	}
}

func TestParseRefuses(t *testing.T) {
	h, d, v := section(header, []any{}), section(data, []byte{1}), section(value, "v")
	for says, encoded := range map[string][]byte{
		"expected described":                              {0x41},
		"unknown descriptor":                              section(0x10, nil),
		"header:list cannot follow amqp:data":             slices.Concat(d, h),
		"header:list cannot follow amqp:header":           slices.Concat(h, h),
		"amqp-value:* cannot follow amqp:amqp-value":      slices.Concat(v, v),
		"amqp-value:* cannot follow amqp:data":            slices.Concat(d, v),
		"data:binary cannot follow amqp:footer":           slices.Concat(d, section(footer, codec.Map{}), d),
		"expected binary":                                 section(data, "text"),
		"expected list":                                   section(sequence, "text"),
		"header: expected boolean":                        section(header, []any{"yes"}),
		"properties: expected string":                     section(properties, []any{nil, nil, int32(1)}),
		"message-annotations: expected map":               section(annotations, []any{}),
		"application-properties: expected map, found int": section(application, int32(1)),
	} {
		if _, err := message.Parse(encoded); err == nil || jms.CodeOf(err) != jms.Malformed || !strings.Contains(err.Error(), says) {
			t.Errorf("%x: %v, want %q", encoded, err, says)
		}
	}
}

func TestParseLimitsMetadataAndNotTheBody(t *testing.T) {
	large := make([]byte, message.MaxMetadata)
	_, err := message.Parse(section(application, entry("k", large)))
	equal(t, "large property", jms.CodeOf(err), jms.TooLarge)
	_, err = message.Parse(section(data, large))
	equal(t, "large body", err, nil)
}

func TestParseRefusesEveryCutInsideASection(t *testing.T) {
	encoded := marshal(t, full())
	boundaries := map[int]bool{0: true}
	for r := codec.NewReader(encoded); r.More(); {
		r.Raw()
		boundaries[len(encoded)-len(r.Rest())] = true
	}
	for n := range encoded {
		if _, err := message.Parse(encoded[:n]); (err == nil) != boundaries[n] {
			t.Errorf("the first %d bytes: %v", n, err)
		}
	}
}

func TestAnArrayOfNullsIsNeverExpanded(t *testing.T) {
	nulls := codec.Raw{0xf0, 0, 0, 0, 5, 0, 0x0f, 0, 0, 0x40} // nearly a million
	encoded := slices.Concat(
		section(annotations, entry("x-opt-jms-msg-type", nulls)),
		section(properties, []any{nulls}), section(application, entry(nulls, nulls)), section(value, nulls))
	allocations := testing.AllocsPerRun(1, func() {
		_, err := message.Parse(encoded)
		equal(t, "Parse", err, nil)
		m := message.Read(&jms.Delivery{Encoded: encoded})
		equal(t, "id", m.Properties.MessageID.JMSMessageID(), "")
		equal(t, "properties", len(applicationOf(&m)), 1)
	})
	if allocations > 20 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestOutgoingLeavesTheBareMessage(t *testing.T) {
	encoded := marshal(t, full())
	head, tail := message.Outgoing([]byte("frame"), &jms.Delivery{Encoded: encoded, Count: 2, Expires: 1500}, 1000)
	if !bytes.HasPrefix(head, []byte("frame")) || &tail[len(tail)-1] != &encoded[len(encoded)-1] {
		t.Fatal("head must be appended, and tail must be the stored bytes")
	}
	want := unmarshal(t, encoded)
	want.DeliveryAnnotations = nil
	want.Header = &amqp.MessageHeader{Durable: true, Priority: 7, TTL: 500 * time.Millisecond, DeliveryCount: 2}
	equal(t, "message", unmarshal(t, head[len("frame"):], tail), want)
}

func TestOutgoingTimeToLive(t *testing.T) {
	const now = 1000
	for expires, want := range map[jms.Time]time.Duration{0: 0, now - 1: time.Millisecond, now + 1<<32: 0} {
		head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: marshal(t, full()), Expires: expires}, now)
		equal(t, "ttl", unmarshal(t, head, tail).Header.TTL, want)
	}
}

func TestChanges(t *testing.T) {
	older := message.NewChanges(entry(codec.Symbol("x-a"), "1"), codec.Map{{Key: "changed", Value: "older"}, {Key: "added", Value: true}})
	newer := message.NewChanges(nil, entry("changed", "newer"))
	equal(t, "merged with nothing", message.MergeChanges(message.MergeChanges(nil, older), nil), older)

	d := &jms.Delivery{Encoded: marshal(t, full()), Changes: message.MergeChanges(older, newer), Expires: 1 << 40}
	head, tail := message.Outgoing(nil, d, 0)
	got, want := unmarshal(t, head, tail), unmarshal(t, d.Encoded)
	want.Header.TTL, want.DeliveryAnnotations = 0, nil
	want.Annotations["x-a"] = "1"
	want.ApplicationProperties = map[string]any{"kept": int32(1), "changed": "newer", "added": true}
	equal(t, "over AMQP", got, want)

	m := message.Read(d)
	equal(t, "taken apart", applicationOf(&m), []string{"kept=1", "added=true", "changed=newer"})

	head, tail = message.Outgoing(nil, &jms.Delivery{Encoded: section(value, "v"), Changes: newer}, 0)
	equal(t, "with no properties before", unmarshal(t, head, tail).ApplicationProperties, map[string]any{"changed": "newer"})
}

func FuzzParse(f *testing.F) {
	f.Add(marshal(f, full()))
	f.Add(marshal(f, &amqp.Message{Value: map[string]any{"k": 1.5}}))
	f.Add(marshal(f, &amqp.Message{Sequence: [][]any{{"a"}, {true}}}))
	changes := message.NewChanges(entry(codec.Symbol("x-a"), "1"), entry("changed", "new"))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		fuzztest.LimitAllocation(t, len(encoded))
		before := bytes.Clone(encoded)
		if _, err := message.Parse(encoded); err != nil {
			return
		}
		for _, d := range []*jms.Delivery{{Encoded: encoded}, {Encoded: encoded, Changes: changes}} {
			head, tail := message.Outgoing(nil, d, 0)
			out := slices.Concat(head, tail)
			if _, err := message.Parse(out); jms.CodeOf(err) == jms.Malformed {
				t.Fatalf("went out as %x: %v", out, err)
			}
			stored, sent := message.Read(d), message.Read(&jms.Delivery{Encoded: out})
			equal(t, "body", sent.Body, stored.Body)
			equal(t, "id", sent.Properties.MessageID.JMSMessageID(), stored.Properties.MessageID.JMSMessageID())
			equal(t, "properties", applicationOf(&sent), applicationOf(&stored))
		}
		equal(t, "the stored bytes", encoded, before)
	})
}
