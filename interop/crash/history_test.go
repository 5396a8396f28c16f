package crash

import (
	"slices"
	"strings"
	"testing"
)

// play records a script for one producer. A step is "kill", or a verb and a
// one-digit message number; messages are sent in the order of their numbers.
func play(t *testing.T, script string) *History {
	t.Helper()
	h := NewHistory()
	h.NextLife()
	send := func(id ID) { h.Sending(id.Producer) }
	verbs := map[string][]func(ID){
		"sent":      {send},
		"confirmed": {send, h.Confirmed},
		"refused":   {send, h.Refused},
		"held":      {h.Delivered},
		"accepted":  {h.Delivered, h.Completing},
		"completed": {h.Delivered, h.Completing, h.Completed},
	}
	for step := range strings.FieldsSeq(script) {
		if step == "kill" {
			h.NextLife()
			continue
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
		"delivery after a kill":            "confirmed1 confirmed2 kill completed1 completed2",
		"unconfirmed send vanishes":        "confirmed1 sent2 kill confirmed3 completed1 completed3",
		"unconfirmed send survives":        "sent1 kill completed1",
		"refused send never shows":         "refused1 confirmed2 completed2",
		"unconfirmed completion holds":     "confirmed1 accepted1 kill",
		"unconfirmed completion is undone": "confirmed1 accepted1 kill completed1",
		"held message returns":             "confirmed1 confirmed2 held1 completed2 kill completed1",
	} {
		t.Run(name, func(t *testing.T) {
			if got := play(t, script).Violations(); len(got) > 0 {
				t.Errorf("got %v, want no violation", got)
			}
		})
	}
}

func TestHistoryCatchesEachFault(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		fault  Fault // befalls message 1
		life   int
	}{
		"confirmed send vanishes":      {"confirmed1 confirmed2 kill completed2", Lost, 2},
		"held message vanishes":        {"sent1 held1 kill", Lost, 2},
		"redelivered message vanishes": {"confirmed1 accepted1 kill held1 kill", Lost, 3},
		"confirmed send doubles":       {"confirmed1 kill completed1 completed1", Duplicated, 2},
		"unconfirmed send doubles":     {"sent1 kill held1 completed1", Duplicated, 2},
		"swap":                         {"confirmed1 confirmed2 completed2 completed1", Reordered, 1},
		"swap across a kill":           {"confirmed1 confirmed2 completed2 kill completed1", Reordered, 2},
		"swap on redelivery":           {"confirmed1 confirmed2 held1 held2 kill completed2 completed1", Reordered, 2},
		"confirmed completion undone":  {"confirmed1 completed1 kill kill completed1", Resurrected, 3},
		"refused send shows":           {"refused1 completed1", Invented, 1},
		"unsent message shows":         {"completed1", Invented, 1},
	} {
		t.Run(name, func(t *testing.T) {
			want := []Violation{{test.fault, ID{Seq: 1}, test.life}}
			if got := play(t, test.script).Violations(); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
