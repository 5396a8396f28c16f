package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
)

// shell runs commands against one port of a broker.
type shell struct {
	*testing.T
	broker *jetbus.Broker
	url    string
}

// overEachProtocol runs a test on a new broker for each protocol.
func overEachProtocol(t *testing.T, configure func(*jetbus.Config), test func(s shell)) {
	for _, scheme := range []string{"amqp", "stomp"} {
		t.Run(scheme, func(t *testing.T) {
			test(newOperator(t, configure).over(scheme))
		})
	}
}

func (s shell) over(scheme string) shell {
	s.url = scheme + "://" + map[string]string{"amqp": s.broker.AMQPAddr(), "stomp": s.broker.STOMPAddr()}[scheme]
	return s
}

// try returns what a command says as it fails, or nothing if it succeeds.
func (s shell) try(ctx context.Context, in io.Reader, out io.Writer, args ...string) (complaint string) {
	var stderr strings.Builder
	code := run(ctx, slices.Concat(args[:1], []string{"--url", s.url}, args[1:]), &streams{in: in, out: out, err: &stderr})
	if (code == 0) != (stderr.Len() == 0) {
		s.Errorf("%q ended with %d and said %q", args, code, stderr.String())
	}
	return stderr.String()
}

func (s shell) run(input string, args ...string) (output string) {
	s.Helper()
	var stdout strings.Builder
	if complaint := s.try(s.Context(), strings.NewReader(input), &stdout, args...); complaint != "" {
		s.Fatalf("%q: %s", args, complaint)
	}
	return stdout.String()
}

func (s shell) fails(says, input string, args ...string) {
	s.Helper()
	complaint := s.try(s.Context(), strings.NewReader(input), io.Discard, args...)
	if !strings.Contains(complaint, says) || strings.Contains(complaint, "secret") {
		s.Errorf("%.200q says %q, want %q and no password", args, complaint, says)
	}
}

func (s shell) takeJSON(queue string) (m map[string]any) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.run("", "receive", queue, "--count=1", "--json")), &m); err != nil {
		s.Fatal(err)
	}
	return m
}

func (s shell) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

// charWriter turns a float with the bits of x into that char, which go-amqp cannot write.
type charWriter struct{ net.Conn }

const floatX, charX = "\x72\x00\x00\x00x", "\x73\x00\x00\x00x"

func (w charWriter) Write(p []byte) (int, error) {
	return io.WriteString(w.Conn, strings.ReplaceAll(string(p), floatX, charX))
}

// sendAMQP puts in the queue q what the send command cannot.
func (s shell) sendAMQP(m *amqp.Message) {
	nc, err := net.Dial("tcp", s.broker.AMQPAddr())
	s.equal(err, nil)
	conn, err := amqp.NewConn(s.Context(), charWriter{nc}, nil)
	s.equal(err, nil)
	defer conn.Close()
	session, err := conn.NewSession(s.Context(), nil)
	s.equal(err, nil)
	sender, err := session.NewSender(s.Context(), "q", nil)
	s.equal(err, nil)
	s.equal(sender.Send(s.Context(), m, nil), nil)
}

type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) { return len(p), w(p) }

func TestBodiesComeFromArgumentsOrInput(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.run("ignored", "send", "q", "a,b", "", "grüß", "\xfe")
		s.run("whole\ninput", "send", "q")
		s.run("one\r\n\n\x00\xff", "send", "q", "--lines")
		s.equal(s.run("", "receive", "q", "--count=8"), "a,b\n\ngrüß\n\xfe\nwhole\ninput\none\n\n\x00\xff\n")
		s.equal(s.run("", "receive", "q", "--timeout=20ms"), "")
		s.run("", "send", "q", "--", "-5", "--topic")
		s.equal(s.run("", "receive", "q", "--count=2"), "-5\n--topic\n")
		s.fails("only 0 of 2 messages came", "", "receive", "q", "--timeout=20ms", "--count=2")
	})
}

func TestManyLinesKeepTheirOrder(t *testing.T) {
	var lines strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&lines, i)
	}
	lines.WriteString(strings.Repeat("x", 1<<20) + "\n")
	overEachProtocol(t, nil, func(s shell) {
		s.run(lines.String(), "send", "q", "--lines")
		s.equal(s.run("", "receive", "q", "--count=2001") == lines.String(), true)
	})
}

