package stomp_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"jetbus/internal/memjournal"
)

// move begins a transaction that acknowledges a message, and sends another to the queue "out".
func (p *peer) move(name, id, body string) {
	p.t.Helper()
	p.do("BEGIN", "transaction:"+name)
	p.do("ACK", id, "transaction:"+name)
	p.write(wire("SEND", body, "destination:out", "transaction:"+name, "receipt:kept"))
	p.expect("RECEIPT", "receipt-id:kept")
}

func TestTransactionsAreApart(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("in", "a", "b")
		p := f.subscriber("in")
		ids := p.receive("a", "b")
		p.move("1", ids[0], "A")
		p.move("2", ids[1], "B")
		f.holds("out")
		p.do("COMMIT", "transaction:2")
		p.do("ABORT", "transaction:1")
		p.do("BEGIN", "transaction:1")
		p.do("DISCONNECT")
		f.holds("in", "a")
		f.holds("out", "B")
	})
}

func TestAfterAbortTheClientStillHoldsItsMessages(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("in", "a", "b", "c", "d")
		p := f.subscriber("in", "ack:client")
		ids := p.receive("a", "b", "c", "d")
		p.move("t", ids[1], "lost")
		p.do("ABORT", "transaction:t")
		p.quiet()
		f.holds("in")
		p.do("ACK", ids[2])
		p.do("DISCONNECT")
		f.holds("in", "d")
		f.holds("out")
	})
}

func TestATransactionMayOutgrowThePrefetch(t *testing.T) {
	for _, end := range []string{"COMMIT", "ABORT"} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("in", "a", "b", "c", "d")
			p := f.subscriber("in", "prefetch-count:1")
			p.send("BEGIN", "transaction:t")
			for _, body := range []string{"a", "b"} {
				p.send("ACK", p.receive(body)[0], "transaction:t")
			}
			last := p.receive("c")[0]
			p.do(end, "transaction:t")
			p.do("ACK", last)
			if end == "COMMIT" {
				p.receive("d")
			}
			p.quiet()
		})
	}
}

func TestANackWaitsForItsCommit(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("in", "a", "b")
		p := f.subscriber("in")
		ids := p.receive("a", "b")
		p.do("BEGIN", "transaction:t")
		p.do("NACK", ids[0], "transaction:t")
		p.do("NACK", ids[1], "transaction:t", "dead-letter-reason:bad")
		f.holds("in/$DeadLetterQueue")
		p.do("COMMIT", "transaction:t")
		p.expect("MESSAGE", "redelivered:true")
		f.holds("in/$DeadLetterQueue", "b")
	})
}

func TestTheEndOfAConnectionAborts(t *testing.T) {
	for _, leave := range []func(*peer){(*peer).leave, func(p *peer) { p.do("DISCONNECT") }} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("in", "a")
			p := f.subscriber("in")
			p.move("t", p.receive("a")[0], "A")
			leave(p)
			f.holds("in", "a*")
			f.holds("out")
		})
	}
}

func TestATransactionOutlivesUnsubscribe(t *testing.T) {
	for end, want := range map[string][2][]string{"COMMIT": {nil, {"A"}}, "ABORT": {{"a*"}, nil}} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("in", "a")
			p := f.subscriber("in")
			p.move("t", p.receive("a")[0], "A")
			p.do("UNSUBSCRIBE", "id:s")
			f.holds("in")
			p.do(end, "transaction:t")
			f.holds("in", want[0]...)
			f.holds("out", want[1]...)
		})
	}
}

func TestNoPartOfAFailedTransactionCounts(t *testing.T) {
	for says, spoil := range map[string]func(p *peer, other string) string{
		"rolled back: the message's lock is lost": func(p *peer, _ string) string {
			time.Sleep(time.Minute)
			p.receive("a", "b")
			return ""
		},
		"can only be received from": func(*peer, string) string {
			return wire("SEND", "", "destination:in/$DeadLetterQueue", "transaction:t")
		},
		"priority must be": func(*peer, string) string { return wire("SEND", "", "destination:out", "priority:x", "transaction:t") },
		"no longer holds": func(p *peer, other string) string {
			p.do("UNSUBSCRIBE", "id:s")
			return wire("ACK", "", other, "transaction:t")
		},
		"in a transaction that is open": func(p *peer, other string) string {
			p.do("ACK", other, "transaction:t")
			p.late("ACK", other, "transaction:t")
			return wire("ACK", "", other)
		},
		"has begun already": func(*peer, string) string { return wire("BEGIN", "", "transaction:t") },
	} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("in", "a", "b")
			p := f.subscriber("in", "lock-duration:60000")
			ids := p.receive("a", "b")
			p.move("t", ids[0], "A")
			p.write(spoil(p, ids[1]), wire("COMMIT", "", "transaction:t", "receipt:committed"))
			p.refused(says)
			equal(f.T, says, f.texts("in"), []string{"a", "b"})
			f.holds("out")
		})
	}
}

func TestACommitIsStoredWholeBeforeItsReceipt(t *testing.T) {
	journal := memjournal.New(1 << 20)
	var before, after *memjournal.Journal
	withBroker(t, on(journal), func(f *fixture) {
		f.fill("in", "a")
		p := f.subscriber("in")
		p.move("t", p.receive("a")[0], "A")
		resume := journal.Stall()
		p.send("COMMIT", "transaction:t", "receipt:r")
		p.quiet()
		before = journal.Clone()
		resume()
		p.expect("RECEIPT")
		after = journal.Clone()
	})
	for crashed, want := range map[*memjournal.Journal][]string{before: {"a"}, after: {"A"}} {
		withBroker(t, on(crashed), func(f *fixture) { equal(f.T, "after a crash", slices.Concat(f.texts("in"), f.texts("out")), want) })
	}
}

func TestOpenTransactionsAreLimited(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.connect()
		for i := range 1000 {
			p.send("BEGIN", fmt.Sprint("transaction:", i))
		}
		p.do("COMMIT", "transaction:0")
		p.do("BEGIN", "transaction:0")
		p.send("BEGIN", "transaction:more")
		p.refused("1000 open transactions")
	})
}
