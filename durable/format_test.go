package durable

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// The encodings of format version 1, as docs/storage.md gives them.
var encodings = []struct {
	hex string
	op  op.Op
}{
	{"01 02 02 0174 0173 05 00 e807 0a d00f 02 00", op.Op{Kind: op.Define, Entity: 2, Definition: &op.Definition{
		Address:  jms.Address{Kind: jms.Topic, Name: "t", Subscription: "s"},
		Settings: jms.Settings{LockDuration: time.Microsecond, MaxDeliveries: 10, TimeToLive: 2 * time.Microsecond, Expired: jms.DeadLetterExpired},
	}}},
	{"01 02 01 0171 00 00 00", op.Op{Kind: op.Define, Entity: 2, Definition: &op.Definition{Address: jms.Address{Kind: jms.Queue, Name: "q"}}}},
	{"01 02 02 0174 03637c6e 0a 1f 00000000 05 808080808080808040 06 07 08 04 016e 0163 0161 0164", op.Op{Kind: op.Define, Entity: 2, Definition: &op.Definition{
		Address: jms.Address{Kind: jms.Topic, Name: "t", Subscription: "c|n"},
		Settings: jms.Settings{
			RedeliveryDelay: 5, RedeliveryMultiplier: 2, MaxRedeliveryDelay: 6, MaxSize: 7, DuplicateWindow: 8,
			ExclusiveConsumer: true, ForwardDeadLettersTo: "d",
		},
		Subscriber: op.Subscriber{Name: "n", ClientID: "c", Selector: "a", Shared: true, NoLocal: true},
		Adopted:    true,
		Deleted:    true,
	}}},
	{"02 02 ac02", op.Op{Kind: op.Sequence, Entity: 2, Seq: 300}},
	{"03 07 026869", op.Op{Kind: op.Body, Entry: op.Entry{Body: 7}, Data: []byte("hi")}},
	{"04 02 01 07 02 04 64 00", op.Op{Kind: op.Put, Entity: 2, Seq: 1, Entry: op.Entry{Body: 7, Size: 2, Priority: 4, Enqueued: 100}}},
	{"04 02 01 07 02 04 64 07 65 030201 0178", op.Op{Kind: op.Put, Entity: 2, Seq: 1, Data: []byte("x"), Entry: op.Entry{
		Body: 7, Size: 2, Priority: 4, Enqueued: 100, Expires: 101, State: op.State{Holder: 3, Deliveries: 2, Failures: 1},
	}}},
	{"04 02 01 07 02 04 64 78 05 06", op.Op{Kind: op.Put, Entity: 2, Seq: 1, Entry: op.Entry{
		Body: 7, Size: 2, Priority: 4, Enqueued: 100, Correlation: 5, Group: 6, Flags: op.EndsGroup | op.DeadLetter,
	}}},
	{"05 02 01 030201", op.Op{Kind: op.Mark, Entity: 2, Seq: 1, Entry: op.Entry{State: op.State{Holder: 3, Deliveries: 2, Failures: 1}}}},
	{"06 02 01 0178", op.Op{Kind: op.Change, Entity: 2, Seq: 1, Data: []byte("x")}},
	{"07 02 01", op.Op{Kind: op.Remove, Entity: 2, Seq: 1}},
	{"08 02 01 64", op.Op{Kind: op.Delay, Entity: 2, Seq: 1, Until: 100}},
	{"09 02", op.Op{Kind: op.Delete, Entity: 2}},
	{"0a 01 64 1030313233343536373839616263646566", op.Op{Kind: op.Remember, Seq: 1, Until: 100, Data: []byte("0123456789abcdef")}},
	{"0b 01", op.Op{Kind: op.Forget, Seq: 1}},
	{"01 02 01 0171 00 0f e01f 000000000000000000 01 02 03 04 03 06 00000000 0166 016e", op.Op{Kind: op.Define, Entity: 2, Definition: &op.Definition{
		Address: jms.Address{Kind: jms.Queue, Name: "q"}, Ruled: true, Created: 1, Updated: 2,
		Targets: op.Targets{ToTopic: true, DeadLettersToTopic: true},
		Settings: jms.Settings{
			MaxMessageSize: 3, AutoDeleteOnIdle: 4, Status: jms.SendDisabled | jms.ReceiveDisabled, ForwardTo: "f", Notes: "n",
			Express: true, DetectDuplicates: true, RequiresSession: true, SkipFilterErrors: true,
		},
	}}},
	{"04 02 01 07 02 04 64 8007 03", op.Op{Kind: op.Put, Entity: 2, Seq: 1, Entry: op.Entry{
		Body: 7, Size: 2, Priority: 4, Enqueued: 100, Hops: 3, Flags: op.Deferred | op.Scheduled,
	}}},
	{"0c 02 01", op.Op{Kind: op.Defer, Entity: 2, Seq: 1}},
	{"0d 02 01 07 02 64 0173", op.Op{Kind: op.Session, Entity: 2, Seq: 1, Entry: op.Entry{Body: 7, Size: 2, Enqueued: 100}, Data: []byte("s")}},
	{"0e 02 01", op.Op{Kind: op.EndSession, Entity: 2, Seq: 1}},
	{"0f 02 01 0172 64 01 0000", op.Op{Kind: op.Rule, Entity: 2, Seq: 1, Rule: &jms.Rule{Name: "r", Created: 100, Filter: jms.Filter{Kind: jms.FalseFilter}}}},
	{"0f 02 01 0172 64 02 0166 04 0161 0101 0162 02ffffffffffffffffff01 0163 0305 0164 04808080808080808040 0167 01 0165 050178", op.Op{
		Kind: op.Rule, Entity: 2, Seq: 1, Rule: &jms.Rule{
			Name: "r", Created: 100,
			Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: "f", Parameters: []jms.NamedValue{
				{Name: "a", Value: true}, {Name: "b", Value: int32(-1)}, {Name: "c", Value: int64(5)}, {Name: "d", Value: 2.0},
			}}},
			Action: jms.Expression{Text: "g", Parameters: []jms.NamedValue{{Name: "e", Value: "x"}}},
		},
	}},
	{"0f 02 01 0172 64 03 00000000 016c 000000 03 0161 0664 0162 0705 0163 0810 01000000000000000000000000000000 0000", op.Op{
		Kind: op.Rule, Entity: 2, Seq: 1, Rule: &jms.Rule{Name: "r", Created: 100, Filter: jms.Filter{
			Kind: jms.CorrelationFilter, Fields: [jms.CorrelationFields]string{jms.LabelField: "l"},
			Properties: []jms.NamedValue{{Name: "a", Value: jms.Time(100)}, {Name: "b", Value: time.Duration(5)}, {Name: "c", Value: [16]byte{1}}},
		}},
	}},
	{"10 02 01", op.Op{Kind: op.DropRule, Entity: 2, Seq: 1}},
	{"11 0162 64 ac02 65 66", op.SetBookmark(jms.Bookmark{Name: "b", Created: 100, Sequence: 300, Time: 101, Expires: 102})},
	{"11 0162 00 00 00 00", op.SetBookmark(jms.Bookmark{Name: "b"})},
}