func TestHeadersAreTheSameOverBothProtocols(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		for _, scheme := range []string{"amqp", "stomp"} {
			s.run("", "send", "q", "<text>", "--priority=0", "--ttl=1h", "--correlation-id=ID:AMQP_ULONG:7", "--reply-to=/topic/r",
				"--property", "a:b=c=d;e=\n", "--property", "type=own", "--property", "größe=")
			m := s.over(scheme).takeJSON("q")
			sent, _ := time.Parse(time.RFC3339, fmt.Sprint(m["timestamp"]))
			expires, _ := time.Parse(time.RFC3339, fmt.Sprint(m["expires"]))
			s.equal(expires.Sub(sent).Round(time.Minute), time.Hour)
			s.equal(strings.HasPrefix(fmt.Sprint(m["messageId"]), "ID:"), true)
			s.equal(m, map[string]any{
				"messageId": m["messageId"], "timestamp": m["timestamp"], "expires": m["expires"],
				"correlationId": "ID:AMQP_ULONG:7", "replyTo": "/topic/r", "priority": 0.0, "persistent": true, "deliveryCount": 1.0,
				"properties": map[string]any{"a:b": "c=d;e=\n", "type": "own", "größe": ""}, "text": "<text>",
			})

			s.run("\xff\x00", "send", "q")
			s.equal(s.over(scheme).takeJSON("q")["bytes"], "/wA=")
		}
	})
}

func TestAGroupAndATypeReachSessionsAndRules(t *testing.T) {
	sales := jetbus.Subscription{Settings: jetbus.Settings{RequiresSession: true}, Rules: map[string]jetbus.Rule{"r": {SQL: "sys.Label = 'sale'"}}}
	configure := func(cfg *jetbus.Config) {
		cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: map[string]jetbus.Subscription{"s": sales}}}
	}
	overEachProtocol(t, configure, func(s shell) {
		s.run("", "send", "--topic", "t", "no type", "--group=g")
		s.run("", "send", "--topic", "t", "no group", "--type=sale")
		s.run("", "send", "--topic", "t", "both", "--group=g", "--type=sale")
		s.equal(s.run("", "receive", "t/Subscriptions/s", "--count=1"), "both\n")
	})
}

func TestAStructuredBodyIsPrintedAsJSON(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.sendAMQP(&amqp.Message{Value: map[any]any{int32(1): math.NaN(), "l": []any{true, nil}}})
		s.sendAMQP(&amqp.Message{Sequence: [][]any{{"a"}, {[]byte{1}}}})
		s.equal(s.run("", "receive", "q", "--count=2"), `{"1":"NaN","l":[true,null]}`+"\n"+`["a","AQ=="]`+"\n")
	})
}

func TestWhatIsNotPrintedStaysUnmarked(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.run("", "send", "q", "a", "b", "c", "d", "e")
		s.equal(s.run("", "receive", "q", "--count=2"), "a\nb\n")

		full := writerFunc(func([]byte) error { return errors.New("disk full") })
		s.equal(s.try(s.Context(), nil, full, "receive", "q"), "jetbus: cannot write a message out, so it stays with the broker: disk full\n")

		ctx, interrupt := context.WithCancel(s.Context())
		s.equal(s.try(ctx, nil, writerFunc(func([]byte) error { interrupt(); return nil }), "receive", "q"), "")

		for _, text := range []string{"d", "e"} {
			m := s.takeJSON("q")
			s.equal([]any{m["text"], m["deliveryCount"]}, []any{text, 1.0})
		}
	})
}

func TestReceiveFailsIfAPrintedMessageWasNotRemoved(t *testing.T) {
	overEachProtocol(t, func(cfg *jetbus.Config) { cfg.LockDuration, cfg.MaxDeliveries = time.Millisecond, 1 }, func(s shell) {
		s.run("", "send", "q", "a")
		slow := writerFunc(func([]byte) error { // until the lock has run out
			s.try(s.Context(), nil, io.Discard, "receive", "q/$DeadLetterQueue", "--count=1")
			return nil
		})
		s.equal(strings.Contains(s.try(s.Context(), nil, slow, "receive", "q", "--count=1"), "--lock-duration"), true)
	})
}

func TestAValueThatCannotBeDecodedDoesNotBlockItsQueue(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.sendAMQP(&amqp.Message{Value: math.Float32frombits('x')})
		s.over("amqp").fails("stomp://", "", "receive", "q", "--count=1")
		s.equal(strings.HasSuffix(s.over("stomp").run("", "receive", "q", "--count=1"), charX+"\n"), true)
		s.sendAMQP(&amqp.Message{Value: []any{math.Float32frombits('x')}})
		s.equal(s.over("stomp").run("", "receive", "q", "--count=1"), `["x"]`+"\n")
	})
}

