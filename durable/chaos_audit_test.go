package durable_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
)

// entities lists the queues, the topics and their subscriptions.
func entities(c *brokertest.Client) []jms.Description {
	list := func(a jms.Address) []jms.Description {
		return c.Answer(broker.List{Address: a, Page: jms.Page{Top: jms.MaxPage}}).Entities
	}
	all := list(jms.Address{Kind: jms.Queue})
	for _, topic := range list(jms.Address{Kind: jms.Topic}) {
		all = append(append(all, list(topic.Address)...), topic)
	}
	return all
}

func peekAll(c *brokertest.Client, a jms.Address) (all []jms.Delivery) {
	for from := uint64(0); ; from = all[len(all)-1].Sequence + 1 {
		page := c.Answer(broker.Peek{Address: a, From: from, Count: queue.MaxPeek}).Deliveries
		if all = append(all, page...); len(page) == 0 {
			return all
		}
	}
}

// inspect waits until every lock, delay and time to live has run out, and then looks at what is left.
func (c *chaos) inspect() {
	<-time.After(time.Minute)
	synctest.Wait()
	client, found := brokertest.Connect(c.T, c.broker), map[int]int{}
	var receipts []func() // they come last, since a dead letter that is given back may move on
	for _, d := range entities(client) {
		places := []jms.Address{d.Address}
		if d.Address.Kind == jms.Queue || d.Address.Subscription != "" {
			places = append(places, d.Address)
			places[1].DeadLetter = true
		}
		for _, a := range places {
			ready := 0
			for _, m := range peekAll(client, a) {
				if found[c.idOf(m)]++; m.State != jms.Deferred {
					ready++
				}
			}
			if ready > 0 && d.Settings.Status&jms.ReceiveDisabled == 0 {
				receipts = append(receipts, func() { c.wantReceivable(client, a, ready, d.Settings.RequiresSession && !a.DeadLetter) })
			}
		}
	}
	for id := 1; id <= c.sent && c.lossless; id++ {
		if found[id] != c.live[id] {
			c.Fatalf("message %d is there %d times, want %d", id, found[id], c.live[id])
		}
	}
	for _, receive := range receipts {
		receive()
	}
}

// wantReceivable also fails for a message that is left where all are to be forwarded.
func (c *chaos) wantReceivable(client *brokertest.Client, a jms.Address, want int, sessions bool) {
	options := jms.ConsumerOptions{Ungrouped: true}
	if sessions {
		options.Session = &jms.SessionRequest{Next: true}
	}
	var links []*broker.Link
	for got := 0; got < want; {
		l := client.OpenConsumer(a, options, nil)
		e := client.Next()
		if e.Err != nil && jms.CodeOf(e.Err) == jms.InUse && sessions && got > 0 {
			break // an unshared subscription gives one session at a time
		}
		if e.Err != nil || (!sessions && got > 0) {
			c.Fatalf("%s has %d ready messages, and gave %d: %v", a, want, got, e.Err)
		}
		more := len(client.Drain(l, 0))
		if links, got = append(links, l), got+more; more == 0 {
			c.Fatalf("%s has %d ready messages, and gave %d", a, want, got)
		}
	}
	for _, l := range links {
		client.Detach(l)
	}
}

func (c *chaos) deleteAll() {
	client := brokertest.Connect(c.T, c.broker)
	for _, d := range entities(client) {
		client.Answer(broker.Delete{Address: d.Address})
	}
	client.Answer(broker.SetBookmark{Bookmark: jms.Bookmark{Name: chaosBookmark}})
	<-time.After(2 * jms.DefaultDuplicateWindow)
	if c.stop(); len(c.image)+len(c.durable.counts)+len(c.memory.counts) > 0 {
		c.Fatalf("left over: %q, the stored bodies %v, and those in memory %v", c.image, c.durable.counts, c.memory.counts)
	}
}

// references follows the operations that a store is given, and counts as it should.
type references struct {
	t      *testing.T
	counts map[op.BodyID]int
}

func (r *references) follow(group []op.Op) {
	for _, o := range group {
		id := o.Entry.Body
		switch _, known := r.counts[id]; {
		case id == 0 || o.Kind == op.Mark:
		case known == (o.Kind == op.Body):
			r.t.Errorf("an operation of kind %d on body %d, which has %d references", o.Kind, id, r.counts[id])
		case o.Kind == op.Body:
			r.counts[id] = 0
		case o.Kind == op.Put || o.Kind == op.Session:
			r.counts[id]++
		default:
			if r.counts[id]--; r.counts[id] == 0 {
				delete(r.counts, id)
			}
		}
	}
}

type auditedMemory struct {
	broker.TransientStore
	references
}

func (s *auditedMemory) Append(group []op.Op) {
	s.follow(group)
	s.TransientStore.Append(group)
}

type auditedStore struct {
	broker.DurableStore
	references
	state     broker.State
	recovered []string
}

func (s *auditedStore) Append(group []op.Op) {
	s.follow(group)
	s.DurableStore.Append(group)
}

func (s *auditedStore) Recover(ctx context.Context, state broker.State) error {
	err := s.DurableStore.Recover(ctx, state)
	s.state, s.recovered = state, imageOf(state)
	state.EachBody(func(id op.BodyID) { s.counts[id]++ })
	return err
}

// imageOf describes all that a checkpoint would hold. Only sequence numbers get past their first pages.
func imageOf(state broker.State) (lines []string) {
	add := func(o *op.Op) {
		plain := *o
		plain.Definition, plain.Rule = nil, nil
		lines = append(lines, fmt.Sprintf("%+v %+v %+v", plain, o.Definition, o.Rule))
	}
	state.ImageBookmarks(add)
	for page := range uint64(4) {
		state.ImageDuplicates(page, add)
		state.ImageEntities(page, func(o *op.Op) {
			if add(o); o.Kind == op.Define {
				state.ImageRules(o.Entity, 0, add)
				state.ImageSessions(o.Entity, 0, add)
				return
			}
			for page := range paged.PageOf(o.Seq) + 1 {
				state.ImageEntries(o.Entity, page, add)
			}
		})
	}
	return lines
}
