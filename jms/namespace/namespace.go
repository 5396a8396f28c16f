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
	"jetbus/jms/dedup"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
	"jetbus/jms/rule"
	"jetbus/jms/topic"
)

const (
	// MaxEntities limits a namespace's queues, topics and subscriptions together.
	MaxEntities = 1_000_000
	// EntityWeight is about the memory of one. A subscription counts once more for each such weight of its selector.
	EntityWeight = 3 << 10
)

// Config is what a namespace is made with.
type Config struct {
	// Defaults fill the settings that an entity leaves unset.
	Defaults jms.Settings
	// MaxMessageSize is the most that an entity may set, or zero for any.
	MaxMessageSize int64
	// SubscriberBacklog is the memory at which a non-durable subscription is full.
	SubscriberBacklog int64
	// MaxHeld is the memory past which express messages are stored before their time.
	MaxHeld int64
	// MaxEntities, unless it is zero, lowers the constant of that name.
	MaxEntities int
	// MaxBacklog, unless it is zero, is how many stored messages may wait before the deep queues take no more.
	MaxBacklog int
	// Salt must differ at each start, so that old lock tokens settle nothing.
	Salt uint64
}

// Namespace is a set of entities.
type Namespace struct {
	// Output is for the owner to set the stores in, and to empty.
	Output queue.Output

	cfg Config
	// byID has what is stored. The other indexes are derived from it after a
	// replay, in whose course two entities can seem to have one address.
	byID      paged.Table[*entity]
	byAddress map[jms.Address]*entity
	byName    map[subscriptionName]*entity
	names     names
	patterns  topic.Patterns
	templates templates
	// forwards counts the entities that forward to a name.
	forwards map[string]int
	// transferred stands for every transfer dead-letter queue.
	transferred entity
	// nonDurable has those subscriptions, by issuer. squeezed is when they last ran out of memory.
	nonDurable paged.Table[*entity]
	squeezed   jms.Time
	// bulk is the sum over the subscriptions.
	bulk int
	// The ids that were sent to stored destinations, and to temporary ones.
	duplicates, temporaryDuplicates dedup.Window

	bookmarks map[string]jms.Bookmark

	lastID     op.EntityID
	defined    op.Position
	lastIssuer uint64
	timers     deadline.Heap[timer]
	// now is the time of the last [Namespace.Tick].
	now jms.Time

	// Room for the routes of one send, and for what its filters need.
	routes  [1]route
	copies  []topic.Copy
	view    message.View
	arrival rule.Arrival
}

// entity is a queue, a dead-letter queue, a topic, a pattern, a subscription or a template.
type entity struct {
	op.Definition
	id op.EntityID // zero for what is not stored
	// queue, for a topic, has what is scheduled on it. A temporary topic and a pattern have none.
	queue *queue.Queue
	topic *topic.Topic // only for a topic or a pattern
	// alone is the queue as a list, which is what a route is made of.
	alone [1]*queue.Queue
	// parent is a subscription's topic or pattern.
	parent *entity
	rules  rules
	// bulk is how many further entities a subscription counts as, for its selector.
	bulk int
	// expendable is as in [jms.Subscription]. One that is ousted ends at its next run.
	expendable, ousted bool
	// used is when a client last did something with it.
	used jms.Time
	// wake is when the entity's timer is set for, or zero. Setting it again
	// starts a new generation, which cancels the timer before.
	wake       jms.Time
	generation uint64
}

// New returns an empty namespace.
func New(cfg Config) *Namespace {
	n := &Namespace{
		cfg:        cfg,
		byAddress:  map[jms.Address]*entity{},
		byName:     map[subscriptionName]*entity{},
		forwards:   map[string]int{},
		bookmarks:  map[string]jms.Bookmark{},
		lastIssuer: cfg.Salt,
	}
	n.addQueue(&n.transferred)
	n.duplicates.Record = func(o op.Op) { n.Output.Record(&n.Output.Durable, o) }
	return n
}

func (n *Namespace) addQueue(e *entity) {
	n.lastIssuer++
	e.queue = queue.New(queue.Config{Output: &n.Output, ID: e.id, Issuer: n.lastIssuer, Neighbours: neighbours{n}, Owner: e})
	e.alone[0] = e.queue
}

func entityOf(q *queue.Queue) *entity { return q.Owner.(*entity) }

// AddressOf returns what a queue is known by. For a non-durable subscription that is its topic.
func AddressOf(q *queue.Queue) jms.Address { return entityOf(q).Address }
