package broker

import (
	"sync"

	"jetbus/jms"
	"jetbus/jms/paged"
)

// clients numbers the connections, and keeps client ids unique where a client
// asks for that. It has a lock of its own, so that connecting waits for no commit.
type clients struct {
	mu   sync.Mutex
	last uint64
	ids  map[string]claim

	// The rest is the owner's.

	// listed has the connections that an operator sees, by number, and protocols counts them.
	listed    paged.Table[listedConn]
	protocols map[string]int
}

type listedConn struct {
	conn   *Conn
	opened jms.Time
}

type claim struct {
	connections int
	sole        bool
}

func (all *clients) admit(c *Client) (number uint64, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.ID != "" {
		held, ok := all.ids[c.ID]
		if ok && (held.sole || c.Sole) {
			return 0, jms.Errorf(jms.InUse, "the client id %.100q is in use by another connection", c.ID)
		}
		all.ids[c.ID] = claim{held.connections + 1, c.Sole}
	}
	all.last++
	return all.last, nil
}

func (all *clients) leave(c *Client) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if held := all.ids[c.ID]; held.connections > 1 {
		held.connections--
		all.ids[c.ID] = held
	} else {
		delete(all.ids, c.ID)
	}
}

func (all *clients) list(c *Conn, now jms.Time) {
	if c.client.Protocol == "" {
		return
	}
	if all.protocols == nil {
		all.protocols = map[string]int{}
	}
	all.listed.Put(c.origin.Connection, listedConn{c, now})
	all.protocols[c.client.Protocol]++
}

func (all *clients) unlist(c *Conn) {
	if all.listed.Get(c.origin.Connection) != nil {
		all.listed.Delete(c.origin.Connection)
		all.protocols[c.client.Protocol]--
	}
}

func (all *clients) describe(c *Conn) jms.Connection {
	d := jms.Connection{
		ID: c.origin.Connection, Protocol: c.client.Protocol, Remote: c.client.Remote, User: c.client.Identity.User,
		ClientID: c.client.ID, Transactions: c.transactions,
	}
	if listed := all.listed.Get(d.ID); listed != nil {
		d.Opened = listed.opened
	}
	for l := range c.links {
		switch l.role {
		case producer:
			d.Producers++
		case consumer:
			d.Consumers, d.Locks = d.Consumers+1, d.Locks+l.consumer.Held()
		}
	}
	return d
}
