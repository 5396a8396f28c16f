package simulation

import (
	"cmp"
	"slices"

	"jetbus/jms"
)

// model is what a broker must hold, written with no thought for speed or for disks.
type model struct {
	now jms.Time
	// queues are in order of arrival.
	queues [places][]entry
	// rules are the colours that each subscription takes, sorted.
	rules [entities][]string
	// keys are those that unique has seen.
	keys     []int
	arrivals int
	// version is this state's index in the history, and changed that of the
	// newest in which a regular entity changed in a way that must be stored.
	version, changed int
}

// entry is a message in a place.
type entry struct {
	*letter
	arrival      int
	state        jms.MessageState
	due, expires jms.Time
	hidden       bool
	deliveries   uint32
	note         string
	lock         lock
	// since is the version that has to be stored before the entry is delivered.
	since int
}

// lock is zero for an entry that nobody holds.
type lock struct {
	number   int
	holder   *consumer
	until    jms.Time
	enlisted bool
}

// verdict is what a delivery that comes back counts as.
type verdict int

const (
	unseen verdict = iota
	seen
	failed
)

func newModel() *model {
	m := new(model)
	for _, p := range subscriptions {
		m.rules[p] = []string{colours[0]}
	}
	return m
}

func (m *model) clone() *model {
	c := *m
	for p := range places {
		c.queues[p] = slices.Clone(m.queues[p])
	}
	return &c
}

func (m *model) size() (n int) {
	for _, q := range m.queues {
		n += len(q)
	}
	return n
}

func (m *model) touch(p place) {
	if p != express {
		m.changed = m.version
	}
}

// where returns copies of the entries that pass a test.
func (m *model) where(p place, test func(*entry) bool) (found []entry) {
	for i := range m.queues[p] {
		if e := &m.queues[p][i]; test(e) {
			found = append(found, *e)
		}
	}
	return found
}

// ready returns what a place would deliver, in that order.
func (m *model) ready(p place) []entry {
	return byPriority(m.where(p, func(e *entry) bool { return e.state == jms.Active && !e.hidden && e.lock.number == 0 }))
}

func byPriority(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.priority, a.priority) })
	return entries
}

func (m *model) find(p place, e entry) (index int, found bool) {
	return slices.BinarySearchFunc(m.queues[p], e.arrival, func(e entry, arrival int) int { return cmp.Compare(e.arrival, arrival) })
}

// put adds an entry at its place by arrival, or replaces the one that is there.
func (m *model) put(p place, e entry) {
	if i, found := m.find(p, e); found {
		m.queues[p][i] = e
	} else {
		m.queues[p] = slices.Insert(m.queues[p], i, e)
	}
}

func (m *model) remove(p place, e entry) {
	i, _ := m.find(p, e)
	m.queues[p] = slices.Delete(m.queues[p], i, i+1)
	m.touch(p)
}

// arrive adds an entry at the back.
func (m *model) arrive(p place, e entry) {
	m.arrivals++
	e.arrival, e.since = m.arrivals, m.version
	m.put(p, e)
	m.touch(p)
}

func (m *model) send(l *letter) {
	e := entry{letter: l}
	if l.to == unique {
		if slices.Contains(m.keys, l.key) {
			m.touch(unique) // its sender takes it that the first copy is safe
			return
		}
		m.keys = append(slices.Clip(m.keys), l.key)
	}
	switch {
	case l.scheduled > m.now:
		e.state, e.due, e.hidden = jms.Scheduled, l.scheduled, true
	case l.to == news:
		m.fanOut(e)
		return
	case l.delay > 0:
		e.due, e.hidden = m.now.Add(l.delay), true
	case l.ttl > 0:
		e.expires = m.now.Add(l.ttl)
	}
	m.arrive(l.to, e)
}

func (m *model) fanOut(e entry) {
	if e.colour == marking {
		e.note = "marked"
	}
	for _, p := range subscriptions {
		if slices.Contains(m.rules[p], e.colour) {
			m.arrive(p, e)
		}
	}
}

// toggleRule reports whether it added the rule.
func (m *model) toggleRule(p place, colour string) bool {
	m.touch(p)
	i, found := slices.BinarySearch(m.rules[p], colour)
	if rules := slices.Clone(m.rules[p]); found {
		m.rules[p] = slices.Delete(rules, i, i+1)
	} else {
		m.rules[p] = slices.Insert(rules, i, colour)
	}
	return !found
}

// handOut locks an entry, or removes it.
func (m *model) handOut(p place, e entry, to *consumer, number int) {
	if to.ReceiveAndDelete {
		m.remove(p, e)
		return
	}
	if e.lock = (lock{number: number, holder: to}); to.LockDuration > 0 {
		e.lock.until = m.now.Add(to.LockDuration)
	}
	m.put(p, e)
}

// locked returns the entry that a lock holds, if that is still in force.
func (m *model) locked(h *held) (entry, bool) {
	if found := m.where(h.from, func(e *entry) bool { return e.lock.number == h.number }); len(found) > 0 {
		return found[0], true
	}
	return entry{}, false
}

