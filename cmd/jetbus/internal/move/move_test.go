package move

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/message/codec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start returns the host and port of a new broker.
func start(t *testing.T, queues map[string]jetbus.Settings) string {
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP, cfg.Queues = t.TempDir(), "127.0.0.1:0", "", "", queues
	cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}}
	b := must(jetbus.Start(context.Background(), cfg))
	t.Cleanup(func() { b.Close() })
	return b.AMQPAddr()
}

func queueAt(host string) End { return End{URL: "amqp://" + host + "/q"} }

func sessionAt(t *testing.T, host string) *amqp.Session {
	p := peer{End: queueAt(host)}
	if err := p.parse(); err != nil {
		t.Fatal(err)
	}
	if err := p.connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.close)
	return p.session
}

func fill(t *testing.T, host string, encoded ...[]byte) {
	sender := must(sessionAt(t, host).NewSender(t.Context(), "q", nil))
	var receipts []amqp.SendReceipt
	for _, m := range encoded {
		receipts = append(receipts, must(sender.SendWithReceipt(t.Context(), amqp.NewMessage(m), nil)))
	}
	for _, r := range receipts {
		if state, ok := must(r.Wait(t.Context())).(*amqp.StateRejected); ok {
			t.Fatal(state.Error)
		}
	}
}

func section(code uint64, value any) []byte {
	return codec.AppendValue(codec.AppendDescriptor(nil, code), value)
}

func text(s string) []byte { return section(0x77, s) }

func numbered(count int) (all [][]byte) {
	for i := range count {
		all = append(all, text(strconv.Itoa(i)))
	}
	return all
}

// takeAll returns the messages of the queue, up to a mark that it sends behind them.
func takeAll(t *testing.T, host string) (all [][]byte) {
	mark := slices.Concat(section(0x70, []any{true, uint8(0)}), text("the end"))
	fill(t, host, mark)
	receiver := must(sessionAt(t, host).NewReceiver(t.Context(), "q",
		&amqp.ReceiverOptions{Credit: 1000, RequestedSenderSettleMode: amqp.SenderSettleModeSettled.Ptr()}))
	defer receiver.Close(t.Context())
	for {
		m := slices.Concat(must(receiver.Receive(t.Context(), nil)).Data...)
		if bytes.HasSuffix(m, text("the end")) {
			return all
		}
		all = append(all, m)
	}
}

func takeTexts(t *testing.T, host string) (texts []string) {
	for _, encoded := range takeAll(t, host) {
		var m amqp.Message
		if err := m.UnmarshalBinary(encoded); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, m.Value.(string))
	}
	return texts
}

func wantNumbers(t *testing.T, got []string, from, to int) {
	t.Helper()
	var want []string
	for i := from; i < to; i++ {
		want = append(want, strconv.Itoa(i))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %d up to %d", got, from, to)
	}
}

func run(ctx context.Context, from, to string, o Options) (Result, error) {
	m, err := Open(ctx, queueAt(from), queueAt(to))
	if err != nil {
		return Result{}, err
	}
	if o.Progress == nil {
		o.Progress = func(Result) {}
	}
	if o.Window == 0 {
		o.Window = 32
	}
	o.Wait, o.Timeout = 100*time.Millisecond, time.Minute
	return m.Run(ctx, o)
}

// cable carries one connection to a broker, and keeps what the client sends.
type cable struct {
	host string
	cut  func()
	sent func() []byte
}

func cableTo(t *testing.T, host string) cable {
	return cableThrough(t, host, func(to io.Writer, client net.Conn) { _, _ = io.Copy(to, client) })
}

func cableThrough(t *testing.T, host string, carry func(to io.Writer, client net.Conn)) cable {
	listener, broker := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Dial("tcp", host))
	var (
		sent    bytes.Buffer
		running sync.WaitGroup
	)
	running.Go(func() {
		defer listener.Close()
		client := must(listener.Accept())
		running.Go(func() {
			_, _ = io.Copy(client, broker)
			client.Close()
		})
		carry(io.MultiWriter(&sent, broker), client)
		broker.Close()
	})
	t.Cleanup(running.Wait)
	return cable{listener.Addr().String(), func() { broker.Close() }, func() []byte { running.Wait(); return sent.Bytes() }}
}

