package jms

import "time"

// Declaration is a queue, a topic or a subscription as somebody wants it.
type Declaration struct {
	Address  Address
	Settings Settings
	// Rules, unless nil, are all of a subscription's rules. With nil it keeps
	// those that it has, or starts with [DefaultRule].
	Rules []Rule
}

// Description is an entity as it is now.
type Description struct {
	Address Address
	// Settings are its own, and Effective adds what it inherits.
	Settings, Effective Settings
	// Accessed is its last use, or the broker's start.
	Created, Updated, Accessed Time
	// Bytes is the size of its messages, dead letters and session states. A
	// topic's includes those of its subscriptions.
	Bytes int64
	// Active counts locked and deferred messages too.
	Active, Scheduled, DeadLetters int
	// The rest is a topic's.
	Subscriptions, SQLFilters, CorrelationFilters int
}

// Page is a part of a list.
type Page struct{ Skip, Top int }

// MaxPage is the most that a [Page] holds, whatever its Top.
const MaxPage = 1000

// Lookup says how a connection's addresses find their entities.
type Lookup struct {
	// FoldCase takes an entity whose name differs in case, if none has the exact one.
	FoldCase bool
	// NoCreate turns off creation on first use.
	NoCreate bool
}

// AutoDelete is the AutoDeleteOnIdle of the entities that a connection creates on first use.
type AutoDelete struct{ Queues, Topics, Subscriptions time.Duration }
