//go:build linux

package main

import (
	"context"
	"errors"
	"time"
)

// load is what a client does. Every message is durable, and is sent, confirmed, received and accepted.
type load struct {
	// These are for the C client.
	body, unconfirmed int
	stomp             bool
	subscriptions     int // of a topic that takes the queue's place
	offered           int // messages a second, or 0 for as many as the broker takes

	// The JMS client runs instead if there are pairs of a producer and a consumer.
	// A batch is the size of their transactions.
	jmsPairs, jmsBatch int
}

// errRefused means that a broker answered that it does not implement what the load needs.
var errRefused = errors.New("the broker does not implement it")

// client runs a load against one broker after another. A round fails unless every message arrived exactly once.
type client interface {
	warmUps() int // how many rounds it has yet to run before it is at full speed
	run(ctx context.Context, e endpoint, l load, length time.Duration) (round, error)
	close() error
}

func newClient(l load) client {
	if l.jmsPairs > 0 {
		return &jmsClient{}
	}
	return protonClient{}
}
