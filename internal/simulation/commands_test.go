package simulation

import (
	"slices"
	"strconv"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/queue"
)

// maxBacklog keeps a place within one peek.
const maxBacklog = 80

const lockDuration = 2 * time.Second

// command has a random client give one to both the broker and the model.
func (s *simulation) command() {
	c := pick(s, s.clients...)
	s.owner.store.full.Store(s.owner.store.tight.Load() || s.oneIn(30))
	switch n := s.IntN(100); {
	case n < 28 && s.size() < maxBacklog:
		s.send(c, pick(s, orders, orders, fragile, unique, express, news, news))
	case n < 46:
		s.pull(c)
	case n < 76:
		s.settle(c)
	case n < 86:
		s.transact(c)
	case n < 90:
		s.peek(c)
	case n < 94:
		s.useSequence(c)
	case n < 96:
		s.changeRule(c)
	case n < 99:
		s.closeConsumer(c)
	default:
		s.reconnect(c)
	}
	s.finishTurn()
}

// finishTurn lets both do all that needs no write to the disk.
func (s *simulation) finishTurn() {
	s.run()
	s.keep()
	for s.listen(); s.owner.disk.reads(); {
		s.turnDisk(s.owner, nil)
	}
}

// confirmed ends a step on a place, and returns the reference for its command.
func (s *simulation) confirmed(c *client, p place, refusal refusal) uint64 {
	version := s.version
	if promises := s.keep(); p != express || refusal != none {
		return s.expect(c, expectation{refusal: refusal, promises: promises})
	}
	return s.expect(c, expectation{refusal: none, promises: version, express: true})
}

func (s *simulation) joins(c *client, p place) bool {
	return c.transaction != nil && p != express && !s.oneIn(4)
}

func (s *simulation) write(to place) *letter {
	s.serial++
	l := &letter{id: s.serial, to: to, priority: pick[uint8](s, 0, 4, 4, 4, 9), colour: pick(s, colours...), key: s.IntN(40)}
	soon := time.Duration(1+s.IntN(4000)) * time.Millisecond
	switch n := s.IntN(10); {
	case to == unique || to == express:
	case n < 2:
		// Which of two that are due at once comes first is the broker's own affair.
		for l.scheduled = s.now.Add(soon); s.dues[l.scheduled]; {
			l.scheduled++
		}
		s.dues[l.scheduled] = true
	case to == news:
	case n < 3:
		l.delay = soon
	case n < 5:
		l.ttl = soon
	}
	return l
}

func (s *simulation) send(c *client, to place) {
	send := broker.Send{Link: c.producer, To: &addresses[to]}
	var letters []*letter
	for range pick(s, 1, 1, 1, 4) {
		l := s.write(to)
		letters, send.Batch = append(letters, l), append(send.Batch, l.message())
		s.note("send", to, *l)
	}
	if s.joins(c, to) {
		send.Transaction, c.transaction.sends = c.transaction.Transaction, append(c.transaction.sends, letters...)
		c.Send(send, s.expect(c, expectation{refusal: none}))
		return
	}
	c.Send(send, s.confirmed(c, to, s.commit(letters, nil, s.owner.store.full.Load())))
}

// occupied returns a place that has messages, if there is one.
func (s *simulation) occupied() place {
	for range 20 {
		if p := place(s.IntN(int(places))); len(s.queues[p]) > 0 {
			return p
		}
	}
	return orders
}

// pull has a consumer ask for a few messages, and drain.
func (s *simulation) pull(c *client) {
	from := s.occupied()
	if from == news {
		return
	}
	i := slices.IndexFunc(c.consumers, func(r *consumer) bool { return r.from == from && !r.draining })
	if i < 0 {
		i, c.consumers = len(c.consumers), append(c.consumers, s.openConsumer(c, from))
	}
	r, credit := c.consumers[i], 1+s.IntN(4)
	s.note("pull", credit, "from", from, r.Selector)
	for _, e := range s.ready(from) {
		if len(r.coming) < credit && (r.colour == "" || r.colour == e.colour) {
			r.coming = append(r.coming, s.deliver(from, e, r))
		}
	}
	r.draining = true
	c.Flow(r.link, r.count, uint32(credit), true)
}

