package stomp_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
)

// awkward has all that a header has to escape, and a body may hold besides a NUL.
const awkward = " grüß: 世界\\n\r\n\n😀 "

// back sends a MESSAGE's headers and body on to the AMQP side.
func (s *bothSides) back(headers map[string]string, body []byte) *amqp.Message {
	var pairs []string
	for name, value := range headers {
		pairs = append(pairs, name+"="+value)
	}
	return s.toAMQP(body, pairs...)
}

func typed(jmsType int8, m amqp.Message) *amqp.Message {
	m.Annotations = amqp.Annotations{"x-opt-jms-msg-type": jmsType}
	return &m
}

func TestEveryTypeOfMessageGoesToSTOMPAndBack(t *testing.T) {
	const text, none, object, aMap, binary, stream = 5, 0, 1, 2, 3, 4
	const awkwardJSON = `" grüß: 世界\\n\r\n\n😀 \u0000"`
	javaObject := &amqp.MessageProperties{ContentType: new("application/x-java-serialized-object")}
	s := connectBothSides(t)
	for name, test := range map[string]struct {
		sent           *amqp.Message
		bodyType, body string
		// back is nil if it comes back as it was sent.
		back *amqp.Message
	}{
		"text":         {typed(text, amqp.Message{Value: awkward + "\x00"}), "text", awkward + "\x00", nil},
		"empty text":   {typed(text, amqp.Message{Value: ""}), "text", "", nil},
		"null text":    {typed(text, amqp.Message{}), "text", "", typed(text, amqp.Message{Value: ""})},
		"bytes":        {typed(binary, amqp.Message{Data: [][]byte{[]byte("\x00\xff\n\n\x00")}}), "bytes", "\x00\xff\n\n\x00", nil},
		"text's bytes": {typed(binary, amqp.Message{Data: [][]byte{[]byte(awkward)}}), "bytes", awkward, nil},
		"empty bytes":  {typed(binary, amqp.Message{Data: [][]byte{{}}}), "bytes", "", nil},
		"no body":      {typed(none, amqp.Message{}), "none", "", nil},
		"Java object":  {typed(object, amqp.Message{Properties: javaObject, Data: [][]byte{{0xac, 0xed, 0}}}), "object", "\xac\xed\x00", nil},
		"AMQP object":  {typed(object, amqp.Message{Value: int64(7)}), "object", "\x00\x53\x77\x55\x07", nil},
		"map":          {typed(aMap, amqp.Message{Value: map[string]any{awkward + "\x00": awkward + "\x00"}}), "map", "{" + awkwardJSON + ":" + awkwardJSON + "}", nil},
		"empty map":    {typed(aMap, amqp.Message{Value: map[string]any{}}), "map", "{}", nil},
		"nested map":   {typed(aMap, amqp.Message{Value: map[string]any{"a": []any{map[string]any{"b": nil}}}}), "map", `{"a":[{"b":null}]}`, nil},
		"empty stream": {typed(stream, amqp.Message{Sequence: [][]any{{}}}), "stream", "[]", nil},
		"stream": {
			typed(stream, amqp.Message{Sequence: [][]any{{awkward + "\x00", true, nil, int32(-1), int64(math.MaxInt64), 2.0, 1e-9}}}),
			"stream", "[" + awkwardJSON + ",true,null,-1,9223372036854775807,2.0,1e-9]", nil,
		},
		"what JSON has no type for": {
			typed(stream, amqp.Message{Sequence: [][]any{{int8(1), int64(2), float32(0.1)}, {[]byte{0, 255}, math.NaN(), time.UnixMilli(5)}}}),
			"stream", `[1,2,0.1,"AP8=","NaN",5]`,
			typed(stream, amqp.Message{Sequence: [][]any{{int32(1), int32(2), 0.1, "AP8=", "NaN", int32(5)}}}),
		},
	} {
		headers, body := s.toSTOMP(test.sent)
		equal(t, name+" over STOMP", []string{headers["amq-msg-type"], string(body)}, []string{test.bodyType, test.body})
		if test.back == nil {
			test.back = test.sent
		}
		bodyOf := func(m *amqp.Message) string {
			return fmt.Sprintf("%v %q %s", m.Annotations["x-opt-jms-msg-type"], bytes.Join(m.Data, nil),
				must((&amqp.Message{Value: m.Value, Sequence: m.Sequence}).MarshalBinary()))
		}
		equal(t, name+" back", bodyOf(s.back(headers, body)), bodyOf(test.back))
	}
}

