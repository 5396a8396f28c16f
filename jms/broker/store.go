package broker

import (
	"context"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Store is a place for messages. It is only ever called by the namespace's owner.
type Store interface {
	queue.Store
	// Append takes operations that stand or fall together. It keeps their Data,
	// but not the slice.
	Append(group []op.Op)
}

// TransientStore keeps what ends with its owner.
type TransientStore interface {
	Store
	// Full reports whether producers should stop, lest they be refused.
	Full() bool
	// Claim gives a connection a new temporary destination, until its Release. It names one that has no name.
	Claim(a jms.Address, connection uint64) (jms.Address, error)
	// CanConsume says why a connection must not receive from an address, if it must not.
	CanConsume(a jms.Address, connection uint64) error
	Release(a jms.Address)
}

// DurableStore keeps what outlives a restart. Only Recover and Close wait for I/O.
type DurableStore interface {
	Store
	// Recover replays what is stored into state, and keeps it to checkpoint from.
	Recover(ctx context.Context, state State) error
	// Load brings the first body into memory, and as many of the others as is
	// convenient. It calls done from a completion.
	Load(bodies []op.BodyID, done func())
	// Glance is Load for bodies that are read once, and should not displace those that consumers wait for.
	Glance(bodies []op.BodyID, done func())
	// Flush ends one of the owner's turns. It starts to store the operations up
	// to awaited at once; later ones may wait a little for company.
	Flush(awaited op.Position)
	// Congested reports whether the store is nearly full and busy making room,
	// so that producers had better wait than be refused.
	Congested() bool
	// Stored counts the appended operations that are on disk.
	Stored() op.Position
	// Disk says how full the store is, and how fast.
	Disk() jms.Disk
	// Completions brings the results of background work, for the owner to run.
	// After an error nothing more can be stored.
	Completions() <-chan func() error
	// Close stops the background work. What is not stored by then is lost.
	Close()
}

// State is a namespace as a [DurableStore] sees it. Whenever the store asks,
// the state reflects exactly the operations appended so far.
type State interface {
	// Apply replays an operation, and keeps no part of it.
	Apply(*op.Op)
	// ImageEntities yields the operations that rebuild one page of the entities.
	ImageEntities(page uint64, yield func(*op.Op))
	// ImageEntries yields the operations that rebuild one page of an entity's entries.
	ImageEntries(id op.EntityID, page uint64, yield func(*op.Op))
	// ImageDuplicates yields the operations that rebuild one page of the duplicate ids.
	ImageDuplicates(page uint64, yield func(*op.Op))
	// ImageSessions and ImageRules do so for one page of an entity's sessions, and of its rules.
	ImageSessions(id op.EntityID, page uint64, yield func(*op.Op))
	ImageRules(id op.EntityID, page uint64, yield func(*op.Op))
	// ImageBookmarks does so for the bookmarks, which are one page.
	ImageBookmarks(yield func(*op.Op))
	// EachBody yields a body once for each entry or session that refers to it.
	EachBody(yield func(op.BodyID))
}
