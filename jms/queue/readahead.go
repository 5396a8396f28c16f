package queue

import "jetbus/jms/op"

// readAheadWindow is how far, by [Weight], bodies are loaded ahead of delivery.
const readAheadWindow = 4 << 20

// readAhead keeps a backlog flowing: halfway through the bodies that were last
// asked for, the queue asks for the next ones.
type readAhead struct {
	loading bool
	// halfway is the rank at which to ask again, or zero if all was in memory.
	halfway uint64
}

// Loaded answers a [Load] effect.
func (q *Queue) Loaded() {
	q.ahead.loading = false
	q.Touch()
}

// body returns the message of a ready entry, or has it loaded.
func (q *Queue) body(rank uint64) (encoded []byte, ok bool) {
	encoded, ok = q.Ledger().Store.Body(q.entries.Get(seqOf(rank)).Body)
	if !q.ahead.loading && (!ok || (q.ahead.halfway != 0 && rank >= q.ahead.halfway)) {
		q.loadFrom(rank)
	}
	return encoded, ok
}

func (q *Queue) loadFrom(first uint64) {
	var (
		missing []op.BodyID
		weight  int
		halfway uint64
	)
	for rank := range q.ready.From(first) {
		e := q.entries.Get(seqOf(rank))
		if _, ok := q.Ledger().Store.Body(e.Body); !ok {
			missing = append(missing, e.Body)
		}
		if weight += Weight(int(e.Size)); weight <= readAheadWindow/2 {
			halfway = rank + 1
		} else if weight >= readAheadWindow {
			break
		}
	}
	q.ahead = readAhead{}
	if len(missing) > 0 {
		q.ahead = readAhead{loading: true, halfway: halfway}
		q.emit(Effect{Kind: Load, Queue: q, Bodies: missing})
	}
}
