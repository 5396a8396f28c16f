package stomp

import (
	"crypto/rand"
	"strings"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// temporary is a /temp-queue/ or /temp-topic/, which exists from its first mention.
type temporary struct {
	address jms.Address
	link    *broker.Link
	openRef uint64
	// requests counts its uses as reply-to, and subscribed says that the client has subscribed to it.
	requests   uint64
	subscribed bool
	// unasked takes the replies while the client has no subscription of its own.
	unasked *subscription
}

// replyHabit is how a client expects the replies in its temporary queues. A
// script for ActiveMQ subscribes, at the latest just after its request. One for
// RabbitMQ never does, but a MESSAGE that was not asked for harms the others.
type replyHabit uint8

const (
	unknownHabit replyHabit = iota
	// hasRequested lasts for [subscribeGrace].
	hasRequested
	subscribes
	expectsUnasked
)

// temporaryAddress returns the connection's temporary destination of that name, which it makes if need be.
func (c *conn) temporaryAddress(name string, kind jms.Kind) (jms.Address, error) {
	t := c.temporaries[name]
	if t != nil {
		return t.address, nil
	}
	if len(c.temporaries) == maxTemporaries {
		c.dropSpentTemporaries()
	}
	switch {
	case len(name) > maxIDLength:
		return jms.Address{}, jms.Errorf(jms.LimitExceeded, "the name of a temporary destination is longer than the limit of %d bytes", maxIDLength)
	case len(c.temporaries) == maxTemporaries:
		return jms.Address{}, jms.Errorf(jms.LimitExceeded,
			"a connection may have %d temporary destinations in use: take all replies in one, and tell them apart by correlation-id", maxTemporaries)
	}
	name = strings.Clone(name)
	t = &temporary{address: jms.TemporaryAddress(kind, rand.Text())}
	c.submit(answer{}, func(ref uint64) {
		t.openRef, c.temporaries[name], c.temporaryNames[t.address.Name] = ref, t, name
		t.link = c.broker.OpenProducer(t.address, jms.ProducerOptions{Temporary: true}, t)
	})
	return t.address, nil
}

// dropSpentTemporaries makes room for a client that takes a new name for each request,
// since STOMP cannot delete one. It is done with those that it has left, or has had all replies from.
func (c *conn) dropSpentTemporaries() {
	c.mu.Lock()
	defer c.mu.Unlock()
	subscribed := map[string]bool{}
	for _, s := range c.byNumber {
		subscribed[s.destination] = subscribed[s.destination] || !s.closed
	}
	for name, t := range c.temporaries {
		answered := t.unasked != nil && t.unasked.delivered >= t.requests
		if subscribed[name] || (!t.subscribed && !answered) {
			continue
		}
		if t.unasked != nil {
			c.close(t.unasked)
		}
		c.broker.CloseLink(t.link)
		delete(c.temporaries, name)
		delete(c.temporaryNames, t.address.Name)
	}
	c.closeProducers(func(p *producer) bool { return p.address.Temporary() && c.temporaryNames[p.address.Name] == "" })
}

// awaitReplies subscribes the client to a temporary queue that it gave as reply-to, unless it does that itself.
func (c *conn) awaitReplies(name string) {
	t := c.temporaries[name]
	if t == nil {
		return
	}
	if t.requests++; t.unasked != nil || t.address.Kind != jms.Queue {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending || c.habit == subscribes {
		return
	}
	c.subscribed++
	name = c.temporaryNames[t.address.Name]
	t.unasked = &subscription{id: name, hasID: true, number: c.subscribed, terms: terms{
		destination: name, address: t.address, options: jms.ConsumerOptions{ReceiveAndDelete: true}, limit: unlimited, prefetch: defaultPrefetch,
	}}
	c.open(t.unasked, c.answers.push(answer{awaited: 1}))
	switch c.habit {
	case unknownHabit:
		c.habit = hasRequested
		time.AfterFunc(subscribeGrace, c.deliverUnasked)
	case expectsUnasked:
		c.owe(t.unasked)
	}
}

func (c *conn) deliverUnasked() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.habit != hasRequested {
		return
	}
	c.habit = expectsUnasked
	for _, t := range c.temporaries {
		if t.unasked != nil {
			c.owe(t.unasked)
		}
	}
	c.flushLocked()
}

// takeReplies hears of each SUBSCRIBE. The caller holds c.mu.
func (c *conn) takeReplies(destination string) {
	t := c.temporaries[destination]
	if t == nil {
		return
	}
	if t.subscribed = true; t.address.Kind == jms.Queue {
		c.habit = subscribes
	}
	if t.unasked != nil {
		c.close(t.unasked)
	}
}