func wantHex(t *testing.T, got []byte, want string) {
	t.Helper()
	if hex.EncodeToString(got) != strings.ReplaceAll(want, " ", "") {
		t.Errorf("got %x, want %s", got, want)
	}
}

func TestOperationEncodings(t *testing.T) {
	for _, test := range encodings {
		encoded := appendOp(nil, &test.op)
		wantHex(t, encoded, test.hex)
		for n := range len(encoded) + 1 {
			var it item
			d := decoder{buf: encoded[:n]}
			d.item(&it)
			if whole := n == len(encoded); (d.err == nil) != whole || (whole && !reflect.DeepEqual(it.Op, test.op)) {
				t.Errorf("%d bytes of %s decode to %+v, %v", n, test.hex, it.Op, d.err)
			}
		}
	}
}

func TestManifestEncoding(t *testing.T) {
	m := manifest{
		marks:  []mark{{5, 100}, {9, 120}},
		images: map[page]image{{table: entriesTable, entity: 2, number: 3}: {at: extent{10, 11, 12, 1}, oldest: 6}},
	}
	encoded := m.encode()
	wantHex(t, encoded, "02 0564 0978 01 010203 06 0a0b0c01")
	if d := (decoder{buf: encoded}); !reflect.DeepEqual(d.manifest(), m) || d.err != nil {
		t.Errorf("the manifest does not decode: %v", d.err)
	}
	wantHex(t, appendLocation(nil, 7, extent{10, 11, 12, 1}), "40 07 0a0b0c01")
}

func TestRecordEncoding(t *testing.T) {
	record := appendRecord(nil, header{flags: beginsBatch | endsBatch, epoch: 1<<32 | 2, counter: 3, checkpoint: 4}, []byte{0xff})
	wantHex(t, record, "01 5f4377f6 03 0000000100000002 0000000000000003 0000000000000004 ff")
}

func TestABrokenChainIsDamage(t *testing.T) {
	whole, begins, ends := header{flags: beginsBatch | endsBatch, epoch: 2}, header{flags: beginsBatch, epoch: 2}, header{flags: endsBatch, epoch: 2}
	for name, pair := range map[string][2]header{
		"an earlier epoch":              {whole, {flags: whole.flags, epoch: 1}},
		"an end with no beginning":      {whole, ends},
		"an end from another epoch":     {begins, {flags: endsBatch, epoch: 3}},
		"a beginning instead of an end": {begins, whole},
	} {
		var s scanner
		_, first := s.add(pair[0], nil)
		if _, second := s.add(pair[1], nil); first != nil || second == nil {
			t.Errorf("%s: got %v and %v, want only the second to fail", name, first, second)
		}
	}
}
