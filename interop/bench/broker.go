//go:build linux

package main

import "context"

const loopback = "127.0.0.1"

// starter runs a broker on loopback, with its files in the empty directory, ready for the load.
type starter func(ctx context.Context, dir string, l load) (*broker, error)

// broker is what a heat runs.
type broker struct {
	about string // its version, and what it chose for itself
	find  func(context.Context, contender) (endpoint, error)
	stop  func() error
}

// endpoint is where a contender's client goes, and the processes whose CPU time counts.
type endpoint struct {
	amqpPort, stompPort string
	addresses
	pids []int
}

// addresses are a broker's names for the queue and the topic.
type addresses struct {
	queue                 string
	stompHost, stompQueue string
	topic, subscription   string // each subscription has its number appended
}

// at is a broker's find, if it has just the one endpoint.
func at(e endpoint) func(context.Context, contender) (endpoint, error) {
	return func(context.Context, contender) (endpoint, error) { return e, nil }
}
