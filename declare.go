package jetbus

import (
	"cmp"
	"context"
	"strings"

	"jetbus/bridge/servicebus/emulator"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
)

const maxEntitiesSize = 64 << 20

// edit returns what the default namespace starts with: the entities of c.Entities, and then those of c itself.
func (c *Config) edit() (definition.Edit, error) {
	edit := c.topLevel().edit()
	var all []jms.Declaration
	if c.Entities != "" {
		data, err := readFile("entities", c.Entities, maxEntitiesSize)
		if err != nil {
			return edit, err
		}
		if all, err = emulator.Parse(data); err != nil {
			return edit, mistake("entities", "%s: %v", c.Entities, err)
		}
	}
	// To Service Bus clients, names that differ in case are the same.
	folded := func(a jms.Address) jms.Address { return jms.Address{Kind: a.Kind, Name: strings.ToLower(a.Name)} }
	inFile := map[jms.Address]bool{}
	for i := range all {
		inFile[folded(all[i].Address)] = true
		// This file says all of an entity's notes, which one without any would keep.
		all[i].Settings.Notes = cmp.Or(all[i].Settings.Notes, emptyNotes(all[i].Address))
	}
	for _, d := range edit.Entities {
		if inFile[folded(d.Address)] {
			return edit, mistake("", "%s lists it too: keep it in one of the two", c.Entities).within(definition.PathOf(d.Address)...)
		}
	}
	edit.Entities = append(all, edit.Entities...)
	return edit, nil
}

// emptyNotes is what Service Bus's notes are if they say nothing. A name with a wildcard can have none.
func emptyNotes(a jms.Address) string {
	if a.Subscription == "" && a.Wildcard() {
		return ""
	}
	return "{}"
}

// edit is for a namespace that has passed its check.
func (n Namespace) edit() definition.Edit {
	d, _ := n.document()
	return definition.Edit{Entities: d.Entities, Patterns: d.Patterns}
}

// declare applies all of the entities, or none.
func (c *Config) declare(ctx context.Context, core *broker.Broker, edit definition.Edit) error {
	_, err := core.Call(ctx, broker.Self, broker.Apply{Edit: edit})
	switch {
	case jms.CodeOf(err) == jms.Internal, jms.CodeOf(err) == jms.Stopping: // no mistake, or no error at all
		return err
	case c.Entities == "":
		return mistake("config", "cannot be applied: %v", err)
	case len(c.Queues)+len(c.Topics)+len(c.Patterns)+len(c.Namespaces) == 0:
		return mistake("entities", "%s cannot be applied: %v", c.Entities, err)
	default:
		return mistake("config", "and --entities %s cannot be applied: %v", c.Entities, err)
	}
}
