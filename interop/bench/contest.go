//go:build linux

package main

// contest holds each of its subjects against the best of its baselines, in each workload.
type contest struct {
	subjects, baselines []contender
	heats               []heat
	workloads           []workload
}

// contender names a broker, or a way to one.
type contender string

// heat is a broker to run under each workload, and the contenders that it has.
type heat struct {
	name       string // for -only
	start      starter
	warmUps    int // rounds that are not counted
	contenders []contender
}

// workload is a load and its targets. The first target's figure is the one that is charted.
type workload struct {
	name    string // for -work
	title   string
	load    load
	targets []target
	// halfOf names an earlier workload. If it is set, the offered rate is half the best baseline's in that one.
	halfOf string
}

// target is the ratio to the best baseline's figure that a subject must reach, or stay within if less is better.
type target struct {
	figure figure
	ratio  float64
}

const (
	jetbus   contender = "jetbus"
	artemis  contender = "Artemis"
	rabbitMQ contender = "RabbitMQ"

	oneNode   contender = "one node"
	atOwner   contender = "the owner"
	atStandby contender = "a standby"
)

// jvmWarmUps is how many rounds a JVM gets to compile its hot paths, be it the broker or the client.
const jvmWarmUps = 9

var (
	pipelined = load{body: 1 << 10, unconfirmed: 500}
	lone      = load{body: 1 << 10, unconfirmed: 1}

	peers = contest{
		subjects:  []contender{jetbus},
		baselines: []contender{artemis, rabbitMQ},
		heats: []heat{
			{"jetbus", startJetbus, 1, []contender{jetbus}},
			{"artemis", startArtemis, jvmWarmUps, []contender{artemis}},
			{"rabbitmq", startRabbitMQ, 1, []contender{rabbitMQ}},
		},
		workloads: []workload{
			{name: "queue", title: "One queue, 500 unconfirmed", load: pipelined, targets: []target{{rate, 3}, {brokerCPU, 1.0 / 3}}},
			{name: "lone", title: "One queue, one unconfirmed", load: lone, targets: []target{{rate, 1.2}}},
			{name: "jms", title: "JMS, 32 producers and 32 consumers", load: load{jmsPairs: 32}, targets: []target{{rate, 1.5}}},
			{name: "tx", title: "JMS, transactions of 100", load: load{jmsPairs: 1, jmsBatch: 100}, targets: []target{{rate, 1.5}}},
			{
				name: "topic", title: "A topic, 100 durable subscriptions",
				load: load{body: 1 << 10, unconfirmed: 500, subscriptions: 100}, targets: []target{{rate, 3}},
			},
			{
				name: "stomp", title: "STOMP with receipts",
				load: load{body: 1 << 10, unconfirmed: 500, stomp: true}, targets: []target{{rate, 3}},
			},
			{name: "large", title: "Messages of 64 KiB", load: load{body: 64 << 10, unconfirmed: 500}, targets: []target{{rate, 1}}},
			{name: "latency", title: "Latency", load: pipelined, halfOf: "queue", targets: []target{{p99, 0.5}}},
		},
	}
	replicas = contest{
		subjects:  []contender{atOwner, atStandby},
		baselines: []contender{oneNode},
		heats:     []heat{{"jetbus", startNodeAndCluster, 1, []contender{oneNode, atOwner, atStandby}}},
		workloads: []workload{
			{name: "queue", title: "500 unconfirmed", load: pipelined, targets: []target{{rate, 0.25}}},
			{name: "lone", title: "One unconfirmed", load: lone, targets: []target{{rate, 0.25}}},
		},
	}
)
