package broker

import (
	"fmt"

	"jetbus/jms"
)

// spell returns an address as the namespace knows it.
func (o *owner) spell(c *Conn, a jms.Address) jms.Address {
	if c.client.Lookup.FoldCase {
		return o.ns.Spell(a)
	}
	return a
}

func (o *owner) spellName(c *Conn, name string) string {
	return o.spell(c, jms.Address{Name: name}).Name
}

func (o *owner) spellForwards(c *Conn, s *jms.Settings) {
	s.ForwardTo, s.ForwardDeadLettersTo = o.spellName(c, s.ForwardTo), o.spellName(c, s.ForwardDeadLettersTo)
}

// creates reports whether a connection's links create what they name.
func (o *owner) creates(c *Conn) bool { return !o.cfg.NoAutoCreate && !c.client.Lookup.NoCreate }

// advise adds to the refusal of an address why that was not created.
func (o *owner) advise(c *Conn, a jms.Address, err error) error {
	switch {
	case err == nil || jms.CodeOf(err) != jms.NotFound || a.Name == "" || a.Temporary() || o.creates(c):
		return err
	case o.cfg.NoAutoCreate:
		return fmt.Errorf("%w, and creation on first use is off: check the name, or start the broker without --no-auto-create", err)
	}
	return fmt.Errorf("%w: check the name, create it first, or start the broker with --service-bus-auto-create", err)
}
