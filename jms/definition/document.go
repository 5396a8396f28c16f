package definition

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"jetbus/jms"
)

// The keys of a document that are no settings.
const (
	QueuesKey        = "queues"
	TopicsKey        = "topics"
	PatternsKey      = "patterns"
	SubscriptionsKey = "subscriptions"
	RulesKey         = "rules"
	StreamKey        = "stream"
)

// DocumentKeys are those of a document's top level.
var DocumentKeys = []string{QueuesKey, TopicsKey, PatternsKey}

// ListKeys are those below which names stand, in a document and in the rest of a configuration file.
var ListKeys = []string{QueuesKey, TopicsKey, SubscriptionsKey, RulesKey, PatternsKey, "routes", "namespaces"}

// KeyOrder is all the keys of a document, as they are best read.
var KeyOrder = slices.Concat(DocumentKeys, KeyNames(everywhere), []string{SubscriptionsKey, RulesKey}, ruleKeys, CorrelationKeys[:], []string{propertiesKey})

// Document is what a namespace is made of. Its JSON has the keys of the configuration file.
type Document struct {
	// Entities has each topic before its subscriptions.
	Entities []jms.Declaration
	// Patterns are the settings for what is created on first use, by a name with wildcards.
	Patterns map[string]jms.Settings
	// Streams are the topics with "stream: true", which only a server's configuration can act on.
	Streams []string
}

// PathOf returns the keys that lead to an entity.
func PathOf(a jms.Address) []string {
	switch PlaceOf(a) {
	case OnSubscription:
		return []string{TopicsKey, a.Name, SubscriptionsKey, a.Subscription}
	case OnTopic:
		return []string{TopicsKey, a.Name}
	default:
		return []string{QueuesKey, a.Name}
	}
}

// Compare orders addresses as a document does.
func Compare(a, b jms.Address) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Subscription, b.Subscription))
}

// Check returns the first mistake that shows without a look at the namespace.
// broker has the broker's settings, and its limit as MaxMessageSize.
func (d *Document) Check(broker jms.Settings) error {
	var topic jms.Settings
	for i := range d.Entities {
		e, inherited := &d.Entities[i], broker
		if PlaceOf(e.Address) == OnSubscription {
			inherited = topic.Or(broker)
		} else {
			topic = e.Settings
		}
		if err := cmp.Or(CheckName(e.Address), CheckEntity(e.Address, e.Settings, inherited)); err != nil {
			return Within(err, PathOf(e.Address)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Patterns)) {
		if err := CheckPattern(name, d.Patterns[name], broker); err != nil {
			return Within(err, PatternsKey, name)
		}
	}
	return nil
}

// Tree returns the document's keys and values, but for Streams.
func (d Document) Tree() map[string]any {
	tree := map[string]any{}
	at := func(path ...string) map[string]any {
		node := tree
		for _, key := range path {
			next, ok := node[key].(map[string]any)
			if !ok {
				next = map[string]any{}
				node[key] = next
			}
			node = next
		}
		return node
	}
	at(QueuesKey) // so that even an empty document is told from an empty file
	at(TopicsKey)
	for i := range d.Entities {
		e := &d.Entities[i]
		keys := at(PathOf(e.Address)...)
		maps.Copy(keys, Values(e.Settings))
		if e.Rules != nil {
			rules := make(map[string]any, len(e.Rules))
			for name, r := range RulesOf(e.Rules) {
				rules[name] = r.Tree()
			}
			keys[RulesKey] = rules
		}
	}
	for name := range d.Patterns {
		maps.Copy(at(PatternsKey, name), Values(d.Patterns[name]))
	}
	return tree
}

// MarshalJSON writes [Document.Tree].
func (d Document) MarshalJSON() ([]byte, error) { return json.Marshal(d.Tree()) }

// UnmarshalJSON is [Read].
func (d *Document) UnmarshalJSON(data []byte) error {
	return readJSON(data, func(tree any) (err error) {
		*d, err = Read(tree)
		return err
	})
}
