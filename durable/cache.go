package durable

import (
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
)

// cache keeps bodies in memory, and evicts the one that came first. A body is
// wanted about once, so recent use would say nothing about its next.
type cache struct {
	bodies   paged.Table[cached]
	arrivals paged.Table[op.BodyID]
	arrived  uint64
	weight   int64
}

type cached struct {
	encoded []byte
	arrival uint64
}

func (c *cache) get(id op.BodyID) ([]byte, bool) {
	if body := c.bodies.Get(uint64(id)); body != nil {
		return body.encoded, true
	}
	return nil, false
}

// add takes a body that is not in the cache.
func (c *cache) add(id op.BodyID, encoded []byte) {
	c.arrived++
	c.bodies.Put(uint64(id), cached{encoded, c.arrived})
	c.arrivals.Put(c.arrived, id)
	c.weight += int64(queue.Weight(len(encoded)))
}

func (c *cache) remove(id op.BodyID) {
	if body := c.bodies.Get(uint64(id)); body != nil {
		c.weight -= int64(queue.Weight(len(body.encoded)))
		c.arrivals.Delete(body.arrival)
		c.bodies.Delete(uint64(id))
	}
}

// trim evicts down to limit, but stops at a body that could not be read back.
func (c *cache) trim(limit int64, stored func(op.BodyID) bool) {
	for c.weight > limit {
		first, _ := c.arrivals.Next(0)
		id := *c.arrivals.Get(first)
		if !stored(id) {
			return
		}
		c.remove(id)
	}
}
