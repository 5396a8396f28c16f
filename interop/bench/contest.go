//go:build linux

package main

import "context"

// contest holds the rate of its subject against that of its baseline.
type contest struct {
	subject, baseline contender
	// heats run one after the other.
	heats     []heat
	workloads []workload
}

// contender is a way to the queue, with the protocol and address as the client takes them.
type contender struct{ name, protocol, queue string }

// heat is one run of a broker, on which its contenders take turns.
type heat struct {
	broker     string
	start      func(ctx context.Context, dir string) (*broker, error)
	contenders []contender
}

// workload is a limit on unconfirmed sends, and how many times the baseline's rate the subject must reach with it.
type workload struct {
	unconfirmed int
	target      float64
}

// broker is a running broker, as the client and the CPU meter need it.
type broker struct {
	ports map[string]string // by protocol
	pid   int
	stop  func() error
}

// amqpQueue is the queue's address in a form that both brokers take.
const amqpQueue = "/queues/bench"

var (
	jetbus   = contender{"jetbus", "amqp", amqpQueue}
	rabbitMQ = contender{"RabbitMQ", "amqp", amqpQueue}
	amqp     = contender{"AMQP", "amqp", amqpQueue}
	stomp    = contender{"STOMP", "stomp", "/queue/bench"}

	brokers = contest{
		subject: jetbus, baseline: rabbitMQ,
		heats:     []heat{{"jetbus", startJetbus, []contender{jetbus}}, {"rabbitmq", startRabbitMQ, []contender{rabbitMQ}}},
		workloads: []workload{{500, 3}, {1, 1.5}},
	}
	protocols = contest{
		subject: stomp, baseline: amqp,
		heats:     []heat{{"jetbus", startJetbus, []contender{amqp, stomp}}},
		workloads: []workload{{500, 0.7}, {1, 0.7}},
	}
)
