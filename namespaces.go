package jetbus

import (
	"maps"
	"slices"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms"
)

// Namespace is a set of entities with a journal and an owner of its own. A
// client picks it by AMQP's hostname or STOMP's host.
type Namespace struct {
	Queues map[string]Settings
	Topics map[string]Topic
	Routes map[string]Route
}

// namespaceConfig is what each owner of a namespace starts it with.
type namespaceConfig struct {
	name     string
	entities []jms.Declaration
	// bridge lacks Dial and Log.
	bridge natsbridge.Config
}

// namespaces returns the default one, and then the others by name. It reads c.Entities.
func (c *Config) namespaces() ([]namespaceConfig, error) {
	entities, err := c.declarations()
	if err != nil {
		return nil, err
	}
	top := c.topLevel()
	all := []namespaceConfig{{defaultNamespace, entities, top.bridge(&c.NATS)}}
	for _, name := range slices.Sorted(maps.Keys(c.Namespaces)) {
		n := c.Namespaces[name]
		ns := namespaceConfig{name: name, bridge: n.bridge(&c.NATS)}
		ns.bridge.Prefix += ".ns." + name
		ns.bridge.StreamPrefix += "_" + name
		for _, e := range n.entities() {
			ns.entities = append(ns.entities, e.declaration())
		}
		all = append(all, ns)
	}
	return all, nil
}

// topLevel is the default namespace.
func (c *Config) topLevel() Namespace {
	return Namespace{Queues: c.Queues, Topics: c.Topics, Routes: c.Routes}
}

func (n Namespace) bridge(with *NATS) natsbridge.Config {
	cfg := natsbridge.Config{
		Domain: with.Domain, Prefix: with.subjectPrefix(), StreamPrefix: with.streamPrefix(), Replicas: with.Replicas, Tags: with.Tags,
	}
	for _, name := range slices.Sorted(maps.Keys(n.Topics)) {
		if n.Topics[name].Stream {
			cfg.Streamed = append(cfg.Streamed, natsbridge.Streamed{Topic: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Routes)) {
		cfg.Routes = append(cfg.Routes, n.Routes[name].internal(name))
	}
	return cfg
}
