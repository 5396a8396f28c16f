package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// history is the model, and the states that it has passed through since the broker started.
type history struct {
	*model
	past []*model
	// promised is the newest state that a client has been told is stored, and
	// expressPromised the same for the express queue.
	promised, expressPromised int
}

func newHistory(m *model) history {
	m.version, m.changed = 0, 0
	for _, q := range m.queues {
		for i := range q {
			q[i].since = 0
		}
	}
	h := history{model: m}
	h.keep()
	return h
}

// keep ends a step that is all or nothing. It returns the state that a confirmation of that step promises.
func (h *history) keep() (promises int) {
	if h.changed == h.version {
		promises = h.version
	}
	h.past = append(h.past, h.clone())
	h.version++
	return promises
}

func (h *history) promise(version int) { h.promised = max(h.promised, version) }

// promiseExpress takes note of a confirmation that was decided in the given state.
// That must wait until all that is a second older is stored.
func (h *history) promiseExpress(version int) {
	for h.expressPromised < version && h.past[h.expressPromised+1].now.Add(queue.ExpressLimit) <= h.past[version].now {
		h.expressPromised++
	}
}

// promiseAll is for a clean stop.
func (h *history) promiseAll() { h.promised, h.expressPromised = len(h.past)-1, len(h.past)-1 }

// explain returns the state that a new owner has, if what it shows breaks no promise.
// forgot says that it is without steps that were never promised.
func (h *history) explain(found *view) (m *model, forgot bool, err error) {
	var (
		nearest int
		fewest  []string
	)
	for version, past := range slices.Backward(h.past) {
		// A start that crashed may have returned a delayed message, which the next hides again if the clock was set back.
		if m = past.restarted(h.now); m.hidden() != found.hidden {
			m = m.restarted(h.now)
		}
		switch differences := found.differences(m); {
		case len(differences) == 0 && version < h.promised:
			return nil, false, fmt.Errorf("the broker is back in state %d, but state %d was confirmed", version, h.promised)
		case len(differences) == 0:
			m.queues[express], err = h.explainExpress(found.queues[express])
			m.arrivals = h.arrivals + m.size()
			return m, version < h.changed, err
		case fewest == nil || len(differences) < len(fewest):
			nearest, fewest = version, differences
		}
	}
	return nil, false, fmt.Errorf("the broker is in none of the states. The nearest is %d, where %s", nearest, strings.Join(fewest, "\n"))
}

// explainExpress lets each message be as it was in any state since the promised one.
func (h *history) explainExpress(found []sighting) (entries []entry, err error) {
	states := h.past[h.expressPromised:]
	known, times := map[int]entry{}, map[int]int{}
	for _, m := range states {
		for _, e := range m.queues[express] {
			known[e.id] = e
			times[e.id]++
		}
	}
	for _, s := range found {
		e, ok := known[s.id]
		if !ok {
			return nil, fmt.Errorf("express message %d is there twice, or is back more than a second after it went", s.id)
		}
		delete(known, s.id)
		entries = append(entries, entry{letter: e.letter, arrival: e.arrival, state: jms.Active, deliveries: s.deliveries, note: s.note})
	}
	for id := range known {
		if times[id] == len(states) {
			return nil, fmt.Errorf("express message %d is lost, and is more than a second old", id)
		}
	}
	if !slices.IsSortedFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(b.priority, a.priority), a.arrival-b.arrival) }) {
		return nil, errors.New("the express queue is out of order")
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.arrival - b.arrival })
	return entries, nil
}
