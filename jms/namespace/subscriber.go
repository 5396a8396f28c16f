package namespace

import "jetbus/jms"

// Named returns the address of the subscription that a consumer would take over
// or replace by its JMS name, which says nothing of the topic.
func (n *Namespace) Named(r *Request) (a jms.Address, found bool) {
	if e := n.byName[r.name()]; e != nil {
		return e.Address, true
	}
	return a, false
}
