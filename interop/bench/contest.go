//go:build linux

package main

import "context"

// contest holds the rates of its subjects against that of its baseline.
type contest struct {
	subjects []contender
	baseline contender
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

// workload is a limit on unconfirmed sends, and how many times the baseline's rate each subject must reach with it.
type workload struct {
	unconfirmed int
	target      float64
}

// broker is what a heat runs.
type broker struct {
	find func(context.Context, contender) (endpoint, error)
	stop func() error
}

// endpoint is the port for a contender's client, and the processes whose CPU time counts.
type endpoint struct {
	port string
	pids []int
}

// amqpQueue is the queue's address in a form that both brokers take.
const amqpQueue = "/queues/bench"

var (
	jetbus    = contender{"jetbus", "amqp", amqpQueue}
	rabbitMQ  = contender{"RabbitMQ", "amqp", amqpQueue}
	amqp      = contender{"AMQP", "amqp", amqpQueue}
	stomp     = contender{"STOMP", "stomp", "/queue/bench"}
	oneNode   = contender{"one node", "amqp", amqpQueue}
	atOwner   = contender{"the owner", "amqp", amqpQueue}
	atStandby = contender{"a standby", "amqp", amqpQueue}

	brokers = contest{
		subjects: []contender{jetbus}, baseline: rabbitMQ,
		heats:     []heat{{"jetbus", startJetbus, []contender{jetbus}}, {"rabbitmq", startRabbitMQ, []contender{rabbitMQ}}},
		workloads: []workload{{500, 3}, {1, 1.5}},
	}
	protocols = contest{
		subjects: []contender{stomp}, baseline: amqp,
		heats:     []heat{{"jetbus", startJetbus, []contender{amqp, stomp}}},
		workloads: []workload{{500, 0.7}, {1, 0.7}},
	}
	replicas = contest{
		subjects: []contender{atOwner, atStandby}, baseline: oneNode,
		heats:     []heat{{"jetbus", startNodeAndCluster, []contender{oneNode, atOwner, atStandby}}},
		workloads: []workload{{500, 0.25}, {1, 0.25}},
	}
)
