package wire_test

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"jetbus/bridge/amqp/wire"
	"jetbus/internal/fuzztest"
	"jetbus/jms/message/codec"
)

var (
	someMap   = wire.NewMap(codec.Map{{Key: codec.Symbol("key"), Value: int32(7)}})
	someError = &wire.Error{Condition: wire.NotFound, Description: strings.Repeat("long ", 60), Info: someMap}
	someNode  = wire.Terminus{
		Address: "orders", Durable: 2, ExpiryPolicy: wire.ExpiryNever, Timeout: 9, Dynamic: true,
		DynamicNodeProperties: someMap, Capabilities: []string{"topic", "shared"},
	}
)

// samples has each performative with all of its fields, and with as few as it can.
var samples = []wire.Performative{
	&wire.Open{},
	&wire.Open{
		ContainerID: "c", Hostname: "h", MaxFrameSize: 4096, ChannelMax: 7, IdleTimeout: 30000,
		OfferedCapabilities: []string{"a"}, DesiredCapabilities: []string{"b", "c"}, Properties: someMap,
	},
	&wire.Begin{},
	&wire.Begin{
		RemoteChannel: wire.Some(0), NextOutgoingID: 1, IncomingWindow: 2, OutgoingWindow: math.MaxUint32, HandleMax: 4,
		OfferedCapabilities: []string{"a"}, DesiredCapabilities: []string{"b"}, Properties: someMap,
	},
	&wire.Attach{},
	&wire.Attach{Target: &wire.Target{Coordinator: true, Terminus: wire.Terminus{Capabilities: []string{"amqp:local-transactions"}}}},
	&wire.Attach{
		Name: "n", Handle: 300, Role: wire.Receiver, SndSettleMode: wire.Settled, RcvSettleMode: wire.Second,
		Source: &wire.Source{
			Terminus: someNode, DistributionMode: wire.DistributionCopy, Filter: someMap,
			DefaultOutcome: wire.State{Code: wire.CodeReleased}, Outcomes: []string{wire.CodeAccepted.Symbol()},
		},
		Target: &wire.Target{Terminus: someNode}, Unsettled: someMap, IncompleteUnsettled: true,
		InitialDeliveryCount: wire.Some(0), MaxMessageSize: 1 << 40,
		OfferedCapabilities: []string{"a"}, DesiredCapabilities: []string{"b"}, Properties: someMap,
	},
	&wire.Flow{},
	&wire.Flow{
		NextIncomingID: wire.Some(1), IncomingWindow: 2, NextOutgoingID: 3, OutgoingWindow: 4, Handle: wire.Some(0),
		DeliveryCount: wire.Some(6), LinkCredit: wire.Some(7), Available: wire.Some(8), Drain: true, Echo: true, Properties: someMap,
	},
	&wire.Transfer{},
	&wire.Transfer{
		Handle: 1, DeliveryID: wire.Some(2), DeliveryTag: []byte("tag"), MessageFormat: wire.Some(0x80013700), Settled: true,
		More: true, State: wire.State{Transactional: true, TxnID: []byte("t")}, Resume: true, Aborted: true,
	},
	&wire.Disposition{},
	&wire.Disposition{Role: wire.Receiver, First: 1, Last: 9, Settled: true, State: wire.State{Code: wire.CodeAccepted}},
	&wire.Disposition{State: wire.State{Code: wire.CodeRejected, Error: someError}},
	&wire.Disposition{State: wire.State{Code: wire.CodeModified, DeliveryFailed: true, UndeliverableHere: true, MessageAnnotations: someMap}},
	&wire.Disposition{State: wire.State{Code: wire.CodeReceived, SectionNumber: 1, SectionOffset: 2}},
	&wire.Disposition{State: wire.State{Code: wire.CodeDeclared, TxnID: []byte("t")}},
	&wire.Disposition{State: wire.State{Code: wire.CodeAccepted, Transactional: true, TxnID: []byte("t")}},
	&wire.Detach{},
	&wire.Detach{Handle: 1, Closed: true, Error: someError},
	&wire.End{},
	&wire.End{Error: someError},
	&wire.Close{},
	&wire.Close{Error: &wire.Error{Condition: wire.ConnectionForced}},
	&wire.SASLMechanisms{Mechanisms: []string{"PLAIN", "ANONYMOUS"}},
	&wire.SASLInit{Mechanism: "PLAIN", InitialResponse: []byte("\x00u\x00p"), Hostname: "h"},
	&wire.SASLChallenge{Challenge: []byte("c")},
	&wire.SASLResponse{Response: []byte("r")},
	&wire.SASLOutcome{Code: wire.SASLSysTemp, AdditionalData: []byte("d")},
}

// parse decodes a frame's body, whichever performative it has.
func parse(b []byte) (wire.Performative, error) {
	body, err := wire.ParseBody(b)
	if err != nil {
		return nil, err
	}
	for _, sample := range samples {
		if known, _ := wire.ParseBody(sample.Append(nil)); known.Code == body.Code {
			p := reflect.New(reflect.TypeOf(sample).Elem()).Interface().(wire.Performative)
			return p, p.Parse(&body.Fields)
		}
	}
	return nil, wire.Errorf(wire.DecodeError, "%s is no performative", body.Code)
}

