package stomp_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	gostomp "github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"

	"jetbus"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func start(t testing.TB) *jetbus.Broker {
	cfg := jetbus.DefaultConfig()
	cfg.Data = t.TempDir()
	cfg.AMQP, cfg.STOMP, cfg.HTTP = "127.0.0.1:0", "127.0.0.1:0", ""
	cfg.MaxMessageSize = 4 << 20
	b := must(jetbus.Start(context.Background(), cfg))
	t.Cleanup(func() { check(b.Close()) })
	return b
}

// bothSides has a real client of each protocol on the whole broker. Each sends
// to a queue that the other reads.
type bothSides struct {
	ctx          context.Context
	stomp        *gostomp.Conn
	subscription *gostomp.Subscription
	sender       *amqp.Sender
	receiver     *amqp.Receiver
}

func connectBothSides(t *testing.T) *bothSides {
	b := start(t)
	s := &bothSides{ctx: t.Context(), stomp: must(gostomp.Dial("tcp", b.STOMPAddr()))}
	t.Cleanup(func() { check(s.stomp.Disconnect()) })
	s.subscription = must(s.stomp.Subscribe("/queue/to-stomp", gostomp.AckClientIndividual))
	t.Cleanup(func() { unsubscribe(s.subscription) })

	conn := must(amqp.Dial(s.ctx, "amqp://"+b.AMQPAddr(), nil))
	t.Cleanup(func() { conn.Close() })
	session := must(conn.NewSession(s.ctx, nil))
	s.sender = must(session.NewSender(s.ctx, "to-stomp", nil))
	s.receiver = must(session.NewReceiver(s.ctx, "to-amqp", nil))
	return s
}

func (s *bothSides) send(destination string, body []byte, headers ...string) {
	check(s.stomp.Send(destination, "", body, gostomp.SendOpt.Receipt, func(f *frame.Frame) error {
		for _, h := range headers {
			if h == "uncounted" {
				f.Header.Del(frame.ContentLength)
			} else {
				name, value, _ := strings.Cut(h, "=")
				f.Header.Add(name, value)
			}
		}
		return nil
	}))
}

func (s *bothSides) toAMQP(body []byte, headers ...string) *amqp.Message {
	s.send("/queue/to-amqp", body, headers...)
	m := must(s.receiver.Receive(s.ctx, nil))
	check(s.receiver.AcceptMessage(s.ctx, m))
	return m
}

func (s *bothSides) toSTOMP(m *amqp.Message) (headers map[string]string, body []byte) {
	check(s.sender.Send(s.ctx, m, nil))
	return s.receive()
}

// receive returns the headers that describe the message and not its delivery.
func (s *bothSides) receive() (headers map[string]string, body []byte) {
	m := must(s.subscription.Read())
	check(s.stomp.Ack(m))
	headers = map[string]string{}
	for i := range m.Header.Len() {
		name, value := m.Header.GetAt(i)
		if _, repeated := headers[name]; repeated {
			panic("repeated header " + name)
		}
		headers[name] = value
	}
	for _, name := range []string{"content-length", "destination", "subscription", "message-id", "ack", "redelivered"} {
		delete(headers, name)
	}
	return headers, m.Body
}

const year2100 = 4102444800000

func TestHeadersToAMQP(t *testing.T) {
	s := connectBothSides(t)
	m := s.toAMQP([]byte("grüß"), "content-type=text/plain", "correlation-id=ID:AMQP_ULONG:7", "reply-to=/topic/answers",
		"type=order", "priority=7", "persistent=true", "timestamp=1000", fmt.Sprint("expires=", year2100), "amqp-message-id=mine",
		"JMSXGroupID=g", "JMSXGroupSeq=2", "a:b=c\n\\", "n=1", "n=2", "jetbus-property-n=3", "jetbus-property-type=own",
		"message-id=x", "redelivered=true", "JMSXUserID=root")
	equal(t, "header", m.Header, &amqp.MessageHeader{Durable: true, Priority: 7})
	equal(t, "annotations", m.Annotations,
		amqp.Annotations{"x-opt-jms-msg-type": int8(5), "x-opt-jms-dest": int8(0), "x-opt-jms-reply-to": int8(1)})
	equal(t, "times", []int64{m.Properties.CreationTime.UnixMilli(), m.Properties.AbsoluteExpiryTime.UnixMilli()}, []int64{1000, year2100})
	m.Properties.CreationTime, m.Properties.AbsoluteExpiryTime = nil, nil
	equal(t, "properties", m.Properties, &amqp.MessageProperties{
		MessageID: "mine", To: new("to-amqp"), Subject: new("order"), ReplyTo: new("answers"), CorrelationID: uint64(7),
		ContentType: new("text/plain"), GroupID: new("g"), GroupSequence: new(uint32(2)),
	})
	equal(t, "application", m.ApplicationProperties, map[string]any{"a:b": "c\n\\", "n": "1", "type": "own"})
	equal(t, "body", m.Value, any("grüß"))

	first, second := s.toAMQP(nil), s.toAMQP(nil)
	equal(t, "default header", first.Header, &amqp.MessageHeader{Priority: 4})
	if id := first.Properties.MessageID.(string); !strings.HasPrefix(id, "ID:") || id == second.Properties.MessageID {
		t.Errorf("the ids are %v and %v", id, second.Properties.MessageID)
	}
}

