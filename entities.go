package jetbus

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
)

// Topic is a topic of a [Config]. Its subscriptions inherit its settings.
type Topic struct {
	Settings
	// Subscriptions are durable, and are read as TOPIC/Subscriptions/NAME.
	Subscriptions map[string]Subscription
	// Stream also puts each message into a JetStream stream, for NATS consumers.
	Stream bool
}

// Subscription is a durable subscription of a [Topic].
type Subscription struct {
	Settings
	// Rules replace those that it has, by name. With nil it keeps them, and a
	// new subscription takes every message.
	Rules map[string]Rule
}

// Patterns are settings by wildcard name, such as "orders.>".
type Patterns map[string]Settings

// entity is a queue, topic or subscription of a Config.
type entity struct {
	path     entityPath
	address  jms.Address
	settings Settings
	// topic is a subscription's topic's settings.
	topic Settings
	rules map[string]Rule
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
func (n Namespace) entities() (all []entity) {
	for _, name := range slices.Sorted(maps.Keys(n.Queues)) {
		all = append(all, entity{path: entityPath{"queues", name}, address: jms.Address{Kind: jms.Queue, Name: name}, settings: n.Queues[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(n.Topics)) {
		topic, address := n.Topics[name], jms.Address{Kind: jms.Topic, Name: name}
		all = append(all, entity{path: entityPath{"topics", name}, address: address, settings: topic.Settings})
		for _, subscription := range slices.Sorted(maps.Keys(topic.Subscriptions)) {
			address.Subscription = subscription
			all = append(all, entity{
				path: entityPath{"topics", name, "subscriptions", subscription}, address: address,
				settings: topic.Subscriptions[subscription].Settings, topic: topic.Settings, rules: topic.Subscriptions[subscription].Rules,
			})
		}
	}
	return all
}

// check returns the first mistake, without saying in which entity.
func (e *entity) check(c *Config) *ConfigError {
	own := e.settings.internal()
	ttl, topicTTL := e.settings.DefaultTTL, e.topic.DefaultTTL
	switch err := checkPlain(e.address); {
	case e.path[len(e.path)-1] == "":
		return mistake("", "a name is missing")
	case err != nil:
		return mistake("", "%v", err)
	case topicTTL > 0 && (ttl == Off || ttl > topicTTL):
		return mistake("default-ttl", "must be at most the topic's %v", topicTTL)
	case own.MaxMessageSize > c.MaxMessageSize:
		return mistake("max-message-size", "must be at most the broker's %s: raise --max-message-size too", size(c.MaxMessageSize))
	case e.address.Kind == jms.Queue && own.ForwardDeadLettersTo == e.address.Name:
		return mistake("forward-dead-letters-to", "must name another queue or topic")
	case e.address.Kind == jms.Queue && own.ForwardTo == e.address.Name:
		return mistake("forward-to", "must name another queue or topic")
	}
	if err := e.settings.check(e.place(), e.topic.internal().Or(c.internal())); err != nil {
		return err
	}
	return checkRules(e.rules)
}

// checkPlain passes a name if a client that writes it reaches this very entity.
func checkPlain(address jms.Address) error {
	switch parsed, err := jms.ParseAddress(address.String(), address.Kind); {
	case err != nil:
		return err
	case parsed != address:
		return errors.New("this is an address, not a plain name; leave out any prefix, and list a subscription under its topic")
	case parsed.Temporary():
		return errors.New("this is the name of a temporary destination, which only a client can make")
	}
	return nil
}

func (e *entity) place() places {
	switch {
	case e.address.Subscription != "":
		return onSubscription
	case e.address.Kind == jms.Topic:
		return onTopic
	default:
		return onQueue
	}
}

func (e *entity) declaration() jms.Declaration {
	d := jms.Declaration{Address: e.address, Settings: e.settings.internal()}
	if e.rules != nil {
		d.Rules = make([]jms.Rule, 0, len(e.rules))
	}
	for _, name := range slices.Sorted(maps.Keys(e.rules)) {
		d.Rules = append(d.Rules, e.rules[name].internal(name))
	}
	return d
}
