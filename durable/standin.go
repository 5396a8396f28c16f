package durable

import (
	"fmt"

	"jetbus/jms"
	"jetbus/jms/op"
)

// standInName begins the names of the queues that take messages whose own is not known.
const standInName = "jetbus-salvaged"

// writeEntities defines those that are not being deleted, and stands in for those that are needed and lost.
func (m *mender) writeEntities(pages []page) {
	ids, holding := m.claimAddresses(), map[op.EntityID]bool{}
	for _, p := range pages {
		if p.table == entriesTable {
			m.index.ImageEntries(p.entity, p.number, func(*op.Op) { holding[p.entity&^1] = true })
		}
	}
	// A subscription needs a higher number than its topic.
	var orphans []*trace
	for _, id := range ids {
		t := m.trace(id)
		if t.definition == nil && holding[id] {
			t.definition = &op.Definition{Address: m.freeAddress(fmt.Sprint(standInName, "-", id))}
			t.note("it stands in for an entity whose name and settings are lost")
		}
		switch {
		case t.definition == nil:
		case m.lacksTopic(t):
			orphans = append(orphans, t)
		default:
			m.define(t, id)
		}
	}
	for _, t := range orphans {
		if m.lacksTopic(t) {
			m.addEntity(topicOf(t), "its settings are lost")
		}
		m.lastID += 2
		m.define(t, m.lastID)
	}
}

// claimAddresses returns the entities that are not being deleted. Where a deletion is lost
// two have the same address, which goes to the later.
func (m *mender) claimAddresses() (ids []op.EntityID) {
	m.byAddress = map[jms.Address]*trace{}
	for id, slot := range m.traces.From(2) {
		t := *slot
		if m.lastID = op.EntityID(id &^ 1); id%2 == 1 || t.definition != nil && t.definition.Deleted {
			continue
		}
		if ids = append(ids, op.EntityID(id)); t.definition == nil {
			continue
		}
		if earlier := m.byAddress[t.definition.Address]; earlier != nil {
			earlier.definition = nil
		}
		m.byAddress[t.definition.Address] = t
	}
	return ids
}

func topicOf(subscription *trace) jms.Address {
	return jms.Address{Kind: jms.Topic, Name: subscription.definition.Address.Name}
}

// lacksTopic reports whether t is a subscription whose topic has not been defined.
func (m *mender) lacksTopic(t *trace) bool {
	a := topicOf(t)
	return t.definition.Address.Subscription != "" && !a.Wildcard() && (m.byAddress[a] == nil || m.byAddress[a].id == 0)
}

// freeAddress avoids the stand-ins of an earlier salvage.
func (m *mender) freeAddress(name string) jms.Address {
	a := jms.Address{Kind: jms.Queue, Name: name}
	for n := 2; m.byAddress[a] != nil; n++ {
		a.Name = fmt.Sprint(name, ".", n)
	}
	return a
}

func (m *mender) addEntity(a jms.Address, note string) *trace {
	m.lastID += 2
	t := &trace{definition: &op.Definition{Address: a}, Loss: Loss{Notes: []string{note}}}
	m.traces.Put(uint64(m.lastID), t)
	m.define(t, m.lastID)
	return t
}

func (m *mender) define(t *trace, id op.EntityID) {
	a := t.definition.Address
	if t.id, m.byAddress[a] = id, t; a.Kind != jms.AnyKind {
		m.entities++
	}
	m.emit(&op.Op{Kind: op.Define, Entity: id, Definition: t.definition})
	if t.used > 0 {
		m.emit(&op.Op{Kind: op.Sequence, Entity: id, Seq: t.used})
	}
}
