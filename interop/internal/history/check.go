package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
)

// fate is all that the clients know of one copy.
type fate struct {
	Copy
	puts       []*Request
	deliveries []*Delivery // by time
	takes      []take
}

type take struct {
	*Request
	of *Delivery
}

// checker is a history, indexed for judging.
type checker struct {
	*History
	fates map[Copy]*fate
	// effective has each request's outcome in hindsight: a doubt may have been resolved, and a crash may have raised one.
	effective map[*Request]outcome
	// settlements has each delivery's first that was not refused.
	settlements map[*Delivery]*Request
	// alive is when each consumer last asked for a settlement that was confirmed.
	alive      map[*Consumer]moment
	violations []Violation
}

// Violations judges the history.
func (h *History) Violations() []Violation {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := newChecker(h)
	forgettable := h.forgettable()
	for _, r := range h.requests {
		if !forgettable[r] {
			c.effective[r] = c.resolve(r)
		}
		if r.outcome == refused && r.reason == "" {
			c.report(Unexplained, r.String())
		}
	}
	for _, f := range c.fates {
		if breach := cmp.Or(c.checkOrigin(f), c.checkHolders(f), c.checkRemoval(f)); breach != "" {
			c.report(breach, f.story())
		}
	}
	for _, consumer := range h.consumers {
		c.checkOrder(consumer)
	}
	for _, s := range h.shortages {
		c.checkShortage(s)
	}
	slices.SortFunc(c.violations, func(a, b Violation) int { return cmp.Compare(a.String(), b.String()) })
	return c.violations
}

func newChecker(h *History) *checker {
	c := &checker{
		History: h, fates: map[Copy]*fate{}, effective: map[*Request]outcome{},
		settlements: map[*Delivery]*Request{}, alive: map[*Consumer]moment{}, violations: slices.Clone(h.evident),
	}
	for _, consumer := range h.consumers {
		for _, d := range consumer.deliveries {
			f := c.fate(d.Copy)
			f.deliveries = append(f.deliveries, d)
		}
	}
	for _, f := range c.fates {
		slices.SortFunc(f.deliveries, func(a, b *Delivery) int { return cmp.Compare(a.at, b.at) })
	}
	for _, r := range h.requests {
		c.index(r)
	}
	return c
}

func (c *checker) index(r *Request) {
	for _, put := range r.Puts {
		f := c.fate(put)
		f.puts = append(f.puts, r)
	}
	for _, d := range r.Takes {
		f := c.fate(d.Copy)
		f.takes = append(f.takes, take{r, d})
	}
	for _, d := range slices.Concat(r.Takes, r.Returns) {
		if r.outcome != refused && c.settlements[d] == nil {
			c.settlements[d] = r
		}
		if r.outcome == confirmed {
			c.alive[d.to] = r.asked
		}
	}
}

func (c *checker) fate(of Copy) *fate {
	if c.fates[of] == nil {
		c.fates[of] = &fate{Copy: of}
	}
	return c.fates[of]
}

func (c *checker) report(b Breach, subject string) {
	c.violations = append(c.violations, Violation{b, subject})
}

// resolve tells from its puts whether a request that was left in doubt took effect.
func (c *checker) resolve(r *Request) outcome {
	if r.outcome != inDoubt {
		return r.outcome
	}
	var arrived, missing bool
	for _, put := range r.Puts {
		switch f := c.fates[put]; {
		case put.Queue.Express || put.Queue.Deleting: // a copy may leave these unseen
		case len(f.deliveries) == 0:
			missing = true
		case len(f.puts) == 1: // or else another attempt may have put it there
			arrived = true
		}
	}
	switch {
	case arrived && missing:
		c.report(Partial, fmt.Sprintf("%v: %v", r, r.Puts))
		return inDoubt
	case arrived:
		return confirmed
	case missing:
		return refused
	}
	return inDoubt
}

// checkOrigin wants a delivery to come of a put.
func (c *checker) checkOrigin(f *fate) Breach {
	if len(f.deliveries) > 0 && !slices.ContainsFunc(f.puts, func(r *Request) bool { return r.outcome != refused }) {
		return Invented
	}
	return ""
}