func TestTheBytesOfAMessageAreKept(t *testing.T) {
	t.Parallel()
	// go-amqp cannot read the char, and would change each of the others.
	awkward := codec.Map{
		{Key: "z", Value: codec.Char('é')}, {Key: "a"}, {Key: "d", Value: codec.Decimal64{1}}, {Key: "s", Value: codec.Symbol("s")},
		{Key: "wide", Value: codec.Raw{0x71, 0, 0, 0, 1}},
	}
	annotated := slices.Concat(section(0x72, codec.Map{{Key: codec.Symbol("x-opt-jms-msg-type"), Value: int8(2)}}),
		section(0x73, []any{codec.UUID{1}, nil, nil, "subject", nil, uint64(7)}), section(0x74, awkward), section(0x77, awkward))
	// These are around the sizes at which a data section and a frame change their form.
	messages := [][]byte{annotated, section(0x77, nil), slices.Concat(section(0x76, []any{}), section(0x76, []any{nil}))}
	for _, size := range []int{0, 200, 255, 256, 65_500, 3 << 20} {
		messages = append(messages, section(0x75, bytes.Repeat([]byte{0x53}, size)))
	}
	from, to := start(t, nil), start(t, nil)
	fill(t, from, messages...)
	wire := cableTo(t, to)
	if r, err := run(t.Context(), from, wire.host, Options{Count: len(messages)}); err != nil || r.Moved != len(messages) || r.MayRepeat != 0 {
		t.Fatalf("%+v, %v", r, err)
	}
	if !bytes.Contains(wire.sent(), annotated) {
		t.Error("the first message did not go out as it came in")
	}
	got := takeAll(t, to)
	if !slices.EqualFunc(got, messages, bytes.HasSuffix) { // a broker adds a header
		t.Errorf("got %.60x, want %.60x", got, messages)
	}
}

func TestOnlyTheHopsOwnPartsChange(t *testing.T) {
	now := time.UnixMilli(1_000_000)
	header := func(ttl any) []byte { return section(0x70, []any{true, uint8(7), ttl}) }
	expiring := func(left int64) []byte {
		return section(0x73, []any{"id", nil, nil, nil, nil, nil, nil, nil, codec.Timestamp(now.UnixMilli() + left)})
	}
	hop, hour := section(0x71, codec.Map{{Key: codec.Symbol("x-opt-lock-token"), Value: "t"}}), uint32(3_600_000)
	for name, c := range map[string]struct{ in, want [][]byte }{
		"a time to live as sent":   {[][]byte{header(hour), hop, expiring(5000)}, [][]byte{header(uint32(5000)), expiring(5000)}},
		"one that is shorter":      {[][]byte{header(uint32(10)), expiring(5000)}, nil},
		"an expiry that is past":   {[][]byte{header(hour), expiring(-1)}, nil},
		"no time to live":          {[][]byte{header(nil), expiring(5000)}, nil},
		"no expiry":                {[][]byte{header(hour), text("a")}, nil},
		"no header":                {[][]byte{hop, expiring(5000)}, [][]byte{expiring(5000)}},
		"sections out of order":    {[][]byte{text("a"), hop, header(hour)}, nil},
		"a header that is no list": {[][]byte{section(0x70, "x"), expiring(5000)}, nil},
		"what cannot be read":      {[][]byte{header(hour), {0x00, 0x53}}, nil},
	} {
		if c.want == nil {
			c.want = c.in
		}
		if got, want := passOn(slices.Concat(c.in...), now), slices.Concat(c.want...); !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, want %x", name, got, want)
		}
	}
}

func TestACountAndThenTheRestMoveInOrder(t *testing.T) {
	t.Parallel()
	from, to := start(t, nil), start(t, nil)
	fill(t, from, numbered(500)...)
	for _, c := range []struct{ count, want int }{{70, 70}, {0, 430}, {5, 0}} {
		if r, err := run(t.Context(), from, to, Options{Count: c.count}); err != nil || r.Moved != c.want {
			t.Fatalf("a count of %d gave %+v, %v", c.count, r, err)
		}
	}
	wantNumbers(t, takeTexts(t, to), 0, 500)
	wantNumbers(t, takeTexts(t, from), 0, 0)
}

