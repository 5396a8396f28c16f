package simulation

import (
	"cmp"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/queue"
)

// jump moves the clock, and now and then sets it back.
func (s *simulation) jump() {
	by := time.Duration(pick(s, 1, 20, 100, 100, 300, 600, 1100, 5000, -1500)) * time.Millisecond
	// A lock does not run out while its delivery waits for the disk, of which the model knows nothing.
	if by < 0 || s.locksRunOut(s.now.Add(by)) {
		s.catchUp()
	}
	if by < 0 {
		s.note("the clock is set back", -by)
	} else {
		s.note("the clock jumps", by)
	}
	s.advance(by)
	s.clients[0].Sync(nil, 0) // which gives the broker a turn
	s.finishTurn()
}

func (s *simulation) advance(by time.Duration) {
	s.now = s.now.Add(by)
	s.clock.Store(int64(s.now))
}

// catchUp waits until all that the broker has done is stored.
func (s *simulation) catchUp() {
	s.call(broker.GetBookmark{Name: "none"})
	s.promiseExpress(len(s.past) - 1)
}

// call makes a request that must succeed, and waits for it.
func (s *simulation) call(r broker.Request) (answer *broker.Answer) {
	s.ask(s.clients[0], r, none, func(a *broker.Answer) { answer = a })
	s.listen()
	s.await("it answers", func() bool { return answer != nil })
	return answer
}

// fault ends the owner in one of four ways, and leaves another in its place.
func (s *simulation) fault() {
	old := s.owner
	old.doomed = true
	switch s.IntN(8) {
	case 0:
		s.stop()
	case 1, 2:
		if s.turnDisk(old, errReplyLost) {
			s.note("lost reply")
			s.await("it gives up", old.ended)
		}
	case 3, 4:
		s.succeed(s.takeOver())
		return
	default:
		s.note("crash")
	}
	old.kill()
	s.listen()
	s.advance(time.Duration(pick(s, 0, 0, 700, 3000)) * time.Millisecond)
	s.succeed(s.start())
}

func (s *simulation) stop() {
	s.note("clean stop")
	for _, c := range s.clients {
		s.hangUp(c, jms.Interrupted)
	}
	s.keep()
	var err error
	go func() { err = s.owner.broker.Close() }()
	s.listen()
	if s.await("it stops", s.owner.ended); err != nil {
		s.Fatal(err)
	}
	for _, c := range s.clients {
		if len(c.awaited) > 0 {
			s.Fatalf("the broker stopped with %d commands unanswered", len(c.awaited))
		}
	}
	s.promiseAll()
}

// start may crash a few owners before one has got going.
func (s *simulation) start() *owner {
	for s.oneIn(4) {
		o := s.launch()
		for range s.IntN(30) {
			s.turnDisk(o, nil)
		}
		s.note("crash in a start")
		o.kill()
	}
	o := s.launch()
	for o.starting() {
		s.turnDisk(o, nil)
	}
	if o.err != nil {
		s.Fatalf("the broker does not start: %v", o.err)
	}
	return o
}

// takeOver starts a second owner, while the first knows nothing of it and goes on serving.
func (s *simulation) takeOver() *owner {
	s.note("second owner")
	rival := s.launch()
	for more := 30; more > 0; {
		switch {
		case rival.err != nil && (rival.disk.claimed || !rival.disk.refused):
			s.Fatalf("the second owner does not start: %v", rival.err)
		case rival.err != nil:
			s.note("the second owner is fenced out")
			rival = s.launch()
		case !rival.starting():
			more--
		}
		if n := s.IntN(10); n < 6 {
			s.turnDisk(rival, nil)
		} else if n < 8 {
			s.turnDisk(s.owner, nil)
		} else if !s.owner.ended() {
			s.command()
		}
	}
	if s.owner.ended() {
		s.note("the first owner is fenced out")
	}
	s.owner.kill()
	s.listen()
	return rival
}

// succeed holds what a new owner has against the history, and goes on from there.
func (s *simulation) succeed(o *owner) {
	before, steps := s.history, len(s.trace)
	s.serve(o, s.clone())
	s.finishTurn()
	var found view
	for p := range places {
		if p.exists() {
			peeked := s.call(broker.Peek{Address: addresses[p], Count: queue.MaxPeek}).Deliveries
			found.queues[p] = s.sightAll(p, peeked)
			s.noteSequences(p, peeked)
		}
	}
	for p := range entities {
		found.hidden[p] = s.call(broker.Describe{Address: addresses[p]}).Entities[0].Scheduled
	}
	for _, p := range subscriptions {
		for _, r := range s.call(broker.ListRules{Address: addresses[p], Page: jms.Page{Top: jms.MaxPage}}).Rules {
			found.rules[p] = append(found.rules[p], r.Name)
		}
	}
	s.trace = s.trace[:steps] // the looking explains no failure
	m, forgot, err := before.explain(&found)
	if err != nil {
		s.Fatal(err)
	}
	if forgot {
		s.note("unconfirmed steps are forgotten")
	}
	s.history = newHistory(m)
	s.noteSurvivors()
}

// noteSurvivors says what kinds of message have come through a fault.
func (s *simulation) noteSurvivors() {
	first, last, _ := s.journal.Bounds(s.Context())
	for p := range places {
		for _, e := range s.queues[p] {
			s.storedBy[e.id] = cmp.Or(s.storedBy[e.id], last)
			switch {
			case s.storedBy[e.id] < first:
				s.note("survived: the purge of its record")
			case p.isDead():
				s.note("survived: a dead letter")
			case e.state == jms.Deferred:
				s.note("survived: a deferred message")
			case e.hidden:
				s.note("survived: a message that is not due")
			}
		}
	}
}

// serve gives an owner its clients.
func (s *simulation) serve(o *owner, m *model) {
	s.owner, s.history, s.listeners, s.numbered = o, newHistory(m), nil, nil
	s.clients = []*client{s.connect(), s.connect(), s.connect()}
	s.held = s.held[max(len(s.held)-2, 0):] // their tokens must be worth nothing now
}
