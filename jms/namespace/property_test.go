package namespace_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// TestAgainstTheModel runs random commands on a namespace and on the model. It
// checks that each message is in exactly one place, that no lock has two
// holders, that credit is never exceeded, that deliveries come in order and
// none is withheld, that the figures are right, and that replaying the
// operations gives the same state.
func TestAgainstTheModel(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			if seed%20 == 0 {
				w.fill() // deep enough for a queue to keep the scans of closed consumers
			}
			for range 150 {
				for range 1 + w.random.IntN(4) {
					w.command()
				}
				w.run()
				w.checkPlaces()
				w.checkFigures()
			}
			w.checkReplay()
			if w.delivered == 0 {
				t.Error("nothing was delivered")
			}
		})
	}
}

type world struct {
	*testing.T
	random *rand.Rand
	now    jms.Time
	ns     *namespace.Namespace

	journal []op.Op
	bodies  map[op.BodyID][]byte
	evicted map[op.BodyID]bool
	// ids finds the number of a message by its bytes.
	ids map[string]int

	queues    []*modelQueue
	entities  map[*modelQueue]op.EntityID
	consumers []*modelConsumer
	tokens    map[jms.LockToken]bool
	delivered int
}

func (w *world) Body(id op.BodyID) ([]byte, bool) { return w.bodies[id], !w.evicted[id] }
func (w *world) Admit(int) error                  { return nil }

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		T: t, random: rand.New(rand.NewPCG(seed, 0)), now: 1_000_000, ns: namespace.New(namespace.Config{}),
		bodies: map[op.BodyID][]byte{}, evicted: map[op.BodyID]bool{}, ids: map[string]int{},
		entities: map[*modelQueue]op.EntityID{}, tokens: map[jms.LockToken]bool{},
	}
	w.ns.Output.Durable.Store = w
	for _, a := range []jms.Address{
		{Kind: jms.Queue, Name: "q"},
		{Kind: jms.Topic, Name: "t", Subscription: "a"},
		{Kind: jms.Topic, Name: "t", Subscription: "b"},
	} {
		settings := jms.Settings{
			LockDuration:  pick(w, 0, 0, 50*time.Millisecond),
			MaxDeliveries: pick[uint16](w, 1, 3, 10),
			TimeToLive:    pick(w, 0, 0, 300*time.Millisecond),
			Expired:       pick(w, jms.DiscardExpired, jms.DeadLetterExpired),

			RedeliveryDelay:   pick(w, 0, 0, 10*time.Millisecond),
			ExclusiveConsumer: w.random.IntN(5) == 0,
		}
		w.must(w.ns.Declare(namespace.Declaration{Address: a, Settings: settings}))
		q := &modelQueue{address: a, settings: settings, pins: map[string]*modelConsumer{}, admits: selectors[""]}
		if a.Subscription == "b" {
			w.narrow(q, "colour = 'red'")
		}
		a.DeadLetter = true
		q.deadLetters = &modelQueue{address: a, settings: jms.Settings{LockDuration: settings.LockDuration}, pins: map[string]*modelConsumer{}}
		w.store()
		id := w.journal[len(w.journal)-1].Entity
		w.queues, w.entities[q], w.entities[q.deadLetters] = append(w.queues, q, q.deadLetters), id, id+1
		w.open(q)
	}
	return w
}

// narrow replaces a subscription, as a JMS subscriber with a selector does.
func (w *world) narrow(q *modelQueue, text string) {
	options := jms.ConsumerOptions{Selector: text, Subscription: jms.Subscription{Name: q.address.Subscription, Durable: true, Shared: true, Global: true}}
	w.ns.CloseConsumer(w.consume(jms.Address{Kind: jms.Topic, Name: q.address.Name}, options, nil), jms.Clean, w.now)
	q.admits = selectors[text]
}

func (w *world) consume(a jms.Address, options jms.ConsumerOptions, owner queue.Taker) *queue.Consumer {
	s, err := selector.Compile(options.Selector)
	w.must(err)
	c, err := w.ns.Consume(&namespace.Request{Address: a, Options: options, Selector: s, Owner: owner}, w.now)
	w.must(err)
	return c
}

