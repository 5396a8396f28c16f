package durable

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

func define(id op.EntityID, kind jms.Kind, name, subscription string) []byte {
	a := jms.Address{Kind: kind, Name: name, Subscription: subscription}
	return appendOp(nil, &op.Op{Kind: op.Define, Entity: id, Definition: &op.Definition{Address: a, Settings: jms.Settings{RequiresSession: name == "sessions"}}})
}

// send is a body and its entry. The text is also the message's session.
func send(id op.EntityID, seq uint64, body op.BodyID, session uint32, text string) []byte {
	draft := message.Draft{Body: message.Body{Type: message.TextBody, Data: []byte(text)}}
	draft.Properties.GroupID = text
	m, _ := draft.Build() // a short text always fits
	e := op.Entry{Body: body, Size: uint32(len(m.Encoded())), Group: session}
	return appendOp(appendOp(nil, &op.Op{Kind: op.Body, Entry: e, Data: m.Encoded()}), &op.Op{Kind: op.Put, Entity: id, Seq: seq, Entry: e})
}

func session(number uint64, state op.BodyID, id string) []byte {
	return appendOp(nil, &op.Op{Kind: op.Session, Entity: 2, Seq: number, Entry: op.Entry{Body: state}, Data: []byte(id)})
}

// inOutline describes a salvage by its entities, sessions and messages, and then its losses.
func inOutline(t *testing.T, j *memjournal.Journal) (lines []string) {
	s, err := surveyOf(t.Context(), RecordsOf(j))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[op.BodyID][]byte{}
	found, err := salvage(t.Context(), s, func(o *op.Op) error {
		switch o.Kind {
		case op.Body:
			texts[o.Entry.Body] = message.Read(&jms.Delivery{Encoded: o.Data}).Body.Data
		case op.Define:
			lines = append(lines, fmt.Sprintf("%d is %s", o.Entity, o.Definition.Address))
		case op.Session:
			lines = append(lines, fmt.Sprintf("session %d is %s", o.Seq, o.Data))
		case op.Put:
			lines = append(lines, fmt.Sprintf("%d has %d: %s in %d", o.Entity, o.Seq, texts[o.Entry.Body], o.Entry.Group))
		}
		return nil
	})
	if err == nil {
		err = Salvage(t.Context(), RecordsOf(j), memjournal.New(1<<10), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range found.Losses {
		lines = append(lines, fmt.Sprint(l.Entity, " ", l.Missing, l.MayBeMissing, l.MayComeBack, l.Notes))
	}
	return lines
}

func TestWhatASalvageMakesOfEachLoss(t *testing.T) {
	var (
		q        = define(2, jms.Queue, "q", "")
		whole    = func(items ...[]byte) []byte { return scripted(wholeBatch, 1, 0, items...) }
		lost     = scripted(verbatim, 0, 0, []byte{0})
		starting = func(record uint64) []byte {
			return storeItem(itemManifest, (&manifest{marks: []mark{{record: record}}}).encode())
		}
	)
	for name, c := range map[string]struct {
		script [][]byte
		want   string
	}{
		"sends between two others": {
			[][]byte{whole(q, send(2, 1, 1, 0, "a")), lost, whole(send(2, 5, 5, 0, "e"), unhex("07 02 03"))},
			"2 is q; 2 has 1: a in 0; 2 has 5: e in 0; q [] [2 4] [1] []",
		},
		"a message that is scheduled on a topic, which has reserved its number": {
			[][]byte{whole(storeItem(itemPage, slices.Concat(define(2, jms.Topic, "t", ""), appendOp(nil, &op.Op{Kind: op.Sequence, Entity: 2, Seq: 1 << 16})))), lost, whole()},
			"2 is t; t [] [1 onward] [] []",
		},
		"a body": {
			[][]byte{whole(q), lost, whole(unhex("04 03 01 07 02 04 64 00"))},
			"2 is q; q [] [1 onward] [] []; q/$DeadLetterQueue [1] [] [] []",
		},
		"a queue's definition": {
			[][]byte{lost, whole(send(2, 1, 1, 0, "a"), define(4, jms.Queue, "jetbus-salvaged-2", ""), send(4, 1, 2, 0, "b"))},
			"2 is jetbus-salvaged-2.2; 4 is jetbus-salvaged-2; 2 has 1: a in 0; 4 has 1: b in 0; " +
				"jetbus-salvaged-2.2 [] [] [] [it stands in for an entity whose name and settings are lost]",
		},
		"a topic's definition": {
			[][]byte{lost, whole(define(4, jms.Topic, "t", "s"), send(4, 1, 1, 0, "a"))},
			"6 is t; 8 is t/Subscriptions/s; 8 has 1: a in 0; t [] [] [] [its settings are lost]",
		},
		"the deletion of a queue that is made again": {
			[][]byte{whole(q), lost, whole(define(4, jms.Queue, "q", ""), send(4, 1, 1, 0, "a"))},
			"4 is q; 4 has 1: a in 0",
		},
		"a removal, after which the body's id is used again": {
			[][]byte{whole(q, send(2, 1, 1, 0, "a")), lost, whole(send(2, 2, 1, 0, "b"))},
			"2 is q; 2 has 2: b in 0",
		},
		"a session's beginning, another's end, and a state": {
			[][]byte{whole(define(2, jms.Queue, "sessions", ""), session(1, 0, "a")), lost, whole(session(3, 9, "a"), send(2, 1, 1, 2, "b"), send(2, 2, 2, 3, "a"))},
			"2 is sessions; session 1 is a; session 1 is a; session 2 is b; 2 has 1: b in 2; 2 has 2: a in 1; " +
				`sessions [] [] [] [the state of its session "a" is lost]`,
		},
		"the manifest of a restore": {
			[][]byte{whole(q, send(2, 1, 1, 0, "old")), scripted(wholeBatch|stagedBatch, 2, 0, q, send(2, 7, 7, 0, "new")), lost, scripted(wholeBatch, 3, 3)},
			"2 is q; 2 has 7: new in 0; q [] [8 onward] [7] []",
		},
		"nothing, but a restore did not finish": {
			[][]byte{whole(q, send(2, 1, 1, 0, "old")), scripted(wholeBatch|stagedBatch, 2, 0, q, send(2, 7, 7, 0, "new")), scripted(wholeBatch, 3, 0)},
			"2 is q; 2 has 1: old in 0",
		},
		"a part of a restore": {
			[][]byte{whole(), scripted(wholeBatch|stagedBatch, 2, 0, q), lost, scripted(wholeBatch|stagedBatch, 2, 0, send(2, 7, 7, 0, "a")), scripted(wholeBatch, 2, 5, starting(2))},
			"2 is q; 2 has 7: a in 0; q [] [1-6 8 onward] [7] []",
		},
		"the entries of bodies that are there": {
			[][]byte{whole(q), lost, whole(send(9, 1, 1, 0, "a")[:len(send(9, 1, 1, 0, "a"))-8]), lost, scripted(wholeBatch, 1, 4)},
			"2 is q; 4 is jetbus-salvaged; 4 has 1: a in 0; q [] [1 onward] [] []; " +
				"jetbus-salvaged [] [] [] [it has the messages whose entity is not known, some of which may have been consumed]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(inOutline(t, journalOf(t, slices.Concat(c.script...))), "; "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestVerifyFindsAPurgeOfOneRecordTooMany(t *testing.T) {
	j := journalOf(t, checkpointed(extent{record: 1, size: uint32(len(aBody))}))
	if err := j.Purge(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	found, err := Verify(t.Context(), RecordsOf(j))
	want := &Findings{
		Records: Range{2, 4}, Entities: 1,
		Damage: []Damage{{Records: Range{1, 1}, Cause: "it is missing", Held: []Content{Bodies}}},
		Losses: []Loss{{Entity: "q", Kind: "queue", Missing: Ranges{{1, 1}}}},
	}
	if err != nil || !reflect.DeepEqual(found, want) {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestRangesAreASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			r   Ranges
			set [22]bool
		)
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			from, add := rapid.Uint64Range(0, 20).Draw(t, "from"), rapid.Bool().Draw(t, "add")
			to := rapid.OneOf(rapid.Uint64Range(from, 20), rapid.Just[uint64](Onward)).Draw(t, "to")
			map[bool]func(from, to uint64){true: r.add, false: r.remove}[add](from, to)
			for n := from; n <= min(to, 21); n++ {
				set[n] = add
			}
		}
		for n, want := range set {
			if r.Has(uint64(n)) != want {
				t.Fatalf("%v is wrong about %d", r, n)
			}
		}
		for i := 1; i < len(r); i++ {
			if r[i].From <= r[i-1].To+1 {
				t.Fatalf("%v has ranges that touch", r)
			}
		}
	})
}

func TestALaterFormatIsNoDamage(t *testing.T) {
	later := appendRecord(nil, header{flags: wholeBatch, counter: 1}, aQueue)
	later[0]++
	if _, err := Verify(t.Context(), RecordsOf(journalOf(t, scripted(verbatim, 0, 0, later)))); err == nil || !strings.Contains(err.Error(), "run a newer jetbus") {
		t.Errorf("got %v", err)
	}
}
