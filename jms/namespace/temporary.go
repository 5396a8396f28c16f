package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
)

// temporaryBacklogs is the memory at which a temporary queue is full, in
// multiples of a subscriber's. It is more, since its consumer may come later.
const temporaryBacklogs = 4

// CreateTemporary makes a temporary queue or topic, which is never stored.
func (n *Namespace) CreateTemporary(a jms.Address) error {
	if err := n.checkRoom(1); err != nil {
		return err
	}
	n.register(n.add(0, op.Definition{Address: a}), nil)
	return nil
}

// DeleteTemporary ends a temporary destination, with its messages and consumers.
func (n *Namespace) DeleteTemporary(a jms.Address, now jms.Time) {
	n.delete(n.byAddress[a], errGone(a), now)
}
