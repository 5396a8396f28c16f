package broker

import (
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"jetbus/jms"
)

// What the broker keeps for each, in bytes. A link's names and selector come on top.
const (
	linkWeight        = 640
	transactionWeight = 256
)

// modestShare is what a connection may keep out of the last quarter of the allowance.
const modestShare = 64 << 10

// allowance bounds the memory of all connections' sessions, links, selectors and open
// transactions, whose separate limits would multiply. One connection may have half of it.
//
// Beyond the base, that half and the messages of the connection's open transactions take
// from each other, so that no connection can fill both.
type allowance struct {
	budget int64
	used   atomic.Int64
}

func (a *allowance) base() int64 { return a.budget / 16 }

// pastBase is the part of what the connection has reserved that its transactions must do without.
func (c *Conn) pastBase() int64 { return max(c.reserved.Load()-c.owner.allowance.base(), 0) }

// Reserve counts memory that is kept for the connection, until [Conn.Free] or its end.
// It fails with [jms.LimitExceeded].
func (c *Conn) Reserve(bytes int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.freed {
		return nil // nothing more will be kept
	}
	all, more := &c.owner.allowance, int64(bytes)
	room, wanted := all.budget, c.reserved.Load()+more
	if wanted > modestShare {
		room -= room / 4
	}
	if wanted > max(all.budget/2-c.transacted.Load(), all.base()) {
		return jms.Errorf(jms.LimitExceeded, "the sessions, links, selectors and open transactions of a connection may take %s: "+
			"close some, or raise the broker's --memory", humanize.IBytes(uint64(all.budget/2)))
	}
	if all.used.Add(more) > room {
		all.used.Add(-more)
		return jms.Errorf(jms.LimitExceeded, "the sessions, links, selectors and open transactions of all connections fill the %s that they may use: "+
			"close some, or raise the broker's --memory", humanize.IBytes(uint64(room)))
	}
	c.reserved.Store(wanted)
	return nil
}

// Free gives back what [Conn.Reserve] has granted.
func (c *Conn) Free(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.freed {
		c.reserved.Add(-int64(bytes))
		c.owner.allowance.used.Add(-int64(bytes))
	}
}

func (c *Conn) freeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.owner.allowance.used.Add(-c.reserved.Swap(0))
	c.freed = true
}

// reserve runs before the link reaches the owner, so that those on their way count too.
func (l *Link) reserve() error {
	o := &l.options
	weight := linkWeight + len(l.address.Name) + len(l.address.Subscription) + len(o.Subscription.Name) + len(o.Selector) + l.selector.Weight()
	err := l.conn.Reserve(weight)
	if err == nil {
		l.weight = weight
	}
	return err
}

// free also lets go of the selector, since a bridge may keep a link that is refused or closed.
func (l *Link) free() {
	l.conn.Free(l.weight)
	l.weight, l.selector, l.options.Selector = 0, nil, ""
}
