package selector_test

import (
	"testing"

	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// Each of these matches benchmarkMessage.
var benchmarks = []struct{ name, text string }{
	{"equal", "region = 'emea'"},
	{"three terms", "JMSType = 'car' AND color = 'blue' AND weight > 2500"},
	{"arithmetic", "weight * 2 + 1 BETWEEN 5000 AND 7000.5"},
	{"like", "sku LIKE 'AB-%-9_'"},
	{"in 1000", "region IN (" + run("'%d'", ",", 1000) + ", 'emea')"},
	{"string id", "JMSCorrelationID = 'request-1'"},
	{"uuid id", "JMSMessageID = 'ID:AMQP_UUID:00000000-0000-0000-0000-000000000000'"},
}

var benchmarkMessage = sections{
	header: []any{true},
	fields: fields{messageID: codec.UUID{}, correlationID: "request-1", subject: "car"},
	props:  props{"color": "blue", "customer": int64(42), "region": "emea", "sku": "AB-1234-99", "weight": int32(3000)},
}

// BenchmarkSharedView is a topic's case: many selectors see one view.
func BenchmarkSharedView(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			s, v := compile(b, c.text), benchmarkMessage.view(b)
			b.ReportAllocs()
			for b.Loop() {
				if !s.Matches(v) {
					b.Fatal("no match")
				}
			}
		})
	}
}

// BenchmarkFreshView is a queue's case: one selector sees many stored messages.
func BenchmarkFreshView(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			s, encoded := compile(b, c.text), benchmarkMessage.encode()
			b.ReportAllocs()
			for b.Loop() {
				if v := message.ViewOf(encoded, nil, 0); !s.Matches(&v) {
					b.Fatal("no match")
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				compile(b, c.text)
			}
		})
	}
}
