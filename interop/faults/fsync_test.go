//go:build interop

package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
)

const (
	// attempts is how often each request is traced, since a broker that did not wait for the disk could still lose the race to it.
	attempts = 3
	payload  = "what the record must hold"
)

// confirmations has what marks one in each protocol: a disposition's descriptor, and a frame's command.
var confirmations = [...]string{overAMQP: "\x00\x53\x15", overSTOMP: frame.RECEIPT + "\n"}

// stage is where a request is prepared: a client, and a queue of its own.
type stage struct {
	client
	t     *testing.T
	host  string
	queue string
}

// A kill leaves the page cache alone, so no fault can show a missing fsync. The system calls do.
func TestFsyncComesBeforeTheConfirmation(t *testing.T) {
	// With the delay, an abandoned message makes no second record by being delivered again.
	broker := server.MustStart(t, t.TempDir(), "--redelivery-delay", "1h")
	for p, protocol := range protocols {
		for _, r := range []struct {
			name, holds string
			prepare     func(stage) answer
		}{
			{"send", payload, prepareSend},
			{"complete", "", prepareSettlement(complete)},
			{"abandon", "", prepareSettlement(abandon)},
			{"dead-letter", "DeadLetterReason", prepareSettlement(deadLetter)},
			{"commit", payload, prepareCommit},
		} {
			t.Run(protocol.name+"/"+r.name, func(t *testing.T) {
				for i := range attempts {
					s := stage{t: t, host: hostOf(protocol.url(broker)), queue: fmt.Sprint(protocol.name, r.name, i)}
					var err error
					s.client, err = dial(t.Context(), p, s.host)
					must(t, err)
					must(t, s.send(s.queue, []byte("first"))())
					request := r.prepare(s)
					calls := trace(t, broker.Pid(), func() { must(t, request()) })
					if err := checkSynced(calls, r.holds, confirmations[p]); err != nil {
						t.Fatalf("%v; the calls:\n%s", err, describe(calls))
					}
				}
			})
		}
	}
}

func prepareSend(s stage) answer {
	return func() error { return s.send(s.queue, []byte(payload))() }
}

func prepareSettlement(v verdict) func(stage) answer {
	return func(s stage) answer {
		must(s.t, s.subscribe(&history.Queue{Address: s.queue}, 1))
		m, err := s.receive()
		must(s.t, err)
		// The note of the delivery is stored with this, so that it cannot pass for the settlement's record.
		must(s.t, s.send("elsewhere", []byte("barrier"))())
		return func() error { return m.settle(v) }
	}
}

func prepareCommit(s stage) answer {
	if c, ok := s.client.(*stompClient); ok {
		return func() error { return c.transact(nil, map[string][]byte{s.queue: []byte(payload)}, frame.COMMIT) }
	}
	return newTransactor(s.t, s.host, s.queue).begin([]byte(payload))
}

// checkSynced wants a record to be written to the journal, and then that file to be synced, before the first confirmation leaves.
func checkSynced(calls []call, holds, confirmation string) error {
	first := func(matches func(call) bool) (c call, found bool) {
		i := slices.IndexFunc(calls, matches)
		if i >= 0 {
			c = calls[i]
		}
		return c, i >= 0
	}
	confirmed, ok := first(func(c call) bool {
		return strings.HasPrefix(c.file, "socket:") && strings.Contains(c.data, confirmation)
	})
	if !ok {
		return errors.New("the trace shows no confirmation")
	}
	before := func(c call) bool { return c.succeeded && c.ended < confirmed.began }
	record, ok := first(func(c call) bool {
		return before(c) && strings.Contains(c.file, "/JETBUS_default/msgs/") && strings.Contains(c.data, "$JETBUS.journal.default") && strings.Contains(c.data, holds)
	})
	if !ok {
		return errors.New("the confirmation left before its record was written")
	}
	if _, ok := first(func(c call) bool {
		return before(c) && strings.HasSuffix(c.name, "sync") && c.file == record.file && c.began > record.ended
	}); !ok {
		return errors.New("the confirmation left before its record was synced")
	}
	return nil
}

func describe(calls []call) string {
	var b strings.Builder
	for _, c := range calls {
		fmt.Fprintf(&b, "%d to %d: %s %s %q\n", c.began, c.ended, c.name, c.file, c.data)
	}
	return b.String()
}

func TestCheckSynced(t *testing.T) {
	escape := func(s string) string { return strings.ReplaceAll(fmt.Sprintf(" % x", s), " ", `\x`) }
	block := escape("/JETBUS_default/msgs/1.blk")
	var (
		write      = fmt.Sprintf(`1 pwrite64(3<%s>, "%s", 9, 0) = 9`, block, escape("$JETBUS.journal.default"))
		sync       = fmt.Sprintf(`1 fsync(3<%s>) = 0`, block)
		syncFails  = fmt.Sprintf(`1 fsync(3<%s>) = -1 EIO`, block)
		syncsOther = fmt.Sprintf(`1 fsync(4<%s>) = 0`, escape("/other"))
		syncBegins = fmt.Sprintf(`1 fsync(3<%s> <unfinished ...>`, block)
		syncEnds   = `1 <... fsync resumed>) = 0`
		confirm    = fmt.Sprintf(`2 write(5<%s>, "%s", 2) = 2`, escape("socket:[1]"), escape("ok"))
	)
	for name, c := range map[string]struct {
		lines []string
		sound bool
	}{
		"in order":               {[]string{write, sync, confirm}, true},
		"with a call in two":     {[]string{write, syncBegins, syncEnds, confirm}, true},
		"never confirmed":        {[]string{write, sync}, false},
		"confirmed first":        {[]string{confirm, write, sync}, false},
		"confirmed in the sync":  {[]string{write, syncBegins, confirm, syncEnds}, false},
		"synced before written":  {[]string{sync, write, confirm}, false},
		"the sync fails":         {[]string{write, syncFails, confirm}, false},
		"another file is synced": {[]string{write, syncsOther, confirm}, false},
	} {
		if err := checkSynced(parseTrace(strings.Join(c.lines, "\n")), "", "ok"); (err == nil) != c.sound {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
