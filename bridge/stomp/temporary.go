package stomp

import (
	"crypto/rand"
	"strings"
	"time"

	"jetbus/jms"
)

// temporary is a /temp-queue/ or /temp-topic/, which lasts from its first mention until the connection ends.
type temporary struct {
	address jms.Address
	openRef uint64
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
	name, err := keep(hdrDestination, name)
	if err != nil {
		return jms.Address{}, err
	}
	t = &temporary{address: jms.TemporaryAddress(kind, rand.Text())}
	c.submit(answer{}, func(ref uint64) {
		t.openRef, c.temporaries[name], c.temporaryNames[t.address.Name] = ref, t, name
		c.broker.OpenProducer(t.address, jms.ProducerOptions{Temporary: true}, t)
	})
	return t.address, nil
}

// awaitReplies subscribes the client to a temporary queue that it gave as reply-to, unless it does that itself.
func (c *conn) awaitReplies(name string) {
	t := c.temporaries[name]
	if t == nil || t.unasked != nil || t.address.Kind != jms.Queue {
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
	if !strings.HasPrefix(destination, tempQueuePrefix) {
		return
	}
	c.habit = subscribes
	if unasked := c.temporaries[destination].unasked; unasked != nil {
		c.close(unasked)
	}
}