func TestSendSaysWhichMessageFailed(t *testing.T) {
	overEachProtocol(t, func(cfg *jetbus.Config) { cfg.MaxMessageSize = 4096 }, func(s shell) {
		good := strings.Repeat("a\n", 300)
		s.fails("message 301 failed", good+strings.Repeat("x", 5000)+"\n"+good, "send", "q", "--lines")
		s.equal(s.run("", "receive", "q", "--count=300"), good)
	})
}

func TestTopic(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.run("", "send", "n", "to the queue")
		var out strings.Builder
		done := make(chan string, 1)
		go func() { done <- s.try(s.Context(), nil, &out, "receive", "n", "--topic", "--count=1") }()
		for len(done) == 0 { // a topic keeps nothing for a subscriber that is yet to come
			s.run("", "send", "n", "--topic", "to the topic")
		}
		s.equal(<-done+out.String(), "to the topic\n")
		s.equal(s.run("", "receive", "n", "--count=1")+s.run("", "receive", "n", "--timeout=20ms"), "to the queue\n")
	})
}

func TestSendIsInterruptedWhileItWaitsForInput(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		in, typed := io.Pipe()
		defer typed.Close()
		ctx, interrupt := context.WithCancel(s.Context())
		done := make(chan string)
		go func() { done <- s.try(ctx, in, io.Discard, "send", "q", "--lines") }()
		_, err := io.WriteString(typed, "at once\n")
		s.equal(err, nil)
		s.equal(s.run("", "receive", "q", "--count=1"), "at once\n")
		interrupt()
		s.equal(<-done, "jetbus: interrupted at message 2, with all before it stored and the rest in doubt\n")
	})
}

func TestReceiveSaysWhenTheBrokerIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := despiteInterrupt(t.Context(), func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if !strings.Contains(fmt.Sprint(err), "did not confirm within 30s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestReceiveSaysWhenTheBrokerStops(t *testing.T) {
	overEachProtocol(t, nil, func(s shell) {
		s.run("", "send", "q", "a")
		complaint := s.try(s.Context(), nil, writerFunc(func([]byte) error { go s.broker.Close(); return nil }), "receive", "q")
		s.equal(strings.Contains(complaint, "shutting down"), true)
	})
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	overEachProtocol(t, func(cfg *jetbus.Config) { cfg.NoAutoCreate = true }, func(s shell) {
		s.fails(`"nowhere"`, "", "send", "nowhere", "a")
		s.fails(`"nowhere"`, "", "receive", "nowhere")
	})
	overEachProtocol(t, func(cfg *jetbus.Config) { cfg.MaxMessageSize = 4096 }, func(s shell) {
		s.url = strings.Replace(s.url, "://", "://ann:secret%2F@", 1)
		s.fails("--max-message-size", strings.Repeat("x", 8<<20), "send", "q")
		s.fails("write NAME, /queue/NAME or /topic/NAME", "", "send", "/elsewhere/x", "a")
		s.fails("from 0 to 9", "", "send", "q", "--priority=10")
		s.fails("at least 1ms", "", "send", "q", "--ttl=500us")
		s.fails("is not a time", "", "send", "q", "--ttl=-1s")
		s.fails("either it or the bodies", "", "send", "q", "a", "--lines")

		s.url = "stomp://ann:secret@" + s.broker.AMQPAddr()
		s.fails("the broker's STOMP port", "", "send", "q", "a")
		s.url = "amqp://ann:secret@" + s.broker.STOMPAddr()
		s.fails("the broker's AMQP port", "", "receive", "q")
	})
}

func TestABadURLIsNotEchoed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	vacant := listener.Addr().String()
	shell{T: t, url: "amqp://ann:secret@" + vacant}.fails("no broker answers at "+vacant, "", "send", "q", "a")
	for _, url := range []string{"secret:secret@", "http://ann:secret@", "amqp://ann:secret/@", "amqp://secret:1#@", "amqp://ann:secret%@"} {
		shell{T: t, url: url + vacant}.fails("must be amqp://HOST", "", "receive", "q")
	}
}

func TestControlsAreEscapedForATerminal(t *testing.T) {
	const text = "a\x1b[2J\n\x00\x7f\u009b\u202eé\uFFFD"
	s := shell{T: t}
	s.equal(string(escapeControls([]byte(text+"\xff"))), `a\x1b[2J\n\x00\u007f\u009b\u202eé`+"\uFFFD"+`\xff`)

	quoted, _ := json.Marshal(text)
	var again string
	s.equal(json.Unmarshal(escapeControls(quoted), &again), nil)
	s.equal(again, text)
}
