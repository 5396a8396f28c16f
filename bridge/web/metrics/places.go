package metrics

import (
	"cmp"
	"slices"

	"jetbus/jms"
)

// other stands for the name of the entities that have no place. No real name starts with $.
const other = "$other"

// places decides which entities of a namespace have series of their own. One that is
// in use takes a free place, the busiest first, and keeps it until it is deleted. The
// places that are left are lent to the oldest of those that were never used.
type places struct {
	taken map[uint32]bool
	// last has the counters of the others in use, as they were at the last scrape.
	last map[uint32]jms.Counters
	// sums add up what those counted between scrapes, by kind. A sum of their
	// counters would go back whenever one is deleted, or takes a place.
	sums map[jms.Address]jms.Counters
}

func (p *places) inUse(r *jms.Reading) bool { return r.Figures != jms.Figures{} || p.taken[r.ID] }

// assign returns the readings that have a place, and then one for each kind of the rest. It is given them oldest first.
func (p *places) assign(readings []jms.Reading, limit int) (shown []jms.Reading) {
	var waiting, idle []*jms.Reading
	for _, r := range newest(readings) {
		switch {
		case p.taken[r.ID]:
			shown = append(shown, *r)
		case p.inUse(r):
			waiting = append(waiting, r)
		default:
			idle = append(idle, r)
		}
	}
	free := limit - len(shown)
	if free > 0 {
		slices.SortStableFunc(waiting, func(a, b *jms.Reading) int { return cmp.Compare(load(b), load(a)) })
	}
	for ; free > 0 && len(waiting) > 0; free-- {
		shown, waiting = append(shown, *waiting[0]), waiting[1:]
	}
	p.taken = make(map[uint32]bool, len(shown))
	for i := range shown {
		p.taken[shown[i].ID] = true
	}
	for _, r := range idle[:min(max(free, 0), len(idle))] {
		shown = append(shown, *r)
	}
	return append(shown, p.sum(waiting)...)
}

// newest leaves out an entity that was deleted and made again while the pages were read, since its labels would come twice.
func newest(readings []jms.Reading) (kept []*jms.Reading) {
	ids := make(map[jms.Address]uint32, len(readings))
	for i := range readings {
		ids[readings[i].Address] = readings[i].ID
	}
	for i := range readings {
		if r := &readings[i]; ids[r.Address] == r.ID {
			kept = append(kept, r)
		}
	}
	return kept
}

// load counts a backlog beside the traffic, since a restart sets the counters to zero.
func load(r *jms.Reading) uint64 {
	d := r.Depth
	return r.Counters.Enqueued + uint64(d.Ready+d.Locked+d.Deferred+d.Scheduled+d.DeadLetters+r.Consumers)
}

func (p *places) sum(rest []*jms.Reading) (sums []jms.Reading) {
	byKind := map[jms.Address]jms.Reading{}
	for a, counters := range p.sums {
		byKind[a] = jms.Reading{Figures: jms.Figures{Counters: counters}}
	}
	last := make(map[uint32]jms.Counters, len(rest))
	for _, r := range rest {
		a := jms.Address{Kind: r.Address.Kind, Name: other}
		if r.Address.Subscription != "" {
			a.Subscription = other
		}
		since := r.Figures
		since.Counters, last[r.ID] = r.Counters.Minus(p.last[r.ID]), r.Counters
		sum := byKind[a]
		byKind[a] = jms.Reading{Figures: sum.Plus(since), Oldest: jms.Earlier(sum.Oldest, r.Oldest)}
	}
	p.last, p.sums = last, map[jms.Address]jms.Counters{}
	for a, sum := range byKind {
		sum.Address, p.sums[a] = a, sum.Counters
		sums = append(sums, sum)
	}
	return sums
}
