package jetbus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// Topic is a topic of a [Config]. Its subscriptions inherit its settings.
type Topic struct {
	Settings
	// Subscriptions are durable, and are read as TOPIC/Subscriptions/NAME.
	Subscriptions map[string]Subscription
}

// Subscription is a durable subscription of a [Topic].
type Subscription struct {
	Settings
}

// entity is a queue, topic or subscription of a Config.
type entity struct {
	path     entityPath
	address  jms.Address
	settings Settings
	// topic is a subscription's topic's settings.
	topic Settings
}

// entityPath is the keys that lead to an entity in the configuration file.
type entityPath []string

// String reads as: topic "prices": subscription "audit".
func (p entityPath) String() string {
	var parts []string
	for pair := range slices.Chunk(p, 2) {
		parts = append(parts, fmt.Sprintf("%s %.100q", strings.TrimSuffix(pair[0], "s"), pair[1]))
	}
	return strings.Join(parts, ": ")
}

// entities lists them in a fixed order, each topic before its subscriptions.
func (c *Config) entities() (all []entity) {
	for _, name := range slices.Sorted(maps.Keys(c.Queues)) {
		all = append(all, entity{path: entityPath{"queues", name}, address: jms.Address{Kind: jms.Queue, Name: name}, settings: c.Queues[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Topics)) {
		topic, address := c.Topics[name], jms.Address{Kind: jms.Topic, Name: name}
		all = append(all, entity{path: entityPath{"topics", name}, address: address, settings: topic.Settings})
		for _, subscription := range slices.Sorted(maps.Keys(topic.Subscriptions)) {
			address.Subscription = subscription
			all = append(all, entity{
				path: entityPath{"topics", name, "subscriptions", subscription}, address: address,
				settings: topic.Subscriptions[subscription].Settings, topic: topic.Settings,
			})
		}
	}
	return all
}

// check returns the first mistake, without saying in which entity.
func (e *entity) check(defaults Settings) *ConfigError {
	ttl, topicTTL := e.settings.DefaultTTL, e.topic.DefaultTTL
	// A name is plain if a client that writes it reaches this very entity.
	switch parsed, err := jms.ParseAddress(e.address.String(), e.address.Kind); {
	case e.path[len(e.path)-1] == "":
		return mistake("", "a name is missing")
	case err != nil:
		return mistake("", "%v", err)
	case parsed != e.address:
		return mistake("", "this is an address, not a plain name; leave out any prefix, and list a subscription under its topic")
	case parsed.Temporary():
		return mistake("", "this is the name of a temporary destination, which only a client can make")
	case topicTTL > 0 && (ttl == Off || ttl > topicTTL):
		return mistake("default-ttl", "must be at most the topic's %v", topicTTL)
	case e.address.Subscription != "" && e.settings.DuplicateWindow != 0:
		return mistake("duplicate-window", "means nothing on a subscription: set it on the topic")
	case e.address.Kind == jms.Queue && e.settings.internal().ForwardDeadLettersTo == e.address.Name:
		return mistake("forward-dead-letters-to", "must name another queue")
	}
	return e.settings.check(e.topic.internal().Or(defaults.internal()))
}

// declare hands the broker all entities in one batch, so that they share their writes to the disk.
func declare(core *broker.Broker, entities []entity) error {
	var all broker.Declare
	for _, e := range entities {
		all.Entities = append(all.Entities, jms.Declaration{Address: e.address, Settings: e.settings.internal()})
	}
	_, err := core.Call(context.Background(), broker.Client{}, all)
	return err
}
