package namespace

import (
	"cmp"
	"maps"
	"slices"

	"jetbus/jms"
	"jetbus/jms/definition"
	"jetbus/jms/op"
)

// exportStep is the entities and rules after which [Namespace.Export] stops.
const exportStep = 1000

// Export returns the definitions from an id on, and the id to go on from, or zero.
// What lasts from the first call to the last is returned once.
func (n *Namespace) Export(from op.EntityID) (page []definition.Stored, next op.EntityID) {
	work := 0
	for _, slot := range n.byID.From(uint64(from)) {
		e := *slot
		if work >= exportStep {
			return page, e.id
		}
		if e.Address.Name != "" && !e.Deleted {
			page = append(page, e.stored())
			work += 1 + len(e.rules.byName)/8 // of which only a pointer is copied
		}
	}
	return page, 0
}

func (e *entity) stored() definition.Stored {
	s := definition.Stored{
		Address: e.Address, Settings: e.Settings, Revision: e.revision(),
		Client: e.Subscriber.Name != "" && !e.Adopted, Selective: e.Subscriber.Selector != "" || e.Subscriber.NoLocal,
	}
	for _, q := range e.queues() {
		s.Messages += q.Len()
	}
	if e.parent != nil && !e.Ruled {
		s.Rules = []*jms.Rule{e.defaultRule()}
	}
	for _, r := range e.rules.byNumber.From(0) {
		s.Rules = append(s.Rules, r.definition)
	}
	return s
}

func (e *entity) revision() definition.Revision {
	if e == nil {
		return definition.Revision{}
	}
	return definition.Revision{Entity: uint64(e.id), LastRule: e.rules.last, Rules: uint64(len(e.rules.byName))}
}

// Edit takes all the steps or none, and with dryRun only checks them. all is its entities, compiled.
func (n *Namespace) Edit(edit *definition.Edit, all []Declaration, dryRun bool) error {
	for a, seen := range edit.Seen {
		if n.byAddress[a].revision() != seen {
			return definition.Within(jms.Errorf(jms.InUse, "somebody else changed it meanwhile, so nothing was applied: try again"), definition.PathOf(a)...)
		}
	}
	for i := range all {
		if e := n.byAddress[all[i].Address]; e != nil {
			all[i].Settings.Notes = cmp.Or(all[i].Settings.Notes, e.Settings.Notes)
		}
	}
	p, patterns := n.newPlan(all), slices.Sorted(maps.Keys(edit.Patterns))
	if err := p.checkTemplates(patterns, edit.Patterns, len(edit.DropPatterns)); err != nil {
		return err
	}
	if err := p.checkAll(); err != nil || dryRun {
		return err
	}
	p.declare()
	for _, name := range patterns {
		n.setTemplate(name, edit.Patterns[name])
	}
	for _, name := range edit.DropPatterns {
		n.dropTemplate(name)
	}
	for _, a := range edit.Delete {
		_ = n.Delete(a) // a subscription may have gone with its topic
	}
	return nil
}