func (s *simulation) openConsumer(c *client, from place) *consumer {
	r := &consumer{client: c, from: from}
	switch s.IntN(5) {
	case 0:
		r.LockDuration = lockDuration
	case 1:
		r.LockDuration, r.KeepLocks = lockDuration, true
	case 2:
		// A new owner shows no keys, so a message of unique must be seen before it goes.
		r.ReceiveAndDelete = from != unique
	}
	if s.oneIn(4) {
		r.colour = pick(s, colours...)
		r.Selector = selecting(r.colour)
	}
	r.link = c.OpenConsumer(addresses[from], r.ConsumerOptions, r)
	return r
}

// deliver is the model's part in a delivery.
func (s *simulation) deliver(from place, e entry, to *consumer) *held {
	s.serial++
	s.handOut(from, e, to, s.serial)
	h := &held{sighting: e.sighting(), from: from, number: s.serial, promises: max(e.since, s.keep()), to: to}
	if from == express {
		h.promises = 0
	}
	return h
}

// settle takes any delivery that a client has had, so also one whose lock is over.
func (s *simulation) settle(c *client) {
	if len(s.held) == 0 {
		return
	}
	i := max(len(s.held)-1-s.IntN(6), 0)
	t := settlement{held: s.held[i], action: pick(s, jms.Complete, jms.Complete, jms.Complete, jms.Release, jms.Abandon, jms.DeadLetter, jms.Defer)}
	if t.action >= jms.DeadLetter && (t.from == express || t.from.isDead()) {
		t.action = jms.Complete
	}
	outcome := jms.Outcome{Action: t.action}
	if slices.Contains(s.clients, t.to.client) && !s.oneIn(5) {
		c = t.to.client
	}
	// Connections end in no fixed order, which matters if one can roll back the lock that ends with another.
	joins := s.joins(c, t.from) && (c == t.to.client || t.to.KeepLocks)
	if t.action == jms.Abandon && !joins && !s.owner.store.full.Load() {
		t.note = strconv.Itoa(t.number)
		outcome.Changes = message.NewChanges(nil, codec.Map{{Key: "note", Value: t.note}})
	}
	if joins || !s.oneIn(10) {
		s.held = slices.Delete(s.held, i, i+1)
	}
	s.note("settle", t.from, t.id, "action", t.action, "in a transaction:", joins)

	var (
		in      *broker.Transaction
		refusal = none
	)
	if joins {
		s.enlist(t.held)
		in, c.transaction.settlements = c.transaction.Transaction, append(c.transaction.settlements, t)
	} else {
		refusal = s.commit(nil, []settlement{t}, false)
	}
	byLink := broker.Settlement{Link: t.to.link, Token: t.token, Outcome: outcome, Transaction: in}
	switch {
	case c != t.to.client:
		s.ask(c, broker.SettleByToken{Address: addresses[t.from], Tokens: []jms.LockToken{t.token}, Outcome: outcome, Transaction: in}, refusal, nil)
	case joins || s.oneIn(4):
		s.keep()
		c.Settle(byLink)
	default:
		c.SettleAndConfirm(byLink, s.confirmed(c, t.from, refusal))
	}
}

func (s *simulation) transact(c *client) {
	t := c.transaction
	if c.transaction = nil; t == nil {
		c.transaction = &transaction{Transaction: c.Begin(c.coordinator, s.expect(c, expectation{refusal: none}))}
		return
	}
	if s.oneIn(5) {
		s.note("roll back")
		s.rollBack(t.settlements)
		c.RollBack(t.Transaction, s.expect(c, expectation{refusal: none, promises: s.keep()}))
		return
	}
	s.note("commit", len(t.sends), "sends and settlements:", len(t.settlements))
	refusal := s.commit(t.sends, t.settlements, s.owner.store.full.Load())
	if refusal != none {
		s.rollBack(t.settlements)
	}
	c.Commit(t.Transaction, s.expect(c, expectation{refusal: refusal, promises: s.keep()}))
}