func (w *world) fill() {
	for range 700 {
		w.commit(1, 0)
	}
	w.store()
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) command() {
	c := pick(w, w.consumers...)
	if c.closed {
		c = w.consumers[len(w.consumers)-1-w.random.IntN(3)]
	}
	switch n := w.random.IntN(100); {
	case n < 25:
		w.commit(1, 0)
	case n < 50:
		w.commit(0, 1)
	case n < 53:
		w.transact()
	case n < 58:
		w.commit(w.random.IntN(3), w.random.IntN(3))
	case n < 80:
		w.flow(c)
	case n < 85:
		w.open(pick(w, w.queues...))
	case n < 89 && !c.closed:
		how := pick(w, jms.Clean, jms.Lost, jms.Interrupted)
		w.ns.CloseConsumer(c.real, how, w.now)
		c.close(how, w.now)
	case n < 93:
		for id := range w.bodies {
			w.evicted[id] = true
		}
	default:
		w.now += jms.Time(w.random.IntN(40))
	}
	w.store()
}

func (w *world) open(q *modelQueue) {
	c := &modelConsumer{queue: q, options: jms.ConsumerOptions{
		ReceiveAndDelete: w.random.IntN(6) == 0,
		LockDuration:     pick(w, 0, 80*time.Millisecond),
		KeepLocks:        w.random.IntN(3) == 0,
		KeepOnRollback:   w.random.IntN(3) == 0,
		Exclusive:        w.random.IntN(8) == 0,
		Priority:         pick[int32](w, 0, 0, 0, 1, -1),

		ReleasesOnFailure: w.random.IntN(2) == 0,
		Browse:            len(q.consumers) > 0 && w.random.IntN(6) == 0,
	}}
	if len(q.consumers) > 0 {
		c.options.Selector = pick(w, slices.Sorted(maps.Keys(selectors))...)
	}
	c.real = w.consume(q.address, c.options, c)
	w.consumers, q.consumers = append(w.consumers, c), append(q.consumers, c)
}

// transact enlists a lock, or rolls one back that is enlisted.
func (w *world) transact() {
	switch l := w.pickLock(); {
	case l == nil:
	case l.enlisted:
		if l.consumer.real.Queue().RollBack(l.token, w.now); !l.inForce(w.now) {
			break
		}
		c := l.consumer
		kept := (c.options.KeepLocks && l.until != 0) || (!c.closed && (c.options.KeepLocks || c.options.KeepOnRollback))
		if l.enlisted = false; !kept {
			l.settle(jms.Outcome{Action: jms.Abandon}, w.now)
		}
	default:
		if l.consumer.real.Queue().Enlist(l.token, w.now); l.inForce(w.now) {
			l.enlisted, l.consumer.transacted = true, true
		}
	}
}

// flow may count from before some deliveries, which then use up its credit.
func (w *world) flow(c *modelConsumer) {
	unseen, credit, drain := min(pick[uint32](w, 0, 0, 2), c.count), w.random.Uint32N(8), w.random.IntN(4) == 0
	c.real.Flow(c.count-unseen, credit, drain)
	if !c.closed {
		c.credit, c.draining = credit-min(credit, unseen), drain
	}
}

