package temp

import (
	"crypto/rand"

	"jetbus/jms"
)

// MaxPerOwner limits the temporary destinations of one connection.
const MaxPerOwner = 50_000

// Destinations names the temporary queues and topics, and knows whose each is.
// The zero Destinations has none.
type Destinations struct {
	owners map[jms.Address]uint64
	counts map[uint64]int
}

// Claim gives a connection an address, and names one that has no name. A name is random, so
// that it cannot be guessed, and so that a reply from before a restart never finds a new owner.
func (d *Destinations) Claim(a jms.Address, owner uint64) (jms.Address, error) {
	if d.counts[owner] == MaxPerOwner {
		return jms.Address{}, jms.Errorf(jms.LimitExceeded,
			"a connection may have %d temporary queues and topics: delete those that it is done with", MaxPerOwner)
	}
	if d.owners == nil {
		d.owners, d.counts = map[jms.Address]uint64{}, map[uint64]int{}
	}
	if a.Name == "" {
		a = jms.TemporaryAddress(a.Kind, rand.Text())
	}
	d.owners[a] = owner
	d.counts[owner]++
	return a, nil
}

// CanConsume refuses a temporary destination to all connections but its owner.
func (d *Destinations) CanConsume(a jms.Address, connection uint64) error {
	if owner, claimed := d.owners[a]; claimed && owner != connection {
		return jms.Errorf(jms.InUse, "only the connection that created the temporary destination %q can receive from it", a)
	}
	return nil
}

// Release forgets a name.
func (d *Destinations) Release(a jms.Address) {
	owner := d.owners[a]
	delete(d.owners, a)
	if d.counts[owner]--; d.counts[owner] == 0 {
		delete(d.counts, owner)
	}
}
