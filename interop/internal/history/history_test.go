package history

import (
	"io"
	"slices"
	"testing"
	"time"
)

var (
	plain    = &Queue{Address: "plain"}
	other    = &Queue{Address: "other"}
	ordered  = &Queue{Address: "ordered", Ordered: true}
	deleting = &Queue{Address: "deleting", Deleting: true}
	express  = &Queue{Address: "express", Express: true}
	timed    = &Queue{Address: "timed", Lock: time.Second}

	// The answers to a request.
	yes     error
	no      = Refusal("the store is full")
	silence = io.EOF
)

// script writes a history on a clock that ticks with each step.
type script struct {
	*History
	producer *Producer
	clock    moment
}

func newScript() *script {
	s := &script{History: New(1)}
	s.now = func() moment { s.clock += time.Millisecond; return s.clock }
	s.producer = s.NewProducer(Small)
	return s
}

func (s *script) ask(answer error, e Effects) { _ = s.Ask(e).Answer(answer) }

func (s *script) send(answer error, to ...*Queue) ID {
	id, _ := s.producer.Next()
	var e Effects
	for _, q := range to {
		e.Puts = append(e.Puts, Copy{id, q})
	}
	s.ask(answer, e)
	return id
}

func (s *script) deliver(id ID, to *Consumer) *Delivery { return to.Received(s.body(id)) }

// receive delivers to a new consumer.
func (s *script) receive(id ID, from *Queue) *Delivery { return s.deliver(id, s.NewConsumer(from)) }

func (s *script) complete(answer error, d *Delivery) { s.ask(answer, Effects{Takes: []*Delivery{d}}) }
func (s *script) abandon(answer error, d *Delivery)  { s.ask(answer, Effects{Returns: []*Delivery{d}}) }
func (s *script) consume(id ID, from *Queue)         { s.complete(yes, s.receive(id, from)) }

// move asks for a message's move from plain to other.
func (s *script) move(answer error, id ID) ID {
	s.ask(answer, Effects{Takes: []*Delivery{s.receive(id, plain)}, Puts: []Copy{{id, other}}})
	return id
}

// consumeInTurn has one consumer complete the messages.
func (s *script) consumeInTurn(ids ...ID) {
	c := s.NewConsumer(ordered)
	for _, id := range ids {
		s.complete(yes, s.deliver(id, c))
	}
}

// busyFor keeps the express queue confirming for a while.
func (s *script) busyFor(d time.Duration) {
	s.clock += d
	s.consume(s.send(yes, express), express)
}

func (s *script) seek(after time.Duration, found bool) {
	o := s.Orphaned("temporary")
	s.clock += after
	_, _ = o.Seek(func(string) (bool, error) { return found, nil })
}

