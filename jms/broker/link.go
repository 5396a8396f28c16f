package broker

import (
	"cmp"
	"sync/atomic"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

type role uint8

const (
	producer role = iota
	consumer
	coordinator
)

// Link is a producer, a consumer or a transaction coordinator of one connection.
type Link struct {
	// Context is the bridge's own.
	Context any

	conn    *Conn
	role    role
	address jms.Address
	// temporary says that the link made its destination, which ends with it.
	temporary bool
	// refusal is why the link cannot be used: it was refused, or is closed.
	refusal error
	weight  int // what it has reserved

	// A consumer's.
	options  jms.ConsumerOptions
	selector *selector.Selector
	consumer *queue.Consumer // stays after the link closes, to settle by
	// seeking says that Opened waits for a session.
	seeking bool
	// session and lockedUntil are as they were granted.
	session     string
	lockedUntil jms.Time
	// written is the weight of deliveries that the owner has yet to hear of. It
	// is the only field that a bridge's goroutine touches once the link is open.
	written atomic.Int64

	// A producer's.
	target         *namespace.Target // nil if it is anonymous
	maxMessageSize int
	// permitted is where an anonymous producer last had the right to send.
	permitted *jms.Address
	// waitsFor is the destination for whose sake it is stopped, or its answers are withheld.
	waitsFor                   *namespace.Target
	withheld                   []heldEvent
	credit, stopped, impatient bool
	// overdue says that it has waited past giveUp.
	giveUp  jms.Time
	overdue bool

	// A coordinator's.
	transactions map[*Transaction]struct{}
}

// Address returns what the link sends to or receives from, which may be news
// to the bridge. It must not be called before [Opened].
func (l *Link) Address() jms.Address { return l.address }

// Session returns the session that a consumer was granted, and when that lock
// runs out unless it is renewed. It must not be called before [Opened].
func (l *Link) Session() (id string, lockedUntil jms.Time) { return l.session, l.lockedUntil }

// MaxMessageSize returns the limit at a producer's destination. It must not be called before [Opened].
func (l *Link) MaxMessageSize() int { return l.maxMessageSize }

var (
	errLinkClosed  = jms.Errorf(jms.NotAllowed, "the link is closed")
	errNotProducer = jms.Errorf(jms.NotAllowed, "the link is not one to send on")
	errNotConsumer = jms.Errorf(jms.NotAllowed, "the link is not one to receive on")
	errNoAddress   = jms.Errorf(jms.Invalid, "neither the message nor its link has an address to send it to")
)

func (o *owner) openLink(l *Link) {
	if l.refusal == nil {
		l.refusal = o.permitLink(l)
	}
	if l.refusal == nil && l.temporary {
		l.refusal = o.createTemporary(l)
	}
	if l.refusal == nil {
		if l.refusal = o.bind(l); l.refusal == nil {
			l.conn.links[l] = struct{}{}
		} else if l.temporary {
			o.deleteTemporary(l)
		}
	}
	if l.refusal != nil {
		l.free()
	}
	if l.seeking = l.refusal == nil && l.options.Session != nil; !l.seeking {
		o.tell(l.conn, o.ns.Defined(), Event{Kind: Opened, Link: l, Err: l.refusal})
	}
}

func (o *owner) granted(l *Link) {
	if l.seeking {
		l.seeking = false
		l.session, l.lockedUntil = l.consumer.Session()
		o.tell(l.conn, o.ns.Defined(), Event{Kind: Opened, Link: l})
	}
}

// bind joins a link to its entity.
func (o *owner) bind(l *Link) (err error) {
	l.address, l.maxMessageSize = o.spell(l.conn, l.address), o.cfg.MaxMessageSize
	switch {
	case l.role == consumer:
		if err := o.cfg.Transient.CanConsume(l.address, l.conn.origin.Connection); err != nil {
			return err
		}
		defer o.ns.AutoDeleteSince(o.ns.Newest(), l.conn.client.AutoDelete)
		l.consumer, err = o.ns.Consume(&namespace.Request{
			Address: l.address, Create: o.creates(l.conn), Options: l.options, Selector: l.selector, Origin: l.conn.origin, Owner: taker{l},
		}, o.now)
		if err != nil {
			return o.advise(l.conn, l.address, err)
		}
		l.consumer.Pause(l.conn.window.paused)
		if l.address.Name == "" {
			l.address = jms.Address{Kind: jms.Topic, Name: namespace.AddressOf(l.consumer.Queue()).Name}
		}
	case l.role == producer && l.address.Name != "":
		target, err := o.target(l.conn, l.address)
		if err == nil {
			err = target.Check()
		}
		if err != nil {
			return err
		}
		if l.target, l.maxMessageSize = target, o.maxMessageSize(&target.Settings); l.credit && o.stops(l, target) {
			o.slow(l, target)
		}
	}
	return nil
}

func (o *owner) createTemporary(l *Link) (err error) {
	if l.address, err = o.cfg.Transient.Claim(l.address, l.conn.origin.Connection); err != nil {
		return err
	}
	if err = o.ns.CreateTemporary(l.address); err != nil {
		o.cfg.Transient.Release(l.address)
	}
	return err
}

func (o *owner) deleteTemporary(l *Link) {
	o.ns.DeleteTemporary(l.address, o.now)
	o.cfg.Transient.Release(l.address)
}

func (o *owner) closeLink(l *Link, why error) {
	if l.refusal != nil {
		return
	}
	e := Event{Kind: Closed, Link: l, Err: why}
	if l.seeking {
		e.Kind, e.Err = Opened, cmp.Or(why, errLinkClosed)
	}
	o.endLink(l, jms.Clean)
	o.tell(l.conn, l.conn.last, e)
}

func (o *owner) unsubscribe(l *Link) {
	byName := l.options.Subscription.Durable && l.address.Subscription == ""
	if l.refusal != nil || !byName {
		o.closeLink(l, nil)
		return
	}
	o.endLink(l, jms.Clean)
	err := o.ns.Unsubscribe(l.consumer, o.now)
	o.tell(l.conn, max(l.conn.last, o.ns.Defined()), Event{Kind: Closed, Link: l, Err: err})
}

func (o *owner) endLink(l *Link, how jms.Ending) {
	before := o.ns.Output.Position
	if l.consumer != nil {
		o.ns.CloseConsumer(l.consumer, how, o.now)
	}
	if l.temporary {
		o.deleteTemporary(l)
	}
	for t := range l.transactions {
		o.rollBack(t)
	}
	o.madeBy(l.conn, before)
	o.relieve(l)
	l.refusal, l.seeking = errLinkClosed, false
	l.free()
	delete(l.conn.links, l)
}

func (o *owner) endConn(c *Conn, how jms.Ending, why error) {
	// Consumers come first, so that a lost connection is not blamed for every
	// message of a transaction, as a rollback would be.
	for l := range c.links {
		if l.role == consumer {
			o.endLink(l, how)
		}
	}
	for l := range c.links {
		o.endLink(l, how)
	}
	if c.ended = true; c.review != nil {
		c.review.Stop()
	}
	c.freeAll()
	delete(o.conns, c)
	o.clients.unlist(c)
	o.clients.leave(&c.client)
	o.tell(c, c.last, Event{Kind: Ended, Err: why})
}
