package history

import (
	"slices"
	"sort"
	"time"
)

// expressLag is how much an express entity may forget in a crash.
const expressLag = time.Second

// ending is the end of one owner's time. What was asked before over was asked of that owner or an earlier one.
type ending struct {
	at, over moment
	clean    bool
}

// Crashing notes that the owner is about to be lost. Call over once it can confirm no more.
func (h *History) Crashing() (over func()) {
	at := h.now()
	return func() { h.end(ending{at: at, over: h.now()}) }
}

// Stopping notes that the owner is about to stop cleanly.
func (h *History) Stopping() { h.end(ending{over: h.now(), clean: true}) }

func (h *History) end(e ending) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endings = append(h.endings, e)
}

func (r *Request) express() bool {
	return slices.ContainsFunc(r.Puts, func(c Copy) bool { return c.Queue.Express }) ||
		slices.ContainsFunc(r.Takes, func(d *Delivery) bool { return d.Queue.Express })
}

// forgettable returns the confirmed express requests that a crash may have undone. The
// last second counts back from the last confirmation, since those pause while the store is behind.
func (h *History) forgettable() map[*Request]bool {
	byEnding := make([][]*Request, len(h.endings)+1)
	for _, r := range h.requests {
		if r.outcome == confirmed && r.express() {
			i := sort.Search(len(h.endings), func(i int) bool { return h.endings[i].over > r.asked })
			byEnding[i] = append(byEnding[i], r)
		}
	}
	forgettable := map[*Request]bool{}
	for i, e := range h.endings {
		if requests := byEnding[i]; !e.clean && len(requests) > 0 {
			last := min(e.at, requests[len(requests)-1].asked)
			for _, r := range requests {
				forgettable[r] = r.answered >= last-expressLag
			}
		}
	}
	return forgettable
}
