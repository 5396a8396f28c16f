package broker

import (
	"sync"

	"jetbus/jms"
)

// clients numbers the connections, and keeps client ids unique where a client
// asks for that. It has a lock of its own, so that connecting waits for no commit.
type clients struct {
	mu   sync.Mutex
	last uint64
	ids  map[string]claim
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