// numbered is a message that a peek has shown, and that only its sequence number reaches.
type numbered struct {
	sighting
	number
}

func (s *simulation) peek(c *client) {
	from := s.occupied()
	want := s.model.peek(from)
	s.note("peek", from)
	s.ask(c, broker.Peek{Address: addresses[from], Count: queue.MaxPeek}, none, func(a *broker.Answer) {
		if got := s.sightAll(from, a.Deliveries); !slices.Equal(got, want) {
			s.Fatalf("%v shows\n\t%v\nand the model\n\t%v", from, got, want)
		}
		s.noteSequences(from, a.Deliveries)
	})
}

func (s *simulation) noteSequences(from place, peeked []jms.Delivery) {
	for _, d := range peeked {
		if d.State != jms.Active {
			s.numbered = append(s.numbered, numbered{s.sight(from, &d), number{from, d.Sequence}})
		}
	}
}

// useSequence cancels a scheduled message, or receives a deferred one.
func (s *simulation) useSequence(c *client) {
	if len(s.numbered) == 0 {
		return
	}
	i := s.IntN(len(s.numbered))
	n := s.numbered[i]
	s.numbered = slices.Delete(s.numbered, i, i+1)
	s.note("use a sequence number", n.from, n.sighting)
	found := s.where(n.from, func(e *entry) bool { return e.id == n.id && e.state == n.state && e.lock.number == 0 })

	to := &consumer{ConsumerOptions: jms.ConsumerOptions{LockDuration: lockDuration, KeepLocks: true, ReceiveAndDelete: s.oneIn(3)}}
	var request broker.Request = broker.ReceiveDeferred{
		Address: addresses[n.from], Sequences: []uint64{n.sequence}, ReceiveAndDelete: to.ReceiveAndDelete, LockDuration: lockDuration,
	}
	if n.state == jms.Scheduled {
		request = broker.Cancel{Address: addresses[n.from], Sequences: []uint64{n.sequence}}
	}
	switch {
	case len(found) == 0:
		s.ask(c, request, noSuchMessage, nil)
	case n.state == jms.Scheduled:
		s.remove(n.from, found[0])
		s.ask(c, request, none, nil)
	case found[0].expires.Due(s.now):
		s.expire(n.from, found[0])
		s.ask(c, request, noSuchMessage, nil)
	default:
		h := s.deliver(n.from, found[0], to)
		s.ask(c, request, none, func(a *broker.Answer) { s.receive(h, &a.Deliveries[0]) })
	}
}

func (s *simulation) changeRule(c *client) {
	if s.owner.store.full.Load() {
		return
	}
	p, colour := pick(s, subscriptions...), pick(s, colours...)
	s.note("change a rule", p, colour)
	if s.toggleRule(p, colour) {
		s.ask(c, broker.PutRule{Address: addresses[p], Rule: ruleFor(colour)}, none, nil)
	} else {
		s.ask(c, broker.DeleteRule{Address: addresses[p], Name: colour}, none, nil)
	}
}

func (s *simulation) closeConsumer(c *client) {
	if len(c.consumers) == 0 {
		return
	}
	r := c.consumers[0]
	s.note("close a consumer", r.from)
	s.model.closeConsumer(r, jms.Clean)
	c.consumers, r.closing = c.consumers[1:], s.keep()
	c.CloseLink(r.link)
}

func (s *simulation) reconnect(c *client) {
	how := pick(s, jms.Clean, jms.Lost)
	s.note("reconnect", how)
	s.hangUp(c, how)
	c.closing = s.keep()
	c.Close(how)
	s.clients[slices.Index(s.clients, c)] = s.connect()
}

// hangUp is the model's part in the end of a connection.
func (s *simulation) hangUp(c *client, how jms.Ending) {
	for _, r := range c.consumers {
		s.model.closeConsumer(r, how)
	}
	if c.transaction != nil {
		s.rollBack(c.transaction.settlements)
	}
}