func TestEveryHeaderGoesToSTOMPAndBack(t *testing.T) {
	type properties = amqp.MessageProperties
	with := func(p properties) *amqp.Message { return &amqp.Message{Properties: &p} }
	replyTo := func(address string, kind int8) *amqp.Message {
		return &amqp.Message{Properties: &properties{ReplyTo: &address}, Annotations: amqp.Annotations{"x-opt-jms-reply-to": kind}}
	}
	property := func(name string, value any) *amqp.Message {
		return &amqp.Message{ApplicationProperties: map[string]any{name: value}}
	}
	s := connectBothSides(t)
	for _, test := range []struct {
		sent        *amqp.Message
		name, value string
		// back is nil if it comes back as it was sent.
		back *amqp.Message
	}{
		{&amqp.Message{Header: &amqp.MessageHeader{Durable: true, Priority: 4}}, "persistent", "true", nil},
		{&amqp.Message{Header: &amqp.MessageHeader{Priority: 0}}, "priority", "0", nil},
		{with(properties{MessageID: awkward}), "amqp-message-id", awkward, nil},
		{with(properties{MessageID: uint64(7)}), "amqp-message-id", "ID:AMQP_ULONG:7", nil},
		{with(properties{CorrelationID: awkward}), "correlation-id", awkward, nil},
		{with(properties{CorrelationID: []byte{0, 10}}), "correlation-id", "ID:AMQP_BINARY:000A", nil},
		{with(properties{CorrelationID: amqp.UUID{15: 1}}), "correlation-id", "ID:AMQP_UUID:00000000-0000-0000-0000-000000000001", nil},
		{with(properties{Subject: new(awkward)}), "type", awkward, nil},
		{with(properties{Subject: new("a\x00b")}), "type", "a\uFFFDb", with(properties{Subject: new("a\uFFFDb")})},
		{with(properties{GroupID: new(awkward)}), "JMSXGroupID", awkward, nil},
		{with(properties{GroupSequence: new(uint32(math.MaxUint32))}), "JMSXGroupSeq", "-1", nil},
		{with(properties{ContentType: new("text/csv; charset=utf-8")}), "content-type", "text/csv; charset=utf-8", nil},
		{with(properties{ContentEncoding: new("gzip")}), "content-encoding", "gzip", nil},
		{with(properties{CreationTime: new(time.UnixMilli(1000))}), "timestamp", "1000", nil},
		{with(properties{AbsoluteExpiryTime: new(time.UnixMilli(year2100))}), "expires", fmt.Sprint(year2100), nil},
		{with(properties{UserID: []byte("ann")}), "JMSXUserID", "ann", &amqp.Message{}},
		{with(properties{ReplyTo: new(awkward)}), "reply-to", awkward, nil},
		{replyTo("größe:1", 0), "reply-to", "/queue/größe:1", nil},
		{replyTo("r", 1), "reply-to", "/topic/r", nil},
		{replyTo("$temp-queue.X", 2), "reply-to", "/remote-temp-queue/X", nil},
		{replyTo("$temp-topic.X", 3), "reply-to", "/remote-temp-topic/X", nil},
		{property(awkward, awkward), awkward, awkward, nil},
		{property("empty", ""), "empty", "", nil},
		{property("priority", "own"), "jetbus-property-priority", "own", nil},
		{property("a\x00", "\x00"), "a\uFFFD", "\uFFFD", property("a\uFFFD", "\uFFFD")},
		{property("k", true), "k", "true", property("k", "true")},
		{property("k", int8(-1)), "k", "-1", property("k", "-1")},
		{property("k", int16(300)), "k", "300", property("k", "300")},
		{property("k", int32(70000)), "k", "70000", property("k", "70000")},
		{property("k", int64(math.MinInt64)), "k", "-9223372036854775808", property("k", "-9223372036854775808")},
		{property("k", float32(0.1)), "k", "0.1", property("k", "0.1")},
		{property("k", 2.5), "k", "2.5", property("k", "2.5")},
		{property("k", []byte{0}), "k", "AA==", property("k", "AA==")},
		{property("k", time.UnixMilli(5)), "k", "5", property("k", "5")},
	} {
		test.sent.Value = ""
		headers, body := s.toSTOMP(test.sent)
		value, present := headers[test.name]
		equal(t, test.name+" over STOMP", []any{value, present}, []any{test.value, true})
		want := test.sent
		if test.back != nil {
			want = test.back
		}
		got := s.back(headers, body)
		equal(t, test.name+" back", headersOf(got, want), headersOf(want, want))
	}
}

