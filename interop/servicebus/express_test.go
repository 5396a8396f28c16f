//go:build interop

package servicebus

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"
)

// The queue comes from a file, since Go's admin client cannot ask for express.
func newExpressNamespace(t *testing.T) *namespace {
	t.Helper()
	return newNamespace(t, "--config", "testdata/express.yaml")
}

func TestExpressQueueLosesNothingAtACleanStop(t *testing.T) {
	n := newExpressNamespace(t)
	n.send("fast", text("consumed"), text("a"), text("b"))
	receiver := n.receiver("fast", nil)
	n.check(receiver.CompleteMessage(n.ctx, n.expect(receiver, "consumed", 1), nil))
	n.send("fast", text("c"))

	n.restart(n.broker.Stop)

	n.holds(n.receiver("fast", nil), "a", "b", "c")
}

func TestExpressQueueLosesAtMostTheLastSecondAtAKill(t *testing.T) {
	n := newExpressNamespace(t)
	sender := n.sender("fast")
	var sent []string
	var confirmed []time.Time
	for len(sent) == 0 || time.Since(confirmed[0]) < 3*time.Second {
		body := strconv.Itoa(len(sent))
		n.check(sender.SendMessage(n.ctx, text(body), nil))
		sent, confirmed = append(sent, body), append(confirmed, time.Now())
	}
	promised, _ := slices.BinarySearchFunc(confirmed, time.Now().Add(-time.Second), time.Time.Compare)

	n.restart(n.broker.Kill)

	kept := texts(n.peek(n.receiver("fast", nil)))
	t.Logf("of %d confirmed messages, %d were over a second old and %d survived", len(sent), promised, len(kept))
	if len(kept) < promised || len(kept) > len(sent) || !slices.Equal(kept, sent[:len(kept)]) {
		t.Errorf("the survivors are not the first %d or more, each once and in order", promised)
	}
}

// A message that is consumed at once is never written, and so leaves no trace of its number.
func TestExpressQueueUsesNoNumberTwiceAcrossKills(t *testing.T) {
	n := newExpressNamespace(t)
	numbered := map[int64]string{}
	for life := range 3 {
		if life > 0 {
			n.restart(n.broker.Kill)
		}
		sender, receiver := n.sender("fast"), n.receiver("fast", deleting)
		for i := range 200 {
			body := fmt.Sprintf("life %d, message %d", life, i)
			n.check(sender.SendMessage(n.ctx, text(body), nil))
			// The last second before a kill may come again, under its old numbers.
			for got := ""; got != body; {
				messages, err := receiver.ReceiveMessages(n.ctx, 1, nil)
				n.check(err)
				number := *messages[0].SequenceNumber
				got = string(messages[0].Body)
				if other, used := numbered[number]; used && other != got {
					t.Fatalf("%q and %q both have the number %d", other, got, number)
				}
				numbered[number] = got
			}
		}
	}
}