func TestViolations(t *testing.T) {
	for _, c := range []struct {
		name string
		want Breach
		play func(s *script)
	}{
		{"sent and consumed", "", func(s *script) { s.consume(s.send(yes, plain), plain) }},
		{"a send in doubt may vanish", "", func(s *script) { s.send(silence, plain) }},
		{"or arrive", "", func(s *script) { s.consume(s.send(silence, plain), plain) }},
		{"a completion in doubt may have worked", "", func(s *script) { s.complete(silence, s.receive(s.send(yes, plain), plain)) }},
		{"a confirmed send vanishes", Lost, func(s *script) { s.send(yes, plain) }},
		{"a delivered message vanishes", Lost, func(s *script) { s.receive(s.send(silence, plain), plain) }},
		{"an abandoned one vanishes", Lost, func(s *script) { s.abandon(yes, s.receive(s.send(yes, plain), plain)) }},
		{"one vanishes after a completion that failed", Lost, func(s *script) {
			id := s.send(yes, plain)
			s.complete(silence, s.receive(id, plain))
			s.receive(id, plain)
		}},
		{"a completed message comes again", Undone, func(s *script) {
			id := s.send(yes, plain)
			s.consume(id, plain)
			s.receive(id, plain)
		}},
		{"two complete a message in turn", Undone, func(s *script) {
			id, early := s.send(yes, plain), s.NewConsumer(plain)
			s.consume(id, plain)
			s.complete(yes, s.deliver(id, early))
		}},
		{"a dead connection's delivery may come late", "", func(s *script) {
			id, dead := s.send(yes, plain), s.NewConsumer(plain)
			d := s.receive(id, plain)
			s.complete(silence, s.deliver(id, dead))
			s.complete(yes, d)
		}},
		{"a refused send arrives", Invented, func(s *script) { s.consume(s.send(no, plain), plain) }},
		{"a send arrives elsewhere", Invented, func(s *script) { s.consume(s.send(silence, plain), other) }},
		{"a body is cut short", Damaged, func(s *script) {
			body := s.body(s.send(silence, plain))
			s.NewConsumer(plain).Received(body[:len(body)-1])
		}},

		{"an abandoned message goes to another", "", func(s *script) {
			id := s.send(yes, plain)
			s.abandon(yes, s.receive(id, plain))
			s.consume(id, plain)
		}},
		{"a held message goes to another", HeldTwice, func(s *script) {
			id := s.send(yes, plain)
			d := s.receive(id, plain)
			s.receive(id, plain)
			s.complete(yes, d)
		}},
		{"another completes what a live consumer holds", HeldTwice, func(s *script) {
			id, holder, rival := s.send(yes, plain), s.NewConsumer(plain), s.NewConsumer(plain)
			s.deliver(id, holder)
			s.complete(yes, s.deliver(id, rival))
			s.complete(yes, s.deliver(s.send(yes, plain), holder))
		}},
		{"a lock that ran out is refused", "", func(s *script) {
			id := s.send(yes, timed)
			d := s.receive(id, timed)
			s.clock += 2 * timed.Lock
			s.consume(id, timed)
			s.complete(no, d)
		}},
		{"a lock may last while the store is behind", "", func(s *script) {
			d := s.receive(s.send(yes, timed), timed)
			s.clock += 2 * timed.Lock
			s.complete(yes, d)
		}},
		{"a lock that ran out settles", SettledLate, func(s *script) {
			d := s.receive(s.send(yes, timed), timed)
			s.consume(s.send(yes, plain), plain)
			s.clock += 2 * timed.Lock
			s.complete(yes, d)
		}},

		{"a deleted message may be lost on its way", "", func(s *script) { s.send(yes, deleting) }},
		{"a deleted message comes again", Repeated, func(s *script) {
			id := s.send(yes, deleting)
			s.receive(id, deleting)
			s.receive(id, deleting)
		}},

		{"a returned message comes first", "", func(s *script) {
			a, b := s.send(yes, ordered), s.send(yes, ordered)
			s.receive(a, ordered)
			s.consumeInTurn(a, b)
		}},
		{"a returned message comes last", Reordered, func(s *script) {
			a, b := s.send(yes, ordered), s.send(yes, ordered)
			s.receive(a, ordered)
			s.consumeInTurn(b, a)
		}},
		{"a message is left for the next consumer", Reordered, func(s *script) {
			a, b := s.send(yes, ordered), s.send(yes, ordered)
			s.consumeInTurn(b)
			s.consumeInTurn(a)
		}},

		{"a move in doubt may be done", "", func(s *script) { s.consume(s.move(silence, s.send(yes, plain)), other) }},
		{"or not", "", func(s *script) { s.consume(s.move(silence, s.send(yes, plain)), plain) }},
		{"or be done at the second attempt", "", func(s *script) { s.consume(s.move(silence, s.move(silence, s.send(yes, plain))), other) }},
		{"a move only takes", Partial, func(s *script) { s.move(silence, s.send(yes, plain)) }},
		{"a move only puts", Partial, func(s *script) {
			id := s.move(silence, s.send(yes, plain))
			s.consume(id, plain)
			s.consume(id, other)
		}},
		{"a fan-out reaches one of two", Partial, func(s *script) { s.consume(s.send(silence, plain, other), plain) }},

		{"a crash may lose an express send", "", func(s *script) {
			s.send(yes, express)
			s.busyFor(expressLag / 2)
			s.Crashing()()
		}},
		{"also after confirmations have paused", "", func(s *script) {
			s.send(yes, express)
			s.clock += 5 * expressLag
			s.Crashing()()
		}},
		{"or repeat it", "", func(s *script) {
			id := s.send(yes, express)
			s.consume(id, express)
			s.Crashing()()
			s.consume(id, express)
		}},
		{"a crash loses an older one", Forgotten, func(s *script) {
			s.send(yes, express)
			s.busyFor(2 * expressLag)
			s.Crashing()()
		}},
		{"a crash repeats an older one", Forgotten, func(s *script) {
			id := s.send(yes, express)
			s.consume(id, express)
			s.busyFor(2 * expressLag)
			s.Crashing()()
			s.consume(id, express)
		}},
		{"a clean stop loses one", Forgotten, func(s *script) {
			s.send(yes, express)
			s.Stopping()
			s.Crashing()()
		}},
		{"a crash excuses no regular send", Lost, func(s *script) {
			s.send(yes, plain)
			s.Crashing()()
		}},

		{"a temporary queue may take a moment to go", "", func(s *script) { s.seek(time.Second, true) }},
		{"a temporary queue is gone", "", func(s *script) { s.seek(2*orphanGrace, false) }},
		{"a temporary queue stays", Outlived, func(s *script) { s.seek(2*orphanGrace, true) }},

		{"a full store refuses, and serves consumers", "", func(s *script) {
			defer s.Filling("store is full")()
			id := s.send(yes, plain)
			s.send(no, plain)
			s.consume(id, plain)
		}},
		{"a refusal has no reason", Unexplained, func(s *script) { s.send(Refusal(""), plain) }},
		{"a refusal names the wrong cause", Unexplained, func(s *script) {
			defer s.Filling("disk is full")()
			s.send(no, plain)
		}},
		{"consumers wait for room too", Starved, func(s *script) {
			over, id := s.Filling("store is full"), s.send(yes, plain)
			s.send(no, plain)
			over()
			s.consume(id, plain)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScript()
			c.play(s)
			var got, want []Breach
			for _, v := range s.Violations() {
				got = append(got, v.Breach)
			}
			if c.want != "" {
				want = append(want, c.want)
			}
			if !slices.Equal(got, want) {
				t.Errorf("found %v, want %v", s.Violations(), want)
			}
		})
	}
}

func TestTally(t *testing.T) {
	s := newScript()
	s.move(yes, s.send(yes, plain))
	s.send(no, plain)
	s.send(silence, plain)
	s.busyFor(0)
	s.busyFor(2 * expressLag)
	s.Crashing()()
	if got, want := s.Tally(), (Tally{Sends: 3, Settlements: 2, Moves: 1, Express: 2, Refused: 1, InDoubt: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
