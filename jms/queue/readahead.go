package queue

import "jetbus/jms/op"

// How far, by [Weight], bodies are loaded ahead of delivery.
const (
	minReadAhead = 32 << 10
	maxReadAhead = 8 << 20
)

// readAhead keeps a backlog flowing: halfway through the bodies that were last
// asked for, the queue asks for the next ones.
//
// The window doubles each time, and shrinks when a body that was asked for is
// not there. So many backlogs share the cache without knowing of each other.
type readAhead struct {
	loading bool
	window  int
	// What was asked for lies below the rank end; at halfway it is time to ask
	// again. Both are zero if all was in memory.
	halfway, end uint64
}

// body returns the message of a ready entry, or has it loaded.
func (c *Consumer) body(rank uint64, e *op.Entry) (encoded []byte, ok bool) {
	a := &c.queue.ahead
	if c.scan != nil {
		a = &c.scan.ahead
	} else if c.claim != nil {
		a = &c.claim.ahead
	}
	encoded, ok = c.queue.bodyOf(e)
	switch {
	case a.loading:
	case !ok && rank < a.end:
		a.load(c, rank, a.window/4)
	case !ok || (a.halfway != 0 && rank >= a.halfway):
		a.load(c, rank, a.window*2)
	}
	return encoded, ok
}

// load asks for the bodies that a consumer will look at, from the rank first on.
func (a *readAhead) load(c *Consumer, first uint64, window int) {
	q := c.queue
	var missing []op.BodyID
	*a = readAhead{loading: true, window: min(max(window, minReadAhead), maxReadAhead)}
	for rank, ok, weight := first, true, 0; ok && weight < a.window; rank, ok = c.next(rank + 1) {
		e := q.entries.Get(seqOf(rank))
		if _, ok := q.bodyOf(e); !ok {
			missing = append(missing, e.Body)
		}
		if weight < a.window/2 {
			a.halfway = rank + 1
		}
		a.end = rank + 1
		weight += Weight(int(e.Size))
	}
	if len(missing) == 0 {
		*a = readAhead{window: a.window}
		return
	}
	q.emit(Effect{Kind: Load, Bodies: missing, Loaded: func() {
		a.loading = false
		q.Touch()
	}})
}
