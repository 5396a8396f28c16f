package simulation

import (
	"slices"
	"testing/synctest"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// client is a connection, and what it waits to hear.
type client struct {
	*broker.Conn
	producer, coordinator *broker.Link
	consumers             []*consumer
	transaction           *transaction
	awaited               map[uint64]expectation // by reference
	// closing is the state that the answer to its close promises.
	closing int
}

type consumer struct {
	jms.ConsumerOptions
	// client and link are nil for what receives a deferred message.
	client *client
	link   *broker.Link
	from   place
	colour string // that it selects, if any
	count  uint32
	// coming are the deliveries that the model has made, until the broker has made them too.
	coming   []*held
	draining bool
	// closing is the state that the answer to its close promises.
	closing int
}

// held is a delivery. Its lock may have ended since, with its broker even.
type held struct {
	sighting
	from   place
	number int
	// promises is the state that must be stored before it arrives.
	promises int
	token    jms.LockToken
	to       *consumer
}

type settlement struct {
	*held
	action jms.Action
	note   string
}

type transaction struct {
	*broker.Transaction
	sends       []*letter
	settlements []settlement
}

// refusal is why a command must fail.
type refusal jms.Code

const (
	none          = refusal(255)
	lockLost      = refusal(jms.LockLost)
	noRoom        = refusal(jms.LimitExceeded)
	noSuchMessage = refusal(jms.NoSuchMessage)
)

var refusalNames = map[refusal]string{none: "confirmed", lockLost: "refused: lock lost", noRoom: "refused: full", noSuchMessage: "refused: no such message"}

// expectation is the answer that the model gives.
type expectation struct {
	refusal refusal
	// promises is the state that has to be stored by then. With express, it is the one in which an express command was done.
	promises int
	express  bool
	then     func(*broker.Answer)
}

func (s *simulation) connect() *client {
	c := &client{Conn: brokertest.Connect(s.T, s.owner.broker).Conn, awaited: map[uint64]expectation{}}
	c.producer, c.coordinator = c.OpenProducer(jms.Address{}, jms.ProducerOptions{}, nil), c.OpenCoordinator(nil)
	s.listeners = append(s.listeners, c)
	return c
}

// expect returns the reference for a command.
func (s *simulation) expect(c *client, e expectation) uint64 {
	s.serial++
	c.awaited[uint64(s.serial)] = e
	return uint64(s.serial)
}

// ask makes a request, whose answer waits for all that came before.
func (s *simulation) ask(c *client, r broker.Request, refusal refusal, then func(*broker.Answer)) {
	s.keep()
	c.Ask(r, s.expect(c, expectation{refusal: refusal, promises: s.changed, then: then}))
}

// listen lets the brokers work, and checks what they have said.
func (s *simulation) listen() {
	for _, c := range s.listeners {
		c.Flush()
	}
	synctest.Wait()
	for _, c := range slices.Clone(s.listeners) {
		for _, e := range c.Take(nil) {
			s.hear(c, &e)
		}
	}
}

func (s *simulation) hear(c *client, e *broker.Event) {
	switch {
	case e.Ref != 0:
		want, ok := c.awaited[e.Ref]
		if !ok {
			s.Fatalf("command %d was answered twice", e.Ref)
		}
		delete(c.awaited, e.Ref)
		s.check(e, want)
	case e.Kind == broker.Ended:
		s.hearEnd(c, e)
	case e.Err != nil:
		s.Fatalf("an event of kind %d has the error %v", e.Kind, e.Err)
	case e.Kind == broker.Delivered:
		r := e.Link.Context.(*consumer)
		if len(r.coming) == 0 {
			s.Fatalf("%v delivered %v, and the model nothing", r.from, s.sight(r.from, &e.Delivery))
		}
		c.Written(e.Link, &e.Delivery)
		s.receive(r.coming[0], &e.Delivery)
		r.coming = r.coming[1:]
	case e.Kind == broker.Drained:
		r := e.Link.Context.(*consumer)
		if len(r.coming) > 0 {
			s.Fatalf("%v is drained, and the model delivers %v", r.from, r.coming[0].sighting)
		}
		r.count, r.draining = e.Count, false
	case e.Kind == broker.Closed:
		s.promise(e.Link.Context.(*consumer).closing)
	}
}

func (s *simulation) check(e *broker.Event, want expectation) {
	got := none
	if e.Err != nil {
		got = refusal(jms.CodeOf(e.Err))
	}
	if got != want.refusal {
		s.Fatalf("command %d got the error %v, and the model says: %s", e.Ref, e.Err, refusalNames[want.refusal])
	}
	s.note(refusalNames[got], "command", e.Ref, "promises", want.promises)
	if want.express {
		s.promiseExpress(want.promises)
	} else {
		s.promise(want.promises)
	}
	if want.then != nil && e.Err == nil {
		want.then(e.Answer)
	}
}

func (s *simulation) hearEnd(c *client, e *broker.Event) {
	s.listeners = slices.DeleteFunc(s.listeners, func(other *client) bool { return other == c })
	switch {
	case e.Err != nil && !s.owner.doomed:
		s.Fatalf("the broker hung up: %v", e.Err)
	case e.Err != nil:
	case len(c.awaited) > 0:
		s.Fatalf("a connection ended with %d commands unanswered", len(c.awaited))
	default:
		s.promise(c.closing)
	}
}

func (s *simulation) receive(want *held, d *jms.Delivery) {
	if got := s.sight(want.from, d); got != want.sighting {
		s.Fatalf("%v delivered %v, and the model %v", want.from, got, want.sighting)
	}
	s.note("delivered", want.from, want.sighting, "promises", want.promises)
	if s.promise(want.promises); d.Token != (jms.LockToken{}) {
		want.token = d.Token
		s.held = append(s.held, want)
	}
}
