package move

import "sync"

// windowBytes narrows the window while large messages are passing.
const windowBytes = 64 << 20

// credit decides how many messages the source may send. Its methods return how many more that has become.
type credit struct {
	// window and count are those of the [Options].
	window, count int

	mu sync.Mutex
	// granted and settled count the messages that the source was allowed to send, and was told to remove.
	granted, settled int
	// large is the size of the largest recent message.
	large int
}

// settle notes that a message has left the window.
func (c *credit) settle(size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settled, c.large = c.settled+1, max(size, c.large-c.large/32)
}

// extend starts with one message, to learn how large they are.
func (c *credit) extend() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.grant(min(c.window, c.settled+1, max(1, windowBytes/max(1, c.large))))
}

// widen is for a silent source, which may have lost credit: Artemis spends one on each message that it fails to convert.
func (c *credit) widen() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.grant(c.window)
}

// grant never asks for more than are to move.
func (c *credit) grant(window int) int {
	limit := c.settled + window
	if c.count > 0 {
		limit = min(limit, c.count)
	}
	more := max(0, limit-c.granted)
	c.granted += more
	return more
}