func wantError(t *testing.T, err error, condition wire.Condition, text string) {
	t.Helper()
	if e, ok := errors.AsType[*wire.Error](err); !ok || e.Condition != condition || !strings.Contains(e.Description, text) {
		t.Errorf("got error %v, want %s with %q", err, condition, text)
	}
}

func composite(descriptor any, fields ...any) codec.Described {
	if code, ok := descriptor.(wire.Code); ok {
		descriptor = uint64(code)
	}
	return codec.Described{Descriptor: descriptor, Value: fields}
}

func TestRoundTrip(t *testing.T) {
	for _, want := range samples {
		encoded := wire.AppendFrame([]byte("before"), wire.FrameSASL, 513, want)[len("before"):]
		frame, size, err := wire.ParseFrame(append(encoded, "after"...), 4096)
		if err != nil || size != len(encoded) || frame.Type != wire.FrameSASL || frame.Channel != 513 {
			t.Fatalf("%T: got frame %+v of %d bytes, error %v", want, frame, size, err)
		}
		if got, err := parse(frame.Body); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, error %v; want %+v", got, err, want)
		}
	}
}

func TestEveryTruncation(t *testing.T) {
	for _, sample := range samples {
		frame := wire.AppendFrame(nil, wire.FrameAMQP, 0, sample)
		for n := range len(frame) {
			if _, size, err := wire.ParseFrame(frame[:n], 4096); size != 0 || err != nil {
				t.Fatalf("%T: %d bytes of its frame gave size %d, error %v", sample, n, size, err)
			}
		}
		body := frame[wire.FrameHeaderSize:]
		for n := range len(body) {
			_, err := parse(body[:n])
			wantError(t, err, wire.DecodeError, "cannot decode")
		}
	}
}

// Here the list's size is honest, so the cut is met inside a field.
func TestEveryTruncationOfTheFields(t *testing.T) {
	for _, sample := range samples {
		body, _ := wire.ParseBody(sample.Append(nil))
		fields, count := body.Fields.Rest(), 0
		for ; body.Fields.More(); count++ {
			body.Fields.Raw()
		}
		if body.Code == wire.CodeTransfer || body.Code == wire.CodeDisposition {
			fields = fields[:len(fields)-1] // batchable is never read
		}
		for n := range len(fields) {
			b, start := codec.BeginList(codec.AppendDescriptor(nil, uint64(body.Code)))
			_, err := parse(codec.End(append(b, fields[:n]...), start, count))
			wantError(t, err, wire.DecodeError, "cannot decode")
		}
	}
}

func TestBadFrameHeader(t *testing.T) {
	for header, text := range map[string]string{
		"\x00\x00\x02\x01\x02\x00\x00\x00": "513 bytes is over the limit of 512",
		"\xff\xff\xff\xff\x02\x00\x00\x00": "over the limit",
		"\x00\x00\x00\x07\x02\x00\x00\x00": "smaller than its own header",
		"\x00\x00\x00\x10\x01\x00\x00\x00": "data offset of 4",
		"\x00\x00\x00\x10\x05\x00\x00\x00": "data offset of 20",
		"\x00\x00\x00\x10\x02\x02\x00\x00": "frame type 2",
	} {
		_, _, err := wire.ParseFrame([]byte(header), 512)
		wantError(t, err, wire.FramingError, text)
	}
}

func TestExtendedHeaderIsSkipped(t *testing.T) {
	frame, size, err := wire.ParseFrame([]byte("\x00\x00\x00\x10\x03\x00\x00\x00skipbody"), 512)
	if err != nil || size != 16 || string(frame.Body) != "body" {
		t.Errorf("got %+v of %d bytes, error %v", frame, size, err)
	}
}

func TestPayloadFollowsThePerformative(t *testing.T) {
	body, err := wire.ParseBody(append((&wire.Transfer{}).Append(nil), "payload"...))
	if err != nil || string(body.Payload) != "payload" {
		t.Errorf("got payload %q, error %v", body.Payload, err)
	}
}

func TestOtherEncodings(t *testing.T) {
	for _, c := range []struct {
		encoded codec.Described
		want    wire.Performative
	}{
		{
			composite(codec.Symbol("amqp:open:list"), "id"),
			&wire.Open{ContainerID: "id", MaxFrameSize: math.MaxUint32, ChannelMax: math.MaxUint16},
		},
		{
			composite(wire.CodeBegin, nil, uint32(1), uint32(2), uint32(3)),
			&wire.Begin{NextOutgoingID: 1, IncomingWindow: 2, OutgoingWindow: 3, HandleMax: math.MaxUint32},
		},
		{
			composite(wire.CodeAttach, "n", uint32(0), false, nil, nil, nil,
				composite(codec.Symbol("amqp:target:list"), "q", nil, nil, nil, nil, codec.Map{}, codec.Symbol("queue"))),
			&wire.Attach{Name: "n", SndSettleMode: wire.Mixed, Target: &wire.Target{Terminus: wire.Terminus{Address: "q", Capabilities: []string{"queue"}}}},
		},
		{
			composite(wire.CodeDisposition, true, uint32(4), nil, true, composite(codec.Symbol("amqp:accepted:list")), false, "a later version's field"),
			&wire.Disposition{Role: wire.Receiver, First: 4, Last: 4, Settled: true, State: wire.State{Code: wire.CodeAccepted}},
		},
	} {
		if got, err := parse(codec.AppendValue(nil, c.encoded)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, error %v; want %+v", got, err, c.want)
		}
	}
}

