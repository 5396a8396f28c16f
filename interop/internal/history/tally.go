package history

// Tally counts what a history put to the test.
type Tally struct {
	// Sends, Settlements and Moves were confirmed. A move takes and puts, as a commit or a dead letter does.
	Sends, Settlements, Moves int
	// Express are the confirmed requests to express entities that no crash excuses.
	Express int
	Refused int
	// InDoubt were cut off by a fault.
	InDoubt int
}

// Tally shows whether there was anything to judge.
func (h *History) Tally() (t Tally) {
	h.mu.Lock()
	defer h.mu.Unlock()
	forgettable := h.forgettable()
	for _, r := range h.requests {
		switch {
		case r.outcome == inDoubt:
			t.InDoubt++
		case r.outcome == refused:
			t.Refused++
		case len(r.Puts) == 0:
			t.Settlements++
		case len(r.Takes) == 0:
			t.Sends++
		default:
			t.Moves++
		}
		if r.outcome == confirmed && r.express() && !forgettable[r] {
			t.Express++
		}
	}
	return t
}

// Add counts another history in.
func (t *Tally) Add(o Tally) {
	*t = Tally{t.Sends + o.Sends, t.Settlements + o.Settlements, t.Moves + o.Moves, t.Express + o.Express, t.Refused + o.Refused, t.InDoubt + o.InDoubt}
}
