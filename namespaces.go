package jetbus

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms/definition"
)

// Namespace is a set of entities with a journal and an owner of its own. A
// client picks it by AMQP's hostname or STOMP's host.
type Namespace struct {
	Queues   map[string]Settings
	Topics   map[string]Topic
	Patterns Patterns
	Routes   map[string]Route
}

// namespaceConfig is what each owner of a namespace starts it with.
type namespaceConfig struct {
	name     string
	declared definition.Edit
	// bridge lacks Dial and Log.
	bridge natsbridge.Config
}

// namespaces returns the default one, and then the others by name. It reads c.Entities.
func (c *Config) namespaces() ([]namespaceConfig, error) {
	declared, err := c.edit()
	if err != nil {
		return nil, err
	}
	top := c.topLevel()
	all := []namespaceConfig{{defaultNamespace, declared, top.bridge(&c.NATS)}}
	for _, name := range slices.Sorted(maps.Keys(c.Namespaces)) {
		n := c.Namespaces[name]
		ns := namespaceConfig{name: name, declared: n.edit(), bridge: n.bridge(&c.NATS)}
		ns.bridge.Prefix += ".ns." + name
		ns.bridge.StreamPrefix += "_" + name
		all = append(all, ns)
	}
	return all, nil
}

// topLevel is the default namespace.
func (c *Config) topLevel() Namespace {
	return Namespace{Queues: c.Queues, Topics: c.Topics, Patterns: c.Patterns, Routes: c.Routes}
}

func (n Namespace) bridge(with *NATS) natsbridge.Config {
	cfg := natsbridge.Config{
		Domain: with.Domain, Prefix: with.subjectPrefix(), StreamPrefix: with.streamPrefix(), Replicas: with.Replicas, Tags: with.Tags,
	}
	for _, name := range slices.Sorted(maps.Keys(n.Topics)) {
		if n.Topics[name].Stream {
			cfg.Streamed = append(cfg.Streamed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Routes)) {
		cfg.Routes = append(cfg.Routes, n.Routes[name].internal(name))
	}
	return cfg
}

// maxNamespaces counts the default one too.
const maxNamespaces = 32

// A name can be a host's, and stands in subjects and the names of streams.
var isNamespaceName = regexp.MustCompile(`^[a-z0-9-]{1,63}$`).MatchString

func (c *Config) checkNamespaces() *ConfigError {
	for i, name := range slices.Sorted(maps.Keys(c.Namespaces)) {
		var err *ConfigError
		switch {
		case name == defaultNamespace:
			err = mistake("", "its queues, topics, patterns and routes belong at the top level")
		case !isNamespaceName(name):
			err = mistake("", "a name must be 1 to 63 lower-case letters, digits and -")
		case i+1 == maxNamespaces:
			err = mistake("", "there can be at most %d namespaces, the default one included", maxNamespaces)
		default:
			err = c.Namespaces[name].check(c)
		}
		if err != nil {
			return err.within("namespaces", name)
		}
	}
	const shared = "must be at least %s, since %d namespaces share it equally"
	switch shares := int64(1 + len(c.Namespaces)); {
	case c.Memory < shares*minMemoryShare:
		return mistake("memory", shared, size(shares*minMemoryShare), shares)
	case c.MaxDisk != 0 && c.MaxDisk < shares*minDisk:
		return mistake("max-disk", shared, size(shares*minDisk), shares)
	}
	return c.topLevel().check(c)
}

// check returns the first mistake, without saying in which namespace.
func (n Namespace) check(c *Config) *ConfigError {
	inherited := c.internal()
	inherited.MaxMessageSize = c.MaxMessageSize
	d, err := n.document()
	if err = cmp.Or(err, d.Check(inherited)); err != nil {
		return asMistake(err)
	}
	if len(d.Streams) > 0 && !c.NATS.bridged() {
		return mistake(definition.StreamKey, "needs %s: no NATS client could read it", wayToNATS).within(definition.TopicsKey, d.Streams[0])
	}
	for _, name := range slices.Sorted(maps.Keys(n.Routes)) {
		if err := n.Routes[name].check(name, &c.NATS); err != nil {
			return err.within("routes", name)
		}
	}
	return nil
}
