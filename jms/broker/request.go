package broker

import (
	"context"
	"errors"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/queue"
)

// Request is an operation that needs no link: it names its entity by address,
// and, but for [Import], never creates that on first use and is all or nothing.
type Request interface {
	// prepare runs on the caller's goroutine, and does there what the owner need not.
	prepare() action
}

// action runs on the owner's goroutine, and fills in the answer.
type action func(*owner, *asking) error

// Answer is the result of a [Request], which says what fields it sets.
type Answer struct {
	// Deliveries use no credit, and are not reported by [Conn.Written].
	Deliveries []jms.Delivery
	Times      []jms.Time
	Sequences  []uint64
	Count      int
	// State is nil if the session has none.
	State     []byte
	Sessions  []string
	Rules     []jms.Rule
	Entities  []jms.Description
	Bookmarks []jms.Bookmark
	// Refusals has, for each message that was imported, nil or why it is a dead letter.
	Refusals []error
	Report
	Work
	Plan
	// More says that a list goes on after this page.
	More bool
}

// Ask makes a request, which must not change afterwards. It is answered by
// [Answered] once all that it did or saw is stored. One that must read from the
// disk can be overtaken by later commands.
func (c *Conn) Ask(r Request, ref uint64) {
	cmd := command{verb: ask, asking: &asking{conn: c, ref: ref, action: c.guard(r)}}
	if sends, ok := r.(interface{ weight() int }); ok {
		cmd.weight = sends.weight()
	}
	c.add(cmd)
}

// Call makes one request on a connection of its own, and waits for the answer.
// If ctx ends first, the request may still take effect.
func (b *Broker) Call(ctx context.Context, client Client, r Request) (*Answer, error) {
	return b.await(ctx, client, func(c *Conn) { c.Ask(r, 0) })
}

// Ping waits for a turn of the owner, and unlike a request not for the disk.
func (b *Broker) Ping(ctx context.Context) error {
	_, err := b.await(ctx, Client{}, func(c *Conn) { c.Sync(nil, 0) })
	return err
}

func (b *Broker) await(ctx context.Context, client Client, command func(*Conn)) (*Answer, error) {
	c, err := b.Connect(client)
	if err != nil {
		return nil, err
	}
	defer c.Close(jms.Clean)
	command(c)
	c.Flush()
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.Ready():
		}
		if events := c.Take(nil); len(events) > 0 {
			return events[0].Answer, events[0].Err
		}
	}
}

// asking is a request that the owner has yet to answer.
type asking struct {
	conn   *Conn
	ref    uint64
	action action
	fetch  queue.Fetch
	answer Answer
}

// errUnfinished says that an action has done a turn's worth of its work, and is to run again in the next.
var errUnfinished = errors.New("the request is not finished")

// ask runs a request. One that lacks bodies has changed nothing, and runs again once they are loaded.
func (o *owner) ask(a *asking) {
	if a.conn.ended {
		return
	}
	before := o.ns.Output.Position
	a.answer, a.fetch.Missing = Answer{}, nil
	err := a.action(o, a)
	if errors.Is(err, errUnfinished) {
		o.loaded = append(o.loaded, a)
		signal(o.inbox.ready)
		return
	}
	if o.madeBy(a.conn, before); err == nil && len(a.fetch.Missing) > 0 {
		o.cfg.Durable.Glance(a.fetch.Missing, func() { o.loaded = append(o.loaded, a) })
		return
	}
	e := Event{Kind: Answered, Ref: a.ref, Err: err}
	if err == nil {
		e.Answer = new(a.answer)
	}
	o.tell(a.conn, o.ns.Output.Position, e)
}

// askAgain must come before the turn's flush, which may evict what was loaded.
func (o *owner) askAgain() {
	loaded := o.loaded
	o.loaded = nil
	for _, a := range loaded {
		o.ask(a)
		o.appendOps()
	}
}

// refuse is the action of a request that is wrong in itself.
func refuse(err error) action { return func(*owner, *asking) error { return err } }

// onQueue is an action on the queue at an address.
func onQueue(address jms.Address, do func(*owner, *asking, *queue.Queue) error) action {
	return func(o *owner, a *asking) error {
		q, err := o.ns.Queue(o.spell(a.conn, address))
		if err == nil {
			err = o.cfg.Transient.CanConsume(namespace.AddressOf(q), a.conn.origin.Connection)
		}
		if err != nil {
			return err
		}
		return do(o, a, q)
	}
}
