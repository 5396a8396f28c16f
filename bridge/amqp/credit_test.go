package amqp

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAllowanceGrant(t *testing.T) {
	for name, c := range map[string]struct{ count, seen, more, want uint32 }{
		"nothing in flight":        {5, 5, 10, 10},
		"in flight counts":         {8, 5, 10, 7},
		"a cut stops at zero":      {8, 5, 2, 0},
		"across the wrap":          {2, math.MaxUint32 - 1, 10, 6},
		"the largest grant":        {3, 0, math.MaxUint32, math.MaxUint32 - 3},
		"a peer that counts ahead": {5, 9, 10, 10},
	} {
		a := allowance{count: c.count, left: 99}
		if a.grant(c.seen, c.more); a.left != c.want {
			t.Errorf("%s: %d left, want %d", name, a.left, c.want)
		}
	}
}

func TestAllowanceAdvance(t *testing.T) {
	a := allowance{count: math.MaxUint32, left: 10}
	for _, want := range []allowance{{count: 3, left: 6}, {count: 20, left: 0}} {
		if a.advanceTo(want.count); a != want {
			t.Errorf("got %+v, want %+v", a, want)
		}
	}
}

func TestIncomingWindowReopensAtHalf(t *testing.T) {
	w := incomingWindow{nextID: math.MaxUint32}
	frames := uint32(1)
	for !w.use() {
		frames++
	}
	if frames != sessionWindow/2 || w.nextID != frames-1 || w.reopen() != sessionWindow || w.use() {
		t.Errorf("low after %d frames, leaving %+v", frames, w)
	}
}

func TestSendCreditBoundsTheUnansweredAndNeverStalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := sendCredit{allowance: allowance{count: rapid.Uint32().Draw(t, "count"), left: producerCredit}}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				for range rapid.IntRange(1, 2*producerCredit).Draw(t, "sends") {
					c.take()
				}
			},
			"answer": func(t *rapid.T) {
				for range rapid.Uint32Range(0, c.unanswered).Draw(t, "answers") {
					c.answer()
					c.topUp()
				}
			},
			"": func(t *rapid.T) {
				if total := c.left + c.unanswered; total > producerCredit || total <= producerCredit*3/4 {
					t.Fatalf("credit is %+v", c)
				}
			},
		})
	})
}
