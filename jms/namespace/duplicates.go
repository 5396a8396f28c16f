package namespace

import (
	"cmp"
	"time"

	"jetbus/jms"
	"jetbus/jms/dedup"
	"jetbus/jms/message"
)

// ErrDuplicate is why [Namespace.Commit] applies nothing of a transaction in which a
// message was sent before. As in Artemis, one id thus stands for all of it.
var ErrDuplicate = jms.Errorf(jms.NotAllowed, "a message's _AMQ_DUPL_ID was sent to its destination before")

// identify sets the route's window and digest, if the message has an id by which its target knows repeats.
func (n *Namespace) identify(t *Target, m *message.Message, r *route) {
	id := m.DuplicateID()
	if len(id) == 0 && t.Settings.DetectDuplicates {
		id = n.viewOf(m, r.parcel.Changes).RawMessageID()
	}
	if len(id) == 0 || n.duplicateWindow(t) < 0 {
		return
	}
	if r.window, r.digest = &n.duplicates, dedup.DigestOf(t.id, &t.Definition, id); t.id == 0 {
		r.window = &n.temporaryDuplicates
	}
}

func (n *Namespace) duplicateWindow(t *Target) time.Duration {
	return cmp.Or(n.settingsOf((*entity)(t)).DuplicateWindow, jms.DefaultDuplicateWindow)
}
