package namespace

import (
	"cmp"
	"time"

	"jetbus/jms"
	"jetbus/jms/dedup"
)

// ErrDuplicate is why [Namespace.Commit] applies nothing of a group in which a
// message was sent before. As in Artemis, one id thus stands for a whole transaction.
var ErrDuplicate = jms.Errorf(jms.NotAllowed, "a message's _AMQ_DUPL_ID was sent to its destination before")

// duplicateOf returns the window that knows a send's id, or nil if there is no id to know.
func (n *Namespace) duplicateOf(s *Send) (*dedup.Window, dedup.Digest) {
	id := s.Message.DuplicateID()
	switch {
	case len(id) == 0 || n.duplicateWindow(s.Target) < 0:
		return nil, dedup.Digest{}
	case s.Target.id == 0:
		return &n.temporaryDuplicates, dedup.DigestOf(s.Target.Address, id)
	}
	return &n.duplicates, dedup.DigestOf(s.Target.Address, id)
}

func (n *Namespace) checkDuplicates(sends []Send, now jms.Time) error {
	var seen map[dedup.Digest]bool
	for i := range sends {
		w, digest := n.duplicateOf(&sends[i])
		if w == nil {
			continue
		}
		if w.Has(digest, now) || seen[digest] {
			return ErrDuplicate
		}
		if seen == nil {
			seen = map[dedup.Digest]bool{}
		}
		seen[digest] = true
	}
	return nil
}

func (n *Namespace) remember(s *Send, now jms.Time) {
	if w, digest := n.duplicateOf(s); w != nil {
		w.Remember(digest, now.Add(n.duplicateWindow(s.Target)))
	}
}

func (n *Namespace) duplicateWindow(t *Target) time.Duration {
	return cmp.Or(n.settingsOf((*entity)(t)).DuplicateWindow, jms.DefaultDuplicateWindow)
}
