package definition

import (
	"maps"
	"slices"

	"jetbus/jms"
)

// Read makes a document of a tree. It checks each key and value by itself, and leaves the rest to [Document.Check].
func Read(tree any) (Document, error) {
	var d Document
	err := Each(tree, "queues:", func(key string, list any) error {
		switch key {
		case QueuesKey:
			return eachEntity(list, "", d.readQueue)
		case TopicsKey:
			return eachEntity(list, SubscriptionsKey, d.readTopic)
		case PatternsKey:
			d.Patterns = map[string]jms.Settings{}
			return eachEntity(list, "", d.readPattern)
		}
		return Unknown(key, "a key of the definitions", DocumentKeys)
	})
	return d, err
}

// ErrNotIndented is the problem with a key that stands in a list of names.
var ErrNotIndented = Errorf("", "this is a key that stands where a name belongs; indent it below one")

// eachEntity takes the key of the list that these entities can have, if any.
func eachEntity(list any, inner string, read func(name string, keys any) error) error {
	return Each(list, "NAME:", func(name string, keys any) error {
		switch _, isPlain := plain(keys); {
		case name == "":
			return ErrNoName
		case isPlain && IsEntityKey(name):
			return ErrNotIndented
		}
		err := read(name, keys)
		if name == inner && (err != nil || keys == nil) { // otherwise it is an entity of that name
			return ErrNotIndented
		}
		return err
	})
}

// owners has the keys of an entity that are no settings.
var owners = map[string]Places{SubscriptionsKey: OnTopic, StreamKey: OnTopic, RulesKey: OnSubscription}

// IsEntityKey reports whether a key belongs below the name of an entity.
func IsEntityKey(key string) bool { return KeyNamed(key) != nil || owners[key] != 0 }

// keysOf lists all the keys that can stand in a place.
func keysOf(here Places) []string {
	owned := slices.DeleteFunc(slices.Sorted(maps.Keys(owners)), func(key string) bool { return owners[key] != here })
	return append(KeyNames(here), owned...)
}

// readSettings passes over the other keys that belong here.
func readSettings(keys any, here Places) (s jms.Settings, err error) {
	err = Each(keys, "max-deliveries: 3", func(key string, value any) error {
		switch owner := owners[key]; {
		case owner == here:
			return nil
		case key == StreamKey:
			return Errorf("", "is only for a topic; a route carries a queue or subscription into a stream")
		case owner != 0:
			return Errorf("", "are only for a %s", placeNames[owner])
		case value == nil && KeyNamed(key) != nil:
			return Errorf("", "needs a value")
		}
		return merge(&s, key, value, keysOf(here))
	})
	return s, err
}

// lookUp takes keys that [readSettings] has passed.
func lookUp(keys any, key string) (value any, listed bool) {
	mapping, _ := keys.(map[string]any)
	value, listed = mapping[key]
	return value, listed
}

func (d *Document) readPattern(name string, keys any) (err error) {
	d.Patterns[name], err = readSettings(keys, OnPattern)
	return err
}

func (d *Document) readQueue(name string, keys any) error {
	s, err := readSettings(keys, OnQueue)
	d.Entities = append(d.Entities, jms.Declaration{Address: jms.Address{Kind: jms.Queue, Name: name}, Settings: s})
	return err
}

func (d *Document) readTopic(name string, keys any) (err error) {
	topic := jms.Declaration{Address: jms.Address{Kind: jms.Topic, Name: name}}
	if topic.Settings, err = readSettings(keys, OnTopic); err != nil {
		return err
	}
	if value, listed := lookUp(keys, StreamKey); listed {
		text, _ := plain(value)
		if on, err := ParseSwitch(text); err != nil {
			return Within(err, StreamKey)
		} else if on {
			d.Streams = append(d.Streams, name)
		}
	}
	d.Entities = append(d.Entities, topic)
	list, _ := lookUp(keys, SubscriptionsKey)
	return Within(eachEntity(list, RulesKey, func(name string, keys any) error { return d.readSubscription(&topic, name, keys) }), SubscriptionsKey)
}

func (d *Document) readSubscription(topic *jms.Declaration, name string, keys any) (err error) {
	e := jms.Declaration{Address: topic.Address}
	e.Address.Subscription = name
	if e.Settings, err = readSettings(keys, OnSubscription); err != nil {
		return err
	}
	if _, listed := lookUp(keys, "exclusive-consumer"); listed && topic.Settings.ExclusiveConsumer && !e.Settings.ExclusiveConsumer {
		return ErrExclusiveOff
	}
	if list, listed := lookUp(keys, RulesKey); listed {
		e.Rules, err = readRules(list)
	}
	d.Entities = append(d.Entities, e)
	return err
}

func readRules(list any) ([]jms.Rule, error) {
	// Rules that were commented out would otherwise cut the subscription off in silence.
	if list == nil {
		return nil, Errorf(RulesKey, `lists none: write "$Default:" below it to take every message, or "rules: {}" to take none`)
	}
	named := map[string]Rule{}
	err := Each(list, "NAME:", func(name string, keys any) error {
		var r Rule
		err := r.read(keys)
		// A key that is not indented would otherwise name a rule that matches everything.
		if slices.Contains(ruleKeys, name) && (err != nil || keys == nil) {
			return ErrNotIndented
		}
		named[name] = r
		return err
	})
	if err != nil {
		return nil, Within(err, RulesKey)
	}
	return Rules(named)
}
