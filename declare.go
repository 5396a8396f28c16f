package jetbus

import (
	"context"
	"strings"

	"jetbus/bridge/servicebus/emulator"
	"jetbus/jms"
	"jetbus/jms/broker"
)

const maxEntitiesSize = 64 << 20

// declarations returns the entities of c.Entities, and then those of c itself.
func (c *Config) declarations() (all []jms.Declaration, err error) {
	if c.Entities != "" {
		data, err := readFile("entities", c.Entities, maxEntitiesSize)
		if err != nil {
			return nil, err
		}
		if all, err = emulator.Parse(data); err != nil {
			return nil, mistake("entities", "%s: %v", c.Entities, err)
		}
	}
	// To Service Bus clients, names that differ in case are the same.
	folded := func(a jms.Address) jms.Address { return jms.Address{Kind: a.Kind, Name: strings.ToLower(a.Name)} }
	inFile := map[jms.Address]bool{}
	for _, d := range all {
		inFile[folded(d.Address)] = true
	}
	for _, e := range c.topLevel().entities() {
		if inFile[folded(e.address)] {
			return nil, &ConfigError{Entity: e.path, Problem: c.Entities + " lists it too: keep it in one of the two"}
		}
		all = append(all, e.declaration())
	}
	return all, nil
}

// declare applies all of the entities, or none.
func (c *Config) declare(ctx context.Context, core *broker.Broker, entities []jms.Declaration) error {
	_, err := core.Call(ctx, broker.Client{}, broker.Declare{Entities: entities})
	switch {
	case jms.CodeOf(err) == jms.Internal, jms.CodeOf(err) == jms.Stopping: // no mistake, or no error at all
		return err
	case c.Entities == "":
		return mistake("config", "cannot be applied: %v", err)
	case len(c.Queues)+len(c.Topics)+len(c.Namespaces) == 0:
		return mistake("entities", "%s cannot be applied: %v", c.Entities, err)
	default:
		return mistake("config", "and --entities %s cannot be applied: %v", c.Entities, err)
	}
}
