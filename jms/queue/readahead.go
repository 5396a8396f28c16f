package queue

import "jetbus/jms/op"

// How far, by [Weight], bodies are loaded ahead of delivery.
const (
	minReadAhead = 32 << 10
	maxReadAhead = 4 << 20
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

// Loaded answers a [Load] effect.
func (q *Queue) Loaded() {
	q.ahead.loading = false
	q.Touch()
}

// body returns the message of a ready entry, or has it loaded.
func (q *Queue) body(rank uint64) (encoded []byte, ok bool) {
	encoded, ok = q.Ledger().Store.Body(q.entries.Get(seqOf(rank)).Body)
	switch a := &q.ahead; {
	case a.loading:
	case !ok && rank < a.end:
		q.loadFrom(rank, a.window/4)
	case !ok || (a.halfway != 0 && rank >= a.halfway):
		q.loadFrom(rank, a.window*2)
	}
	return encoded, ok
}

func (q *Queue) loadFrom(first uint64, window int) {
	var (
		missing []op.BodyID
		weight  int
	)
	a := readAhead{loading: true, window: min(max(window, minReadAhead), maxReadAhead)}
	for rank := range q.ready.From(first) {
		e := q.entries.Get(seqOf(rank))
		if _, ok := q.Ledger().Store.Body(e.Body); !ok {
			missing = append(missing, e.Body)
		}
		if weight < a.window/2 {
			a.halfway = rank + 1
		}
		a.end = rank + 1
		if weight += Weight(int(e.Size)); weight >= a.window {
			break
		}
	}
	if len(missing) == 0 {
		q.ahead = readAhead{window: a.window}
		return
	}
	q.ahead = a
	q.emit(Effect{Kind: Load, Queue: q, Bodies: missing})
}