// checkRemoval wants a copy that was stored to have been taken once, and not to have come again.
func (c *checker) checkRemoval(f *fate) Breach {
	if f.Queue.Deleting {
		if len(f.deliveries) > 1 {
			return Repeated
		}
		return ""
	}
	// A delivery, like a confirmation, says that the message is stored.
	stored := len(f.deliveries) > 0 && !f.Queue.Express || slices.ContainsFunc(f.puts, func(r *Request) bool { return c.effective[r] == confirmed })
	taken, mayBeGone, absence := 0, false, Lost
	for _, t := range f.takes {
		cameAgain := slices.ContainsFunc(f.deliveries, func(d *Delivery) bool { return d.follows(t.of) })
		switch effect := c.effective[t.Request]; {
		case effect == confirmed:
			if taken++; cameAgain || taken > 1 {
				return f.blame(Undone)
			}
		case effect == inDoubt:
			mayBeGone = mayBeGone || !cameAgain
		case t.outcome == inDoubt && !cameAgain:
			absence = Partial // its puts were not carried out
		}
	}
	if stored && taken == 0 && !mayBeGone {
		return f.blame(absence)
	}
	return ""
}

// blame names the guarantee that a loss or a return breaks.
func (f *fate) blame(b Breach) Breach {
	switch {
	case f.Queue.Express:
		return Forgotten
	case b == Undone && !slices.ContainsFunc(f.takes, func(t take) bool { return t.outcome == confirmed && t.of != f.deliveries[len(f.deliveries)-1] }):
		return Partial // only its puts showed that the first removal took place
	}
	return b
}

// checkHolders wants a copy to have one holder at a time, whose lock has not run out.
func (c *checker) checkHolders(f *fate) Breach {
	for i, d := range f.deliveries {
		until := c.heldUntil(d)
		if f.Queue.Lock > 0 && until-c.caughtUp(d.at) > f.Queue.Lock {
			return SettledLate
		}
		for _, other := range f.deliveries[i+1:] {
			if other.at >= until {
				break
			}
			if other.follows(d) || c.heldUntil(other) > other.at {
				return HeldTwice
			}
		}
	}
	return ""
}

// caughtUp returns when the broker had surely stored all that it did up to a moment. Until then it renews a
// lock that it gave, since the delivery may still be waiting. A later request's confirmation shows it.
func (c *checker) caughtUp(with moment) moment {
	earliest := moment(math.MaxInt64)
	later := sort.Search(len(c.requests), func(i int) bool { return c.requests[i].asked > with })
	for _, r := range c.requests[later:] {
		if r.asked >= earliest {
			break
		}
		if r.outcome == confirmed && !r.express() {
			earliest = min(earliest, r.answered)
		}
	}
	return earliest
}

// heldUntil returns the last moment at which, by the broker's own word, the consumer still had its lock.
func (c *checker) heldUntil(d *Delivery) moment {
	switch s := c.settlements[d]; {
	case s != nil && s.outcome == confirmed:
		return s.asked
	case d.Queue.Lock > 0:
		return 0
	case s != nil:
		return min(s.asked, c.alive[d.to])
	}
	return c.alive[d.to]
}

// checkOrder wants a consumer to get each producer's messages in order, and to miss none that is still in the queue.
func (c *checker) checkOrder(consumer *Consumer) {
	if !consumer.queue.Ordered {
		return
	}
	reached := map[uint32]uint32{}
	for _, d := range consumer.deliveries {
		last := reached[d.ID.Producer]
		if d.ID.Seq < last {
			c.report(Reordered, d.String())
		}
		for seq := last + 1; seq < d.ID.Seq; seq++ {
			skipped := c.fates[Copy{ID{d.ID.Producer, seq}, d.Queue}]
			if skipped != nil && slices.ContainsFunc(skipped.deliveries, func(later *Delivery) bool { return later.to.opened > d.at }) {
				c.report(Reordered, fmt.Sprintf("%s\n\tpassed by %v", skipped.story(), d))
			}
		}
		reached[d.ID.Producer] = max(last, d.ID.Seq)
	}
}

// story tells what befell a copy.
func (f *fate) story() string {
	lines := []string{f.String()}
	for _, r := range f.puts {
		lines = append(lines, fmt.Sprint("put by ", r))
	}
	for _, d := range f.deliveries {
		lines = append(lines, d.String())
	}
	for _, t := range f.takes {
		lines = append(lines, fmt.Sprint("taken by ", t.Request))
	}
	return strings.Join(lines, "\n\t")
}