// commit does all of the sends and settlements or, with a refusal, none.
func (m *model) commit(sends []*letter, settlements []settlement, full bool) refusal {
	for _, s := range settlements {
		if _, ok := m.locked(s.held); !ok {
			return lockLost
		}
	}
	if full {
		trial := m.clone()
		for _, l := range sends {
			trial.send(l)
		}
		if trial.size() > m.size() {
			return noRoom
		}
	}
	for _, s := range settlements {
		m.settle(s)
	}
	for _, l := range sends {
		m.send(l)
	}
	return none
}

func (m *model) settle(s settlement) {
	e, _ := m.locked(s.held)
	e.note = cmp.Or(s.note, e.note)
	switch s.action {
	case jms.Complete:
		m.remove(s.from, e)
	case jms.DeadLetter:
		m.deadLetter(s.from, e)
	case jms.Abandon:
		m.giveBack(s.from, e, failed)
	case jms.Defer:
		e.state = jms.Deferred
		fallthrough
	case jms.Release:
		m.giveBack(s.from, e, unseen)
	}
}

func (m *model) enlist(h *held) {
	if e, ok := m.locked(h); ok {
		e.lock.enlisted = true
		m.put(h.from, e)
	}
}

func (m *model) rollBack(settlements []settlement) {
	for _, s := range settlements {
		if e, ok := m.locked(s.held); ok && !e.lock.holder.KeepLocks {
			m.giveBack(s.from, e, failed)
		}
	}
}

func (m *model) giveBack(p place, e entry, v verdict) {
	if e.lock = (lock{}); v != unseen {
		e.deliveries, e.since = e.deliveries+1, m.version
	}
	m.put(p, e)
	m.touch(p)
	switch {
	case v == failed && p == fragile:
		m.deadLetter(p, e)
	case e.state == jms.Active && e.expires.Due(m.now):
		m.expire(p, e)
	}
}

func (m *model) expire(p place, e entry) {
	if p == orders {
		m.deadLetter(p, e)
	} else {
		m.remove(p, e)
	}
}

func (m *model) deadLetter(p place, e entry) {
	m.remove(p, e)
	m.put(p.deadLetters(), entry{letter: e.letter, arrival: e.arrival, deliveries: e.deliveries, note: e.note, since: m.version})
}

func (m *model) closeConsumer(c *consumer, how jms.Ending) {
	returned := m.where(c.from, func(e *entry) bool {
		return e.lock.holder == c && !c.KeepLocks && (!e.lock.enlisted || how != jms.Clean)
	})
	slices.SortFunc(returned, func(a, b entry) int { return cmp.Compare(a.lock.number, b.lock.number) })
	for i, e := range returned {
		switch {
		case how == jms.Clean:
			m.giveBack(c.from, e, unseen)
		case how == jms.Lost && i == 0:
			m.giveBack(c.from, e, failed)
		default:
			m.giveBack(c.from, e, seen)
		}
	}
}

// locksRunOut reports whether any does by a time.
func (m *model) locksRunOut(by jms.Time) bool {
	return slices.ContainsFunc(m.queues[:], func(q []entry) bool {
		return slices.ContainsFunc(q, func(e entry) bool { return e.lock.until.Due(by) })
	})
}

// run does all that has fallen due.
func (m *model) run() {
	for p := range places {
		for _, e := range m.where(p, func(e *entry) bool { return e.lock.until.Due(m.now) }) {
			m.giveBack(p, e, failed)
		}
		for _, e := range m.where(p, func(e *entry) bool { return e.expires.Due(m.now) && e.lock.number == 0 && e.state == jms.Active }) {
			m.expire(p, e)
		}
		due := m.where(p, func(e *entry) bool { return e.hidden && e.due.Due(m.now) })
		slices.SortFunc(due, func(a, b entry) int { return cmp.Compare(a.due, b.due) })
		for _, e := range due {
			if e.hidden = false; e.state == jms.Scheduled {
				m.remove(p, e)
				m.arrive(p, entry{letter: e.letter})
			} else {
				m.put(p, e)
			}
		}
	}
	for _, e := range m.ready(news) {
		m.remove(news, e)
		m.fanOut(e)
	}
	for _, e := range m.ready(relay) {
		m.remove(relay, e)
		m.arrive(sink, e)
	}
}

// restarted returns what a broker makes of this state when it starts. It takes
// every holder for lost, and goes by the clock for what is still delayed.
func (m *model) restarted(now jms.Time) *model {
	m = m.clone()
	m.now = now
	for p := range places {
		for _, e := range m.where(p, func(e *entry) bool { return e.due > now && e.lock.number == 0 && e.state == jms.Active }) {
			e.hidden = true
			m.put(p, e)
		}
		blamed := map[*consumer]bool{}
		for _, e := range byPriority(m.where(p, func(e *entry) bool { return e.lock.number != 0 })) {
			if blamed[e.lock.holder] {
				m.giveBack(p, e, seen)
			} else {
				m.giveBack(p, e, failed)
			}
			blamed[e.lock.holder] = true
		}
	}
	m.run()
	return m
}
