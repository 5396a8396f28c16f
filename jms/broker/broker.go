// Package broker runs namespaces, and is the API that every bridge calls.
//
// One goroutine, the owner, holds a namespace's state. A bridge buffers
// commands on a [Conn] and flushes them in batches, and takes [Event]s back in
// batches, so no message crosses between goroutines alone unless it is alone.
//
// Memory runs ahead of the disk. The rule that makes this safe is that no
// answer overtakes the store: each event is held until the operations that it
// depends on are stored.
//
// Whatever a client can make the broker hold is bounded for its connection and
// for all together: input by [Conn.Throttle] and [Arrival], output by
// [Conn.Written], and what stays by [Conn.Reserve].
package broker

import (
	"context"
	"crypto/rand"

	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/access"
)

// Config is what a broker is started with.
type Config struct {
	Durable   DurableStore
	Transient TransientStore
	// Lease is nil if no other node can own the namespace.
	Lease Lease
	// Clock is what locks, delays and times to live go by. Nil is the wall clock.
	Clock func() jms.Time
	// Policy returns who may do what by now, in the namespace of that name. With nil, everybody may do everything.
	Policy    func() *access.Policy
	Namespace string
	// Defaults fill the settings that an entity leaves unset.
	Defaults jms.Settings
	// NoAutoCreate refuses an unknown address instead of creating it.
	NoAutoCreate bool
	// MaxMessageSize is in bytes.
	MaxMessageSize int
	// MaxUnstored is how many bytes of sends may wait for the disk before
	// connections that send are no longer read. As much again of express
	// messages may be only in memory.
	MaxUnstored int64
	// SubscriberBacklog is the memory at which a non-durable subscription is
	// full, and slows its topic's publishers.
	SubscriberBacklog int64
	// MaxTransaction is the memory that the sends in one connection's open transactions may take.
	// Those of all connections may take twice that.
	MaxTransaction int64
	// MaxHalfRead is the memory of large messages that are still arriving, past which only one is read.
	MaxHalfRead int64
	// MaxUnwritten is the memory of deliveries that bridges have yet to write, past which each connection gets only a little at a time.
	MaxUnwritten int64
	// MaxReserved is the memory of all connections' sessions, links, selectors and open transactions.
	MaxReserved int64
	// MaxEntities limits the queues, topics and subscriptions together.
	MaxEntities int
	// MaxBacklog, unless it is zero, limits the stored messages that wait, for the sake of their index.
	MaxBacklog int
	Log        zerolog.Logger
}

// Lease is the right to own a namespace. Once it is over the broker ends, and
// says nothing more that it was holding back.
type Lease interface {
	Done() <-chan struct{}
	// Err looks at the clock: a process that was frozen may run before Done is closed.
	Err() error
}

// Client is who connects.
type Client struct {
	Identity jms.Identity
	// Protocol and Remote are for the list of connections. One with no Protocol is not in it.
	Protocol, Remote string
	// ID is the name that the client gives itself.
	ID string
	// Sole makes the connection the only one that may have its ID, as in JMS.
	Sole bool
	// Lookup holds until [Conn.SetLookup].
	Lookup     jms.Lookup
	AutoDelete jms.AutoDelete
}

// Self is the broker as its own client, which has every right.
var Self = Client{Identity: jms.Identity{Self: true}}

// Broker serves one namespace.
type Broker struct {
	id             string
	maxMessageSize int
	owner          *owner
	intake         intake
}

// Start recovers the stored state and begins to serve. The context covers only
// the start. The broker closes the durable store when it ends, or fails to start.
func Start(ctx context.Context, cfg Config) (*Broker, error) {
	o := newOwner(cfg)
	if err := cfg.Durable.Recover(ctx, o.ns); err != nil {
		cfg.Durable.Close()
		return nil, err
	}
	go o.run()
	return &Broker{id: rand.Text(), maxMessageSize: cfg.MaxMessageSize, owner: o, intake: intake{budget: cfg.MaxHalfRead}}, nil
}

// ID tells this broker from every other, and from the next owner of its namespace.
func (b *Broker) ID() string { return b.id }

// Namespace returns the name of the one that it serves.
func (b *Broker) Namespace() string { return b.owner.cfg.Namespace }

// MaxMessageSize returns the size in bytes past which a bridge should stop
// reading a message, and refuse it with [jms.ErrTooLarge].
func (b *Broker) MaxMessageSize() int { return b.maxMessageSize }

// Connect opens a connection, which the caller must close.
func (b *Broker) Connect(client Client) (*Conn, error) {
	pass := b.owner.policy().Admit(client.Identity, b.owner.cfg.Namespace, wallClock())
	rightless := pass.CheckAny()
	if rightless != nil {
		if client.Sole {
			return nil, rightless
		}
		client.ID = "" // or it could keep that id's owner out
	}
	number, err := b.owner.clients.admit(&client)
	if err != nil {
		return nil, err
	}
	c := newConn(b.owner, client, number)
	c.pass = pass
	c.stranger.Store(rightless != nil)
	if !b.owner.inbox.post(batch{conn: c, commands: &[]command{{verb: connect}}}) {
		b.owner.clients.leave(&client)
		return nil, jms.ErrStopping
	}
	return c, nil
}

// CheckLease says why another node may own the namespace by now, if that is so. The
// journal's fence does not cover what a bridge does elsewhere, so it asks first.
func (b *Broker) CheckLease() error { return b.owner.cfg.Lease.Err() }

// Done is closed once the broker has ended, by Close or because its store failed.
func (b *Broker) Done() <-chan struct{} { return b.owner.done }

// Close ends every connection and stores all that was done. It returns why the
// store failed, if it did.
func (b *Broker) Close() error {
	b.owner.inbox.close()
	<-b.owner.done
	return b.owner.err
}
