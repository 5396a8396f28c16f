// Package namespace is the state machine of one virtual host: its entities,
// the groups of operations that span them, and their timers.
//
// It is pure, like package queue. Each command leaves operations in the
// [queue.Output], which its owner must store as one atomic group. Deliveries
// come only from [Namespace.Run].
package namespace

import (
	"jetbus/jms"
	"jetbus/jms/deadline"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
	"jetbus/jms/topic"
)

// MaxEntities limits a namespace's queues, topics and subscriptions together.
const MaxEntities = 1_000_000

// Config is what a namespace is made with.
type Config struct {
	// Defaults fill the settings that an entity leaves unset.
	Defaults jms.Settings
	// SubscriberBacklog is the memory at which a non-durable subscription is full.
	SubscriberBacklog int64
	// Salt must differ at each start, so that old lock tokens settle nothing.
	Salt uint64
}

// Namespace is a set of entities.
type Namespace struct {
	// Output is for the owner to set the stores in, and to empty.
	Output queue.Output

	cfg       Config
	byID      paged.Table[*entity]
	byAddress map[jms.Address]*entity
	topics    map[string]*topic.Topic
	// nonDurable has those subscriptions, by issuer. squeezed is when they last ran out of memory.
	nonDurable paged.Table[*entity]
	squeezed   jms.Time
	lastID     op.EntityID
	defined    op.Position
	lastBody   op.BodyID
	lastIssuer uint64
	timers     deadline.Heap[timer]
}

// entity is a queue, a dead-letter queue, a topic or a subscription.
type entity struct {
	op.Definition
	id    op.EntityID  // zero for a non-durable subscription
	queue *queue.Queue // nil for a topic
	topic *topic.Topic // for a topic, and for its subscriptions
	// subscriber is the consumer that a non-durable subscription ends with.
	subscriber *queue.Consumer
	// wake is when the entity's timer is set for, or zero. Setting it again
	// starts a new generation, which cancels the timer before.
	wake       jms.Time
	generation uint64
}

// New returns an empty namespace.
func New(cfg Config) *Namespace {
	return &Namespace{
		cfg:        cfg,
		byAddress:  map[jms.Address]*entity{},
		topics:     map[string]*topic.Topic{},
		lastIssuer: cfg.Salt,
	}
}

func (n *Namespace) addQueue(e *entity, deadLetters *queue.Queue) {
	n.lastIssuer++
	e.queue = queue.New(queue.Config{Output: &n.Output, ID: e.id, Issuer: n.lastIssuer, DeadLetters: deadLetters, Owner: e})
}
