package jms_test

import (
	"fmt"
	"io"
	"testing"

	"jetbus/jms"
)

func TestZeroIsNever(t *testing.T) {
	for deadline, want := range map[jms.Time]bool{0: false, 4: true, 5: true, 6: false} {
		if got := deadline.Due(5); got != want {
			t.Errorf("deadline %d due at 5: %v", deadline, got)
		}
	}
	for _, test := range [][3]jms.Time{{0, 0, 0}, {0, 7, 7}, {7, 0, 7}, {3, 7, 3}, {7, 3, 3}} {
		if got := jms.Earlier(test[0], test[1]); got != test[2] {
			t.Errorf("Earlier(%d, %d) = %d", test[0], test[1], got)
		}
	}
}

func TestCodeOf(t *testing.T) {
	if got := jms.CodeOf(fmt.Errorf("wrapped: %w", jms.ErrTooLarge(1))); got != jms.TooLarge {
		t.Errorf("a wrapped refusal has the code %d", got)
	}
	if got := jms.CodeOf(io.EOF); got != jms.Internal {
		t.Errorf("a foreign error has the code %d", got)
	}
}