// headersOf renders a message's headers, but for those that the broker filled in where want has none.
func headersOf(m, want *amqp.Message) string {
	header, p := amqp.MessageHeader{Priority: 4}, amqp.MessageProperties{}
	if m.Header != nil {
		header.Durable, header.Priority = m.Header.Durable, m.Header.Priority
	}
	if m.Properties != nil {
		p = *m.Properties
	}
	if p.To = nil; want.Properties == nil || want.Properties.MessageID == nil {
		p.MessageID = nil
	}
	if want.Properties == nil || want.Properties.CreationTime == nil {
		p.CreationTime = nil
	}
	return fmt.Sprintf("%q %v %q", must((&amqp.Message{Header: &header, Properties: &p}).MarshalBinary()),
		m.Annotations["x-opt-jms-reply-to"], m.ApplicationProperties)
}

func TestMapsInActiveMQsShape(t *testing.T) {
	const (
		typed = `{"map":{"entry":[{"string":["name","Ann"]},{"string":"b","byte":1},{"string":"s","short":2},{"string":"i","int":3},` +
			`{"string":"l","long":4},{"string":"f","float":0.5},{"string":"d","double":6.0},{"string":"t","boolean":true},` +
			`{"string":"c","char":"ü"},{"string":"a","byte-array":"AP8="},{"string":"n","null":""}]}}`
		single = `{"map":{"entry":{"string":["k","7"]}}}`
	)
	for _, test := range []struct{ sent, plain, transformed string }{
		{typed, `{"name":"Ann","b":1,"s":2,"i":3,"l":4,"f":0.5,"d":6.0,"t":true,"c":"ü","a":"AP8=","n":null}`, typed},
		{`{"map":[{"entry":[{"string":["k","1"]},{"string":["k",7]}]}]}`, `{"k":"7"}`, single},
		{`{"map":{"entry":{"long":"5","string":"k"}}}`, `{"k":5}`, `{"map":{"entry":{"string":"k","long":5}}}`},
		{`{"map":""}`, `{}`, `{"map":""}`},
		{` {"k": "7"} `, `{"k":"7"}`, `{"k":"7"}`},
		{`{"map":{"zoom":3}}`, `{"map":{"zoom":3}}`, `{"map":{"zoom":3}}`},
		{`[1]`, `[1]`, `[1]`},
	} {
		withBroker(t, nil, func(f *fixture) {
			subscribers := map[*peer]string{
				f.subscriber("/topic/t"): test.plain, f.subscriber("/topic/t", "transformation:jms-map-json"): test.transformed,
			}
			f.connect().write(wire("SEND", test.sent, "destination:/topic/t", "transformation:jms-map-json", "content-type:text/plain"))
			for p, want := range subscribers {
				equal(f.T, test.sent, string(p.expect("MESSAGE", "transformation:jms-map-json", "content-type:application/json").Body), want)
			}
		})
	}
}

func TestTheDeclaredTypeOutranksATransformation(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connect().write(wire("SEND", "{}", "destination:q", "transformation:jms-map-json", "amq-msg-type:text"))
		f.subscriber("q").expect("MESSAGE", "amq-msg-type:text")
	})
}

func TestAMapPastTheLimitsIsLeftEncoded(t *testing.T) {
	var nested any
	for range 101 {
		nested = []any{nested}
	}
	s := connectBothSides(t)
	headers, body := s.toSTOMP(&amqp.Message{Value: map[string]any{"k": nested}})
	equal(t, "headers", []string{headers["amq-msg-type"], headers["jetbus-body-encoding"], headers["transformation"]}, []string{"map", "amqp", ""})
	equal(t, "back", strings.Count(fmt.Sprint(s.back(headers, body).Value), "["), 102)
}
