package broker

import "jetbus/jms"

// Create makes an entity, and answers with it in Entities. It is refused if a
// queue or a topic has the name, or if a subscription's topic is missing.
type Create struct{ jms.Declaration }

// Update replaces an entity's settings, and answers with it in Entities.
// RequiresSession can change only while the entity is empty and has no consumer.
type Update struct {
	Address jms.Address
	// Change is given the entity's own settings. It runs on the broker's goroutine, and must not block.
	Change func(jms.Settings) (jms.Settings, error)
}

// Declare creates or updates many entities at once, a topic before its subscriptions.
// They may forward to each other in any order. An error names the entity.
type Declare struct{ Entities []jms.Declaration }

// Delete removes an entity with its messages, and a topic with its subscriptions.
type Delete struct{ Address jms.Address }

// Describe answers with one of Entities.
type Describe struct{ Address jms.Address }

// List answers with Entities and More, in the order of their names: the queues
// or the topics if Address has only a kind, or else that topic's subscriptions.
type List struct {
	Address jms.Address
	jms.Page
}

// PutRule adds a rule to a subscription, and answers with it in Rules. Names of rules ignore case.
type PutRule struct {
	Address jms.Address
	Rule    jms.Rule
	// Replace needs a rule of that name, where otherwise there must be none.
	Replace bool
}

// DeleteRule removes a rule.
type DeleteRule struct {
	Address jms.Address
	Name    string
}

// GetRule answers with one of Rules.
type GetRule struct {
	Address jms.Address
	Name    string
}

// ListRules answers with a subscription's Rules and More, in the order of their names.
type ListRules struct {
	Address jms.Address
	jms.Page
}
