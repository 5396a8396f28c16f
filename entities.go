package jetbus

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/definition"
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

// Rule lets a topic's messages into a [Subscription].
type Rule = definition.Rule

// Correlation is a [Rule]'s filter that compares values.
type Correlation = definition.Correlation

// Patterns are settings by wildcard name, such as "orders.>". A queue or topic
// that is created on first use starts with those of the most specific that matches.
type Patterns map[string]Settings

// NamespaceOf converts what package definition has read.
func NamespaceOf(d *definition.Document) (n Namespace) {
	for i := range d.Entities {
		switch e := &d.Entities[i]; definition.PlaceOf(e.Address) {
		case definition.OnTopic:
			n.Topics = with(n.Topics, e.Address.Name, Topic{Settings: SettingsOf(e.Settings), Stream: slices.Contains(d.Streams, e.Address.Name)})
		case definition.OnSubscription:
			topic := n.Topics[e.Address.Name]
			topic.Subscriptions = with(topic.Subscriptions, e.Address.Subscription, Subscription{SettingsOf(e.Settings), definition.RulesOf(e.Rules)})
			n.Topics[e.Address.Name] = topic
		default:
			n.Queues = with(n.Queues, e.Address.Name, SettingsOf(e.Settings))
		}
	}
	for name := range d.Patterns {
		n.Patterns = with(n.Patterns, name, SettingsOf(d.Patterns[name]))
	}
	return n
}

func with[T any](named map[string]T, name string, value T) map[string]T {
	if named == nil {
		named = map[string]T{}
	}
	named[name] = value
	return named
}

// document undoes [NamespaceOf]. Its error is the first mistake that a document cannot hold.
func (n Namespace) document() (d definition.Document, err error) {
	add := func(a jms.Address, s Settings, topic jms.Settings, named map[string]Rule) {
		rules, badRule := definition.Rules(named)
		err = cmp.Or(err, definition.Within(cmp.Or(s.checkLost(topic), badRule), definition.PathOf(a)...))
		d.Entities = append(d.Entities, jms.Declaration{Address: a, Settings: s.internal(), Rules: rules})
	}
	for _, name := range slices.Sorted(maps.Keys(n.Queues)) {
		add(jms.Address{Kind: jms.Queue, Name: name}, n.Queues[name], jms.Settings{}, nil)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Topics)) {
		topic, a := n.Topics[name], jms.Address{Kind: jms.Topic, Name: name}
		if add(a, topic.Settings, jms.Settings{}, nil); topic.Stream {
			d.Streams = append(d.Streams, name)
		}
		for _, a.Subscription = range slices.Sorted(maps.Keys(topic.Subscriptions)) {
			if a.Subscription == "" {
				return d, definition.Within(definition.ErrNoName, definition.TopicsKey, name, definition.SubscriptionsKey, "")
			}
			add(a, topic.Subscriptions[a.Subscription].Settings, topic.internal(), topic.Subscriptions[a.Subscription].Rules)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Patterns)) {
		err = cmp.Or(err, definition.Within(n.Patterns[name].checkLost(jms.Settings{}), definition.PatternsKey, name))
		d.Patterns = with(d.Patterns, name, n.Patterns[name].internal())
	}
	return d, err
}

// asMistake converts a [definition.Error], or nil.
func asMistake(err error) *ConfigError {
	e, ok := errors.AsType[*definition.Error](err)
	if !ok {
		return nil
	}
	entity, keys := e.Split()
	return &ConfigError{Entity: entity, Setting: strings.Join(keys, ": "), Problem: e.Problem}
}

// entityPath is the keys that lead to an entity in the configuration file.
type entityPath = definition.Path
