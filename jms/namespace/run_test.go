package namespace

import (
	"testing"
	"time"

	"jetbus/jms"
)

func TestATimerThatIsSetEarlierCancelsTheOneBefore(t *testing.T) {
	n, e := New(Config{}), &entity{}
	for left := 1000; left > 0; left-- {
		n.setTimer(e, jms.Time(0).Add(time.Duration(left)*time.Second))
	}
	pending := 0
	for n.timers.Earliest() != 0 {
		if n.timers.Pop().pending() {
			pending++
		}
	}
	if pending != 1 {
		t.Errorf("%d timers are pending, and would never be pruned", pending)
	}
}