func TestTextOrBytes(t *testing.T) {
	s := connectBothSides(t)
	for _, test := range []struct {
		body    string
		headers []string
		text    bool
	}{
		{"x", nil, false},
		{"", nil, false},
		{"x", []string{"uncounted"}, true},
		{"", []string{"uncounted"}, true},
		{"\xff", []string{"uncounted"}, false},
		{"{}", []string{"content-type=application/json"}, true},
		{"\xff\x00", []string{"content-type=text/plain"}, false},
		{"a\x00b", []string{"amq-msg-type=text"}, true},
		{"x", []string{"amq-msg-type=bytes", "content-type=text/plain", "uncounted"}, false},
	} {
		m, what := s.toAMQP([]byte(test.body), test.headers...), fmt.Sprintf("%q %v", test.body, test.headers)
		want := []any{int8(3), nil, test.body}
		if test.text {
			want = []any{int8(5), test.body, ""}
		}
		equal(t, what, []any{m.Annotations["x-opt-jms-msg-type"], m.Value, string(m.GetData())}, want)
	}
}

func TestHeadersToSTOMP(t *testing.T) {
	headers, body := connectBothSides(t).toSTOMP(&amqp.Message{
		Header:      &amqp.MessageHeader{Durable: true, Priority: 200},
		Annotations: amqp.Annotations{"x-opt-jms-reply-to": int8(0)},
		Properties: &amqp.MessageProperties{
			MessageID: amqp.UUID{15: 1}, CorrelationID: []byte{0xab}, ReplyTo: new("answers"), Subject: new("a\nreceipt-id:1"),
			ContentType: new("text/plain"), CreationTime: new(time.UnixMilli(1000)), AbsoluteExpiryTime: new(time.UnixMilli(year2100)),
		},
		ApplicationProperties: map[string]any{
			"int": int32(-5), "bool": true, "double": 2.5, "null": nil, "a:\r\n": "\n\n\x00MESSAGE\n", "": "nameless",
			"content-length": int32(0), "ack": "x", "redelivered": "true", "transaction": "t", "jetbus-property-x": "y",
		},
		Value: "grüß\x00",
	})
	equal(t, "body", string(body), "grüß\x00")
	equal(t, "headers", headers, map[string]string{
		"persistent": "true", "priority": "9", "timestamp": "1000", "expires": fmt.Sprint(year2100), "amq-msg-type": "text",
		"amqp-message-id": "ID:AMQP_UUID:00000000-0000-0000-0000-000000000001", "correlation-id": "ID:AMQP_BINARY:AB",
		"reply-to": "/queue/answers", "type": "a\nreceipt-id:1", "content-type": "text/plain",
		"int": "-5", "bool": "true", "double": "2.5", "a:\r\n": "\n\n\uFFFDMESSAGE\n", "jetbus-property-": "nameless",
		"jetbus-property-content-length": "0", "jetbus-property-ack": "x", "jetbus-property-redelivered": "true",
		"jetbus-property-transaction": "t", "jetbus-property-jetbus-property-x": "y",
	})
}

func TestALargeJavaObjectStaysBytes(t *testing.T) {
	s := connectBothSides(t)
	large := bytes.Repeat([]byte{0xac, 0xed, 0}, 1<<20)
	headers, body := s.toSTOMP(&amqp.Message{
		Properties: &amqp.MessageProperties{ContentType: new("application/x-java-serialized-object")}, Data: [][]byte{large[:9], large[9:]},
	})
	equal(t, "Java object", []any{headers["amq-msg-type"], headers["jetbus-body-encoding"], bytes.Equal(body, large)}, []any{"object", "", true})
}

func TestAMessageCanBeSentOnWithItsHeaders(t *testing.T) {
	s := connectBothSides(t)
	for _, replyTo := range []string{"/queue/r", "/topic/r", "r", "https://elsewhere/"} {
		s.send("/queue/to-stomp", []byte("x"), "reply-to="+replyTo, "correlation-id=c", "k= v ", "jetbus-property-type=own", "uncounted")
		first, body := s.receive()
		equal(t, "headers", []string{first["reply-to"], first["k"], first["jetbus-property-type"]}, []string{replyTo, " v ", "own"})
		var headers []string
		for name, value := range first {
			headers = append(headers, name+"="+value)
		}
		s.send("/queue/to-stomp", body, headers...)
		second, _ := s.receive()
		equal(t, "sent on", second, first)
	}
}

func TestAnErrorOutlivesUnreadInput(t *testing.T) {
	conn := must(net.Dial("tcp", start(t).STOMPAddr()))
	defer conn.Close()
	must(io.WriteString(conn, wire("CONNECT", "", "accept-version:1.2")+wire("SEND", strings.Repeat("x", 32<<20), "destination:q")))
	if output := string(must(io.ReadAll(conn))); !strings.HasSuffix(output, "--max-message-size\x00\n") {
		t.Errorf("got %q", output)
	}
}

func TestAClientThatHasStoppedWritingGetsItsReceipts(t *testing.T) {
	conn := must(net.Dial("tcp", start(t).STOMPAddr()))
	defer conn.Close()
	must(io.WriteString(conn, wire("CONNECT", "", "accept-version:1.2")+strings.Repeat(wire("SEND", "x", "destination:q", "receipt:r"), 2000)))
	check(conn.(*net.TCPConn).CloseWrite())
	equal(t, "receipts", strings.Count(string(must(io.ReadAll(conn))), "RECEIPT\n"), 2000)
}