// commit tries a group, which must fail whole if any of its locks is not in force.
func (w *world) commit(sendCount, settleCount int) {
	var (
		sends       []namespace.Send
		settlements []namespace.Settlement
		onModel     []func()
		used        []*modelLock
		valid       = true
	)
	for range settleCount {
		l := w.pickLock()
		if l == nil {
			continue
		}
		outcome := jms.Outcome{
			Action:            pick(w, jms.Complete, jms.Complete, jms.Release, jms.Release, jms.Abandon, jms.Abandon, jms.DeadLetter),
			UndeliverableHere: w.random.IntN(4) == 0,
			Changes:           pick(w, nil, message.NewChanges(nil, codec.Map{{Key: "at", Value: int64(w.now)}})),
		}
		valid = valid && l.inForce(w.now) && !slices.Contains(used, l)
		used = append(used, l)
		settlements = append(settlements, namespace.Settlement{Queue: l.consumer.real.Queue(), Token: l.token, Outcome: &outcome})
		onModel = append(onModel, func() { l.settle(outcome, w.now) })
	}
	for range sendCount {
		send, arrive := w.newSend()
		sends, onModel = append(sends, send), append(onModel, arrive)
	}
	err := w.ns.Commit(sends, settlements, w.now)
	if (err == nil) != valid || (!valid && len(w.ns.Output.Durable.Ops) > 0) {
		w.Fatalf("a group that is valid=%v gave %v and %d operations", valid, err, len(w.ns.Output.Durable.Ops))
	}
	for i := 0; valid && i < len(onModel); i++ {
		onModel[i]()
	}
}

// pickLock mostly returns one that is in force.
func (w *world) pickLock() *modelLock {
	var locks []*modelLock
	stale := w.random.IntN(8) == 0
	for _, c := range w.consumers {
		for _, l := range c.locks {
			if stale || l.message.lock == l {
				locks = append(locks, l)
			}
		}
	}
	if len(locks) == 0 {
		return nil
	}
	return pick(w, locks...)
}

func (w *world) newSend() (_ namespace.Send, arrive func()) {
	id, name := len(w.ids), pick(w, "q", "t")
	header := message.Header{Priority: pick[uint8](w, 4, 4, 4, 0, 9), TTL: pick[uint32](w, 0, 0, 100, 500)}
	sent := modelMessage{
		id: id, priority: header.Priority, arrived: w.now, due: w.now + pick[jms.Time](w, 0, 0, 0, 0, 60),
		correlation: pick(w, "", "x", "y", fmt.Sprint(id)), group: pick(w, "", "", "", "g", "h"), colour: pick(w, "red", "blue"),
	}
	sent.disturbed = sent.due > w.now
	m, err := (&message.Draft{
		Header: header, Body: message.Body{Type: message.BytesBody, Data: fmt.Append(nil, id)},
		Properties:  message.Properties{CorrelationID: message.ParseID(sent.correlation), GroupID: sent.group},
		Application: []message.Property{{Name: "colour", Value: sent.colour}, {Name: "_AMQ_SCHED_DELIVERY", Value: fmt.Sprint(sent.due)}},
	}).Build()
	w.must(err)
	w.ids[string(m.Encoded())] = id
	target, err := w.ns.Target(jms.Address{Name: name}, false)
	w.must(err)
	return namespace.Send{Target: target, Message: &m, Origin: &jms.Origin{}}, func() {
		for _, q := range w.queues {
			if q.address.Name != name || q.address.DeadLetter || !q.admits(&sent) {
				continue
			}
			entry := sent
			if header.TTL != 0 {
				entry.expires = w.now + jms.Time(header.TTL)
			}
			if ttl := q.settings.TimeToLive; ttl != 0 {
				entry.expires = jms.Earlier(entry.expires, entry.due.Add(ttl))
			}
			q.messages = append(q.messages, &entry)
			q.counters.Enqueued++
		}
	}
}

func (w *world) store() {
	ledger := &w.ns.Output.Durable
	for _, o := range ledger.Ops {
		if o.Kind == op.Body {
			w.bodies[o.Entry.Body] = o.Data
		}
		if o.Kind == op.Put {
			w.learnSeq(o)
		}
	}
	w.journal, ledger.Ops = append(w.journal, ledger.Ops...), nil
	w.ns.Output.Stored = w.ns.Output.Position
}

func (w *world) learnSeq(put op.Op) {
	for q, id := range w.entities {
		for _, m := range q.messages {
			if id == put.Entity && m.id == w.ids[string(w.bodies[put.Entry.Body])] {
				m.seq = put.Seq
			}
		}
	}
}

