package history

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// play records a script for one producer. A step is "next", for a new consumer,
// or a verb and a one-digit message number; messages are sent in the order of
// their numbers. With "old-" before it, the verb is the first consumer's.
func play(t *testing.T, h *History, script string) *History {
	t.Helper()
	first := h.NextConsumer()
	newest := first
	var acting Consumer
	deliver := func(id ID) { h.Delivered(id, acting) }
	send := func(id ID) { h.Sending(id.Producer) }
	verbs := map[string][]func(ID){
		"sent":      {send},
		"confirmed": {send, h.Confirmed},
		"refused":   {send, h.Refused},
		"held":      {deliver},
		"accepted":  {deliver, h.Completing},
		"completed": {deliver, h.Completing, h.Completed},
		"settled":   {h.Completed},
	}
	for step := range strings.FieldsSeq(script) {
		if step == "next" {
			newest = h.NextConsumer()
			continue
		}
		acting = newest
		if rest, old := strings.CutPrefix(step, "old-"); old {
			step, acting = rest, first
		}
		events, ok := verbs[step[:len(step)-1]]
		if !ok {
			t.Fatalf("unknown step %q", step)
		}
		for _, event := range events {
			event(ID{Seq: uint32(step[len(step)-1] - '0')})
		}
	}
	return h
}

func TestHistoryAllowsWhatACrashMayDo(t *testing.T) {
	for name, script := range map[string]string{
		"delivery after a kill":            "confirmed1 confirmed2 next completed1 completed2",
		"unconfirmed send vanishes":        "confirmed1 sent2 next confirmed3 completed1 completed3",
		"unconfirmed send survives":        "sent1 next completed1",
		"refused send never shows":         "refused1 confirmed2 completed2",
		"unconfirmed completion holds":     "confirmed1 accepted1 next",
		"unconfirmed completion is undone": "confirmed1 accepted1 next completed1",
		"held message returns":             "confirmed1 confirmed2 held1 completed2 next completed1",
	} {
		t.Run(name, func(t *testing.T) {
			if got := play(t, NewOrdered(1), script).Violations(); len(got) > 0 {
				t.Errorf("got %v, want no violation", got)
			}
		})
	}
}

func TestHistoryCatchesEachFault(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		fault  Fault // befalls message 1
		to     Consumer
	}{
		"confirmed send vanishes":      {"confirmed1 confirmed2 next completed2", Lost, 2},
		"held message vanishes":        {"sent1 held1 next", Lost, 2},
		"redelivered message vanishes": {"confirmed1 accepted1 next held1 next", Lost, 3},
		"confirmed send doubles":       {"confirmed1 next completed1 completed1", Duplicated, 2},
		"unconfirmed send doubles":     {"sent1 next held1 completed1", Duplicated, 2},
		"swap":                         {"confirmed1 confirmed2 completed2 completed1", Reordered, 1},
		"swap across a kill":           {"confirmed1 confirmed2 completed2 next completed1", Reordered, 2},
		"swap on redelivery":           {"confirmed1 confirmed2 held1 held2 next completed2 completed1", Reordered, 2},
		"confirmed completion undone":  {"confirmed1 completed1 next next completed1", Resurrected, 3},
		"refused send shows":           {"refused1 completed1", Invented, 1},
		"unsent message shows":         {"completed1", Invented, 1},
	} {
		t.Run(name, func(t *testing.T) {
			want := []Violation{{test.fault, ID{Seq: 1}, test.to}}
			if got := play(t, NewOrdered(1), test.script).Violations(); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestHistoryJudgesATakeover(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		want   []Fault
	}{
		"a woken owner's last delivery":           {"confirmed1 next completed1 old-accepted1", nil},
		"a woken owner's last delivery is held":   {"confirmed1 next completed1 old-held1", nil},
		"the new owner delivers what was held":    {"confirmed1 held1 next completed1", nil},
		"a confirmation comes late":               {"confirmed1 accepted1 next settled1", nil},
		"competing consumers see any order":       {"confirmed1 confirmed2 next completed2 old-completed1", nil},
		"the old owner alone confirmed a send":    {"next confirmed1 confirmed2 completed2", []Fault{Lost}},
		"the new owner lacks what was held":       {"confirmed1 held1 next", []Fault{Lost}},
		"the old owner confirms after the new":    {"confirmed1 held1 next completed1 old-settled1", []Fault{CompletedTwice}},
		"the old owner confirms before the new":   {"confirmed1 next old-completed1 completed1", []Fault{CompletedTwice}},
		"a completion comes back to a new client": {"confirmed1 next old-completed1 next held1", []Fault{Resurrected}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []Fault
			for _, v := range play(t, New(1), test.script).Violations() {
				got = append(got, v.Fault)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestADamagedBodyIsNotIdentified(t *testing.T) {
	h, id := New(1), ID{FirstSmallProducer, 7}
	body := h.body(id)
	if got, err := h.identify(body); got != id || err != nil {
		t.Errorf("an intact body: got %v, %v", got, err)
	}
	for _, damaged := range [][]byte{nil, body[:len(body)-1], append(slices.Clone(body), 0), New(2).body(id)} {
		if _, err := h.identify(damaged); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d bytes of %d: got %v", len(damaged), len(body), err)
		}
	}
}
