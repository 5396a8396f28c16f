package jms

// Depth counts messages by their state. Each is in one count.
type Depth struct {
	Ready, Locked, Deferred int
	// Scheduled are not due yet, or wait out a redelivery delay.
	Scheduled   int
	DeadLetters int
	Bytes       int64
}

// Plus returns the sum.
func (d Depth) Plus(e Depth) Depth {
	return Depth{d.Ready + e.Ready, d.Locked + e.Locked, d.Deferred + e.Deferred, d.Scheduled + e.Scheduled, d.DeadLetters + e.DeadLetters, d.Bytes + e.Bytes}
}

// Minus returns the difference.
func (d Depth) Minus(e Depth) Depth {
	return Depth{d.Ready - e.Ready, d.Locked - e.Locked, d.Deferred - e.Deferred, d.Scheduled - e.Scheduled, d.DeadLetters - e.DeadLetters, d.Bytes - e.Bytes}
}

// Counters count what became of messages since the broker began to serve the
// namespace. Browsing, purging and all that happens in a dead-letter queue count as nothing.
type Counters struct {
	// Enqueued, for a topic, is what was published to it.
	Enqueued uint64
	// Delivered includes what was forwarded. For a topic it is the copies that subscriptions got.
	Delivered uint64
	// Completed includes what was forwarded, or received and deleted.
	Completed uint64
	// Redelivered is the deliveries that were marked as such.
	Redelivered uint64
	// An expired message that is dead-lettered counts as both.
	DeadLettered, Expired uint64
}

// Plus returns the sum.
func (c Counters) Plus(d Counters) Counters {
	return Counters{
		c.Enqueued + d.Enqueued, c.Delivered + d.Delivered, c.Completed + d.Completed,
		c.Redelivered + d.Redelivered, c.DeadLettered + d.DeadLettered, c.Expired + d.Expired,
	}
}

// Minus returns what was counted since an earlier reading.
func (c Counters) Minus(d Counters) Counters {
	return Counters{
		c.Enqueued - d.Enqueued, c.Delivered - d.Delivered, c.Completed - d.Completed,
		c.Redelivered - d.Redelivered, c.DeadLettered - d.DeadLettered, c.Expired - d.Expired,
	}
}

// Figures are those of one entity, or the sum of several.
type Figures struct {
	Depth    Depth
	Counters Counters
	// Consumers leaves out browsers, and the readers of dead letters.
	Consumers int
}

// Plus returns the sum.
func (f Figures) Plus(g Figures) Figures {
	return Figures{f.Depth.Plus(g.Depth), f.Counters.Plus(g.Counters), f.Consumers + g.Consumers}
}

// Reading is the part of a [Description] that metrics need. A topic's is its
// own: neither its bytes nor its consumers include those of its subscriptions.
type Reading struct {
	// ID is not given to another entity, not even one of the same address.
	ID      uint32
	Address Address
	Figures
	Oldest Time
}

// Overview is a namespace as a whole.
type Overview struct {
	// Started is when the counters began.
	Started, Now                  Time
	Queues, Topics, Subscriptions int
	// Connections is the sum of Protocols, which keeps a protocol whose last client has left.
	Connections int
	Protocols   map[string]int
	// Figures sum all queues and subscriptions, and what is scheduled on topics. The
	// counters keep the share of those that were deleted.
	Figures
	// Temporary is the part of Figures that is in temporary queues and non-durable subscriptions.
	Temporary Figures
	// WaitingProducers are stopped by a full destination, or slowed.
	WaitingProducers int
	Disk             Disk
}

// Disk is the state of a namespace's journal.
type Disk struct {
	// Sends are refused at Limit, which is short of Capacity. All are in bytes.
	Used, Limit, Capacity int64
	Commits               Latencies
}

// Connection is a client's, as an operator sees it.
type Connection struct {
	ID uint64
	// Protocol is empty, and Opened zero, for a connection of the broker's own.
	Protocol, Remote, User, ClientID          string
	Opened                                    Time
	Producers, Consumers, Locks, Transactions int
}

// Consumer is an open one, as an operator sees it.
type Consumer struct {
	Connection Connection
	// Address is what it reads: for a non-durable subscription, the topic or pattern.
	Address Address
	// Temporary marks a temporary queue or a non-durable subscription, which no list of entities has.
	Temporary bool
	// Ready counts the messages that wait there.
	Ready                    int
	Browse, ReceiveAndDelete bool
	Selector                 string
	// Session is nil unless it holds one.
	Session *string
	Credit  uint32
	// Held counts its locks, of which Locks has the oldest, up to [MaxLocksShown].
	Held  int
	Locks []Lock
}

// MaxLocksShown limits Consumer.Locks.
const MaxLocksShown = 20

// Lock is a consumer's hold on a message.
type Lock struct {
	Sequence uint64
	// Until is zero for a lock that lasts as long as its link.
	Since, Until Time
}
