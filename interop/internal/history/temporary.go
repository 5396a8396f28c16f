package history

import (
	"fmt"
	"time"
)

// orphanGrace is how long a broker has to notice that a connection has ended. A relayed one can take 10 s.
const orphanGrace = 30 * time.Second

// Orphan is a temporary destination whose owner has left.
type Orphan struct {
	Address string
	history *History
	since   moment
}

// Orphaned notes that the owner of a temporary destination has left.
func (h *History) Orphaned(address string) *Orphan { return &Orphan{address, h, h.now()} }

// Seek asks through exists whether the destination is still there, and reports whether to ask again.
func (o *Orphan) Seek(exists func(address string) (bool, error)) (again bool, err error) {
	h := o.history
	age := h.now() - o.since
	found, err := exists(o.Address)
	if err != nil || !found || age <= orphanGrace {
		return found || err != nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.evident = append(h.evident, Violation{Outlived, fmt.Sprintf("%s, by %v", o.Address, rounded(age))})
	return false, nil
}