func (w *world) run() {
	for _, q := range w.queues {
		for _, m := range q.messages {
			m.justDied = false
		}
	}
	for _, q := range w.queues {
		q.passTime(w.now)
	}
	for again := true; again; again = w.ns.Busy() {
		w.ns.Run(w.now)
		w.store()
		effects := w.ns.Output.Effects
		w.ns.Output.Effects = nil
		for _, e := range effects {
			w.check(e)
		}
	}
	for _, c := range w.consumers {
		if c.draining || (c.credit > 0 && c.next(w.now) != nil) {
			w.Fatalf("a consumer of %s waits in vain", c.queue.address)
		}
	}
}

func (w *world) check(e queue.Effect) {
	if e.Kind == queue.Load {
		delete(w.evicted, e.Bodies[0])
		e.Loaded()
		return
	}
	c := e.Consumer.Owner.(*modelConsumer)
	if e.Kind == queue.Deliver {
		w.checkDelivery(c, e)
		return
	}
	if !c.draining || e.Count != c.count+c.credit {
		w.Fatalf("a drain that is asked=%v was answered at %d, want %d", c.draining, e.Count, c.count+c.credit)
	}
	// A dead letter that another queue makes in the same run may come after the answer.
	if c.credit > 0 && c.next(w.now) != nil && !c.queue.address.DeadLetter {
		w.Fatal("a drain was answered while a message was there")
	}
	c.count, c.credit, c.draining = e.Count, 0, false
}

func (w *world) checkDelivery(c *modelConsumer, e queue.Effect) {
	d, id := e.Delivery, w.ids[string(e.Delivery.Encoded)]
	i := slices.IndexFunc(c.queue.messages, func(m *modelMessage) bool { return m.id == id })
	switch {
	case c.credit == 0:
		w.Fatal("a delivery exceeds the credit")
	case i < 0:
		w.Fatalf("message %d is not in %s", id, c.queue.address)
	case c.queue.messages[i].lock != nil || w.tokens[d.Token]:
		w.Fatalf("message %d has two holders", id)
	case !c.takes(c.queue.messages[i], w.now):
		w.Fatalf("message %d came to a consumer that must not have it", id)
	}
	m := c.queue.messages[i]
	if best := c.next(w.now); best != m && (!c.options.Browse || !m.disturbed) && !best.justDied {
		w.Fatalf("message %d overtook message %d", id, best.id)
	}
	if d.Count != uint32(m.deliveries) {
		w.Fatalf("message %d has the count %d, want %d", id, d.Count, m.deliveries)
	}
	for position, o := range w.journal {
		needed := o.Kind == op.Put || o.Kind == op.Change || (o.Kind == op.Remove && c.options.ReceiveAndDelete && !c.options.Browse)
		if needed && o.Entity == w.entities[c.queue] && o.Seq == d.Sequence && e.After <= op.Position(position) {
			w.Fatalf("message %d does not wait for operation %d", id, position+1)
		}
	}

	w.delivered++
	c.count, c.credit = c.count+1, c.credit-1
	c.real.Written(queue.Weight(len(d.Encoded)))
	if c.options.Browse {
		m.shownTo = append(m.shownTo, c)
		return
	}
	c.queue.pins[m.group], m.disturbed = c, true
	if c.queue.counters.Delivered++; m.deliveries > 0 {
		c.queue.counters.Redelivered++
	}
	if c.options.ReceiveAndDelete {
		c.queue.counters.Completed++
		c.queue.remove(m)
		return
	}
	m.lock = &modelLock{token: d.Token, consumer: c, message: m}
	if duration := cmp.Or(c.queue.settings.LockDuration, c.options.LockDuration); duration > 0 {
		m.lock.until = w.now.Add(duration)
	}
	c.locks, w.tokens[d.Token] = append(c.locks, m.lock), true
}