func TestFollowingEndsCleanlyWhenInterrupted(t *testing.T) {
	t.Parallel()
	from, to := start(t, nil), start(t, nil)
	fill(t, from, numbered(300)...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r, err := run(ctx, from, to, Options{Follow: true, Progress: func(r Result) {
		if r.Moved == 100 {
			interrupt()
		}
	}})
	if err != nil || r.MayRepeat != 0 {
		t.Fatalf("%+v, %v", r, err)
	}
	wantNumbers(t, takeTexts(t, to), 0, r.Moved)
	wantNumbers(t, takeTexts(t, from), r.Moved, 300)
}

func TestARefusalLeavesEachMessageInOnePlace(t *testing.T) {
	t.Parallel()
	for _, window := range []int{1, 32} {
		from, to := start(t, nil), start(t, map[string]jetbus.Settings{"q": {RequiresSession: true}})
		var messages [][]byte
		for i, m := range numbered(100) {
			if i != 50 {
				m = slices.Concat(section(0x73, append(make([]any, 10), "a session")), m)
			}
			messages = append(messages, m)
		}
		fill(t, from, messages...)
		r, err := run(t.Context(), from, to, Options{Window: window})
		if err == nil || !strings.Contains(err.Error(), "the target") || r.Moved != 50+r.Overtook || r.Overtook >= window || r.MayRepeat != 0 {
			t.Fatalf("a window of %d gave %+v, %v", window, r, err)
		}
		left := takeTexts(t, from)
		if left[0] != "50" {
			t.Errorf("the source begins with %s", left[0])
		}
		wantNumbers(t, left[1:], r.Moved+1, 100)
	}
}

func TestACutLosesNothingAndRepeatsNoMoreThanItSays(t *testing.T) {
	t.Parallel()
	for i, role := range []string{"source", "target"} {
		brokers := []string{start(t, nil), start(t, nil)}
		fill(t, brokers[0], numbered(400)...)
		ends, wire := slices.Clone(brokers), cableTo(t, brokers[i])
		ends[i] = wire.host
		first, err := run(t.Context(), ends[0], ends[1], Options{Progress: func(r Result) {
			if r.Moved == 150 {
				wire.cut()
			}
		}})
		if err == nil || !strings.Contains(err.Error(), "the "+role) || first.MayRepeat > 3*32 {
			t.Fatalf("a cut at the %s gave %+v, %v", role, first, err)
		}
		must(run(t.Context(), brokers[0], brokers[1], Options{}))
		got := takeTexts(t, brokers[1])
		if len(got)-400 > first.MayRepeat {
			t.Errorf("a cut at the %s repeated %d, and said %d", role, len(got)-400, first.MayRepeat)
		}
		slices.SortFunc(got, func(a, b string) int { return must(strconv.Atoi(a)) - must(strconv.Atoi(b)) })
		wantNumbers(t, slices.Compact(got), 0, 400)
	}
}

// losingCredit returns a way to a broker that gets less credit than was issued, as Artemis does after a message that it cannot convert.
func losingCredit(t *testing.T, host string, lost uint32) string {
	const flowCode, creditPlace = 0x13, 6
	return cableThrough(t, host, func(to io.Writer, client net.Conn) {
		for in := newVerbatim(client); in.readFrame() == nil; {
			frame := in.frame
			if body := frame[frameHeaderSize:]; is(body, flowCode, "amqp:flow:list") && len(fieldsOf(body)) > creditPlace {
				var fields []any
				for _, f := range fieldsOf(body) {
					fields = append(fields, codec.Raw(f))
				}
				credit := fieldAt(fieldsOf(body), creditPlace)
				fields[creditPlace] = max(credit.Uint(), lost) - lost
				frame = resized(slices.Concat(frame[:frameHeaderSize], section(flowCode, fields)))
			}
			_, _ = to.Write(frame)
		}
	}).host
}

func TestASourceThatHasLostCreditIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	from, to := start(t, nil), start(t, nil)
	fill(t, from, numbered(100)...)
	if r, err := run(t.Context(), losingCredit(t, from, 3), to, Options{}); err != nil || r.Moved != 100 {
		t.Fatalf("%+v, %v", r, err)
	}
	wantNumbers(t, takeTexts(t, to), 0, 100)
}

func TestTheWindowNarrowsForLargeMessagesAndOpensAgain(t *testing.T) {
	c := credit{window: 256}
	pass := func(count, size int) (open int) {
		for range count {
			c.extend()
			c.settle(size)
		}
		c.extend()
		return c.granted - c.settled
	}
	got := []int{pass(0, 0), pass(300, 100), pass(300, windowBytes/4), pass(300, 100)}
	if want := []int{1, 256, 4, 256}; !slices.Equal(got, want) {
		t.Errorf("the windows are %v, want %v", got, want)
	}
}

func TestAQueueIsNotMovedIntoItself(t *testing.T) {
	t.Parallel()
	host := start(t, map[string]jetbus.Settings{"q": {}})
	at := func(address, namespace string) End {
		return End{URL: fmt.Sprintf("amqp://%s/%s", host, address), Namespace: namespace}
	}
	for _, c := range []struct {
		from, to End
		refused  bool
	}{
		{at("q", ""), at("queue://q", ""), true},
		{at("q", ""), queueAt(cableTo(t, host).host), true},
		{at("q", ""), at("q", "default"), true},
		{at("t/Subscriptions/s", ""), at("topic://t", ""), true},
		{at("a::b", ""), at("a", ""), true},
		{at("q", ""), at("q", "billing"), false},
		{at("q/$DeadLetterQueue", ""), at("q", ""), true},
		{at("q/$DeadLetterQueue", ""), at("other", ""), false},
	} {
		m, err := Open(t.Context(), c.from, c.to)
		if err == nil {
			m.close()
		}
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "into itself") {
			t.Errorf("from %v to %v: %v", c.from, c.to, err)
		}
	}
}

func TestAMisspeltNamespaceIsNotTakenForTheDefault(t *testing.T) {
	t.Parallel()
	from, to := queueAt(start(t, nil)), queueAt(start(t, nil))
	from.Namespace, to.Namespace = "Billing", "biling"
	if _, err := Open(t.Context(), from, to); exit.CodeOf(err) != exit.NotFound || !strings.Contains(err.Error(), `the target has no namespace "biling"`) {
		t.Errorf("got %v", err)
	}
}