func TestBadFields(t *testing.T) {
	transactional := func(outcome any) any { return composite(wire.CodeTransactionalState, []byte("t"), outcome) }
	for text, encoded := range map[string]codec.Described{
		"descriptor 0x110 is unknown":                 composite(uint64(0x110)),
		`descriptor "amqp:shut:list" is unknown`:      composite(codec.Symbol("amqp:shut:list")),
		"open: the mandatory field container-id":      composite(wire.CodeOpen),
		"transfer: expected uint, found string":       composite(wire.CodeTransfer, "zero"),
		"3 is not a snd-settle-mode":                  composite(wire.CodeAttach, "n", uint32(0), true, uint8(3)),
		"expected source, found target":               composite(wire.CodeAttach, "n", uint32(0), true, nil, nil, composite(wire.CodeTarget)),
		"open is not a delivery state":                composite(wire.CodeDisposition, true, uint32(0), nil, nil, composite(wire.CodeOpen)),
		"transactional-state is not a delivery state": composite(wire.CodeDisposition, true, uint32(0), nil, nil, transactional(transactional(nil))),
	} {
		_, err := parse(codec.AppendValue(nil, encoded))
		wantError(t, err, wire.DecodeError, text)
	}
}

func TestAllFieldsAreWritten(t *testing.T) {
	for p, want := range map[wire.Performative]int{&wire.Open{}: 10, &wire.Begin{}: 8, &wire.Attach{}: 14, &wire.Transfer{}: 11} {
		r := codec.NewReader(p.Append(nil))
		if got := len(r.Value().(codec.Described).Value.([]any)); got != want {
			t.Errorf("%T has %d fields, want %d", p, got, want)
		}
	}
}

func TestMap(t *testing.T) {
	m := wire.NewMap(codec.Map{{Key: uint64(1), Value: "txn-id"}, {Key: "text", Value: nil}, {Key: codec.Symbol("symbol"), Value: true}})
	for key, want := range map[string]bool{"text": true, "symbol": true, "txn-id": false} {
		if m.Has(key) != want {
			t.Errorf("Has(%q) is not %v", key, want)
		}
	}
	want := codec.Map{
		{Key: codec.Raw("\x53\x01"), Value: codec.Raw("\xa1\x06txn-id")},
		{Key: codec.Symbol("text"), Value: codec.Raw("\x40")},
		{Key: codec.Symbol("symbol"), Value: codec.Raw("\x41")},
	}
	if got := m.Entries(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err := parse((&wire.Flow{Properties: wire.Map("\xc1\x03\x02\x40\xff")}).Append(nil))
	wantError(t, err, wire.DecodeError, "0xff is not a format code")
}

func TestTransferAndDispositionDoNotAllocate(t *testing.T) {
	buf := make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(100, func() {
		transfer := wire.Transfer{DeliveryID: wire.Some(1000), DeliveryTag: []byte("tag")}
		body, _ := wire.ParseBody(transfer.Append(buf))
		_ = transfer.Parse(&body.Fields)
		disposition := wire.Disposition{First: 1, Last: 9, State: wire.State{Code: wire.CodeAccepted}}
		body, _ = wire.ParseBody(disposition.Append(buf))
		_ = disposition.Parse(&body.Fields)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

// FuzzFrame checks that whatever parses can be written, and reads back the same.
func FuzzFrame(f *testing.F) {
	for _, sample := range samples {
		f.Add(wire.AppendFrame(nil, wire.FrameAMQP, 0, sample))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		fuzztest.LimitAllocation(t, len(input))
		frame, size, err := wire.ParseFrame(input, 1<<16)
		if size > len(input) || (err != nil && size != 0) {
			t.Fatalf("took %d of %d bytes, error %v", size, len(input), err)
		}
		first, err := parse(frame.Body)
		if err != nil {
			wantError(t, err, wire.DecodeError, "")
			return
		}
		encoded := first.Append(nil)
		second, err := parse(encoded)
		if _, empty := first.(*wire.SASLMechanisms); err != nil && empty {
			return // no mechanisms are written as a null, which is not allowed
		}
		if err != nil || !bytes.Equal(second.Append(nil), encoded) {
			t.Fatalf("%+v came back as %+v, error %v", first, second, err)
		}
	})
}