// checkPlaces compares what each real queue holds with what it should.
func (w *world) checkPlaces() {
	type place struct {
		id                   int
		held                 bool
		deliveries, failures uint16
	}
	for _, q := range w.queues {
		var got, want []place
		w.ns.ImageEntries(w.entities[q], 0, func(o *op.Op) {
			s := o.Entry.State
			if o.Kind != op.Put {
				return
			}
			got = append(got, place{w.ids[string(w.bodies[o.Entry.Body])], s.Holder != 0, s.Deliveries, s.Failures})
		})
		if q.address.DeadLetter {
			slices.SortFunc(q.messages, func(a, b *modelMessage) int { return cmp.Compare(a.seq, b.seq) })
		}
		for _, m := range q.messages {
			want = append(want, place{m.id, m.lock != nil, m.deliveries, m.failures})
		}
		if !slices.Equal(got, want) {
			w.Fatalf("%s holds %v, want %v", q.address, got, want)
		}
	}
}

// checkFigures compares what an operator is told, of each queue and of all, with the model.
func (w *world) checkFigures() {
	var (
		total      jms.Figures
		topicBytes int64
	)
	for _, q := range w.queues {
		if q.address.DeadLetter {
			continue
		}
		d, err := w.ns.Describe(q.address)
		w.must(err)
		want, oldest := q.figures(w.now)
		want.Depth.Bytes = d.Bytes
		if got := (jms.Figures{Depth: d.Depth(), Counters: d.Counters, Consumers: d.Consumers}); got != want || d.Oldest != oldest {
			w.Fatalf("%s has %+v since %d, want %+v since %d", q.address, got, d.Oldest, want, oldest)
		}
		if total = total.Plus(want); q.address.Kind == jms.Topic {
			topicBytes += d.Bytes
		}
		notices := w.ns.Notices(q.address)
		if alone := slices.ContainsFunc(notices, func(s string) bool { return strings.Contains(s, "no consumer,") }); alone != (want.Depth.Ready > 0 && want.Consumers == 0) {
			w.Fatalf("%s has %+v, and the notices %q", q.address, want, notices)
		}
		// After a run nobody is about to get a ready message, so each one that is left has to be explained.
		if want.Depth.Ready > 0 && want.Consumers > 0 && !slices.ContainsFunc(notices, func(s string) bool { return strings.Contains(s, fmt.Sprintf(" of %d consumer", want.Consumers)) }) {
			w.Fatalf("%s has %+v, and only the notices %q", q.address, want, notices)
		}
	}
	if got := w.ns.Overview().Figures; got != total {
		w.Fatalf("the totals are %+v, want %+v", got, total)
	}
	if d, _ := w.ns.Describe(jms.Address{Kind: jms.Topic, Name: "t"}); d.Bytes != topicBytes {
		w.Fatalf("the topic has %d bytes, want %d", d.Bytes, topicBytes)
	}
}

// checkReplay replays the journal onto nothing, and then each of its tails onto
// a later image, as recovery from a checkpoint does.
func (w *world) checkReplay() {
	want := w.image(w.ns)
	replay := func(parts ...[]op.Op) []op.Op {
		ns := namespace.New(namespace.Config{})
		for _, o := range slices.Concat(parts...) {
			ns.Apply(&o)
		}
		return w.image(ns)
	}
	if got := replay(w.journal); !reflect.DeepEqual(got, want) {
		w.Fatalf("a replay gives\n%v, want\n%v", got, want)
	}
	for range 5 {
		imaged := w.random.IntN(len(w.journal))
		start := w.random.IntN(imaged + 1)
		if got := replay(replay(w.journal[:imaged]), w.journal[start:]); !reflect.DeepEqual(got, want) {
			w.Fatalf("a replay from %d over the image at %d gives\n%v, want\n%v", start, imaged, got, want)
		}
	}
}

func (w *world) image(ns *namespace.Namespace) (ops []op.Op) {
	add := func(o *op.Op) { ops = append(ops, *o) }
	ns.ImageEntities(0, add)
	for _, q := range w.queues {
		ns.ImageEntries(w.entities[q], 0, add)
	}
	return ops
}
