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

// duplicateID returns the id by which a target knows a repeat from a sender, or nil.
func (n *Namespace) duplicateID(t *Target, m *message.Message) []byte {
	if id := m.DuplicateID(); len(id) > 0 {
		return id
	}
	return n.messageID(t, m, nil)
}

// messageID is that for a forwarded message, of which there may rightly be
// several copies, unless the target has asked for one.
func (n *Namespace) messageID(t *Target, m *message.Message, changes jms.Changes) []byte {
	if !t.Settings.DetectDuplicates {
		return nil
	}
	return n.viewOf(m, changes).RawMessageID()
}

// identify sets the route's window and digest, if there is an id.
func (n *Namespace) identify(t *Target, id []byte, r *route) {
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
