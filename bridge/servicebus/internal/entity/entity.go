// Package entity maps the properties of Service Bus's queues, topics and
// subscriptions onto [jms.Settings], for the admin API and the emulator's file alike.
package entity

import (
	"encoding/json"

	"jetbus/jms"
)

// Kind is a set of the kinds of entity.
type Kind uint8

// The kinds of entity.
const (
	Queue Kind = 1 << iota
	Topic
	Subscription
)

// KindOf returns the kind of what is at an address.
func KindOf(a jms.Address) Kind {
	switch {
	case a.Subscription != "":
		return Subscription
	case a.Kind == jms.Topic:
		return Topic
	}
	return Queue
}

// CorrelationFields names the places in Filter.Fields.
var CorrelationFields = [jms.CorrelationFields]string{
	jms.CorrelationIDField:    "CorrelationId",
	jms.MessageIDField:        "MessageId",
	jms.ToField:               "To",
	jms.ReplyToField:          "ReplyTo",
	jms.LabelField:            "Label",
	jms.SessionIDField:        "SessionId",
	jms.ReplyToSessionIDField: "ReplyToSessionId",
	jms.ContentTypeField:      "ContentType",
}

// Entity is settings with their notes unpacked.
type Entity struct {
	settings jms.Settings
	notes    notes
}

// notes is what is only echoed. It is stored as JSON, so its names are part of
// the journal format. The zero value is Azure's default.
type notes struct {
	UserMetadata         string              `json:",omitempty"`
	ForwardTo            string              `json:",omitempty"`
	ForwardDeadLettersTo string              `json:",omitempty"`
	Partitioned          bool                `json:",omitempty"`
	Unbatched            bool                `json:",omitempty"`
	Unordered            bool                `json:",omitempty"`
	AuthorizationRules   []AuthorizationRule `json:",omitempty"`
}

// AuthorizationRule is a shared access key of a queue or topic. It is kept, not enforced.
type AuthorizationRule struct {
	KeyName, PrimaryKey, SecondaryKey string
	Rights                            []string
	Created, Modified                 jms.Time
}

// New returns an entity with Azure's defaults. They are set explicitly, so that
// the namespace's own do not surprise an application that was written for Azure.
func New(kind Kind) *Entity {
	e := new(Entity)
	for p := range Properties(kind) {
		if err := p.set(e, p.initial); err != nil {
			panic(err)
		}
	}
	return e
}

// From unpacks settings.
func From(s jms.Settings) *Entity {
	e := &Entity{settings: s}
	_ = json.Unmarshal([]byte(s.Notes), &e.notes) // an entity that was made in another way has none
	return e
}

// Settings packs the entity.
func (e *Entity) Settings() (jms.Settings, error) {
	packed, err := json.Marshal(e.notes)
	if err != nil {
		return jms.Settings{}, err
	}
	if len(packed) > jms.MaxNotes {
		return jms.Settings{}, jms.Errorf(jms.Invalid,
			"UserMetadata and AuthorizationRules take %d bytes, and the limit is %d", len(packed), jms.MaxNotes)
	}
	s := e.settings
	if s.Notes = string(packed); s.Notes == "{}" {
		s.Notes = ""
	}
	return s, nil
}

// AuthorizationRules returns the entity's keys.
func (e *Entity) AuthorizationRules() []AuthorizationRule { return e.notes.AuthorizationRules }

// SetAuthorizationRules replaces the entity's keys.
func (e *Entity) SetAuthorizationRules(rules []AuthorizationRule) { e.notes.AuthorizationRules = rules }

// Get returns a property as Service Bus writes it. The text is empty if there is no value.
func (e *Entity) Get(p *Property) string { return p.get(e) }

// Set reads a property's text. An error names the property.
func (e *Entity) Set(p *Property, text string) error {
	if err := p.set(e, text); err != nil {
		return jms.Errorf(jms.Invalid, "%s: %v", p.Name, err)
	}
	return nil
}

// Update sets a property that an update gives, or with "" leaves out. shown is
// the entity as clients see it, with all that it inherits. They send all of that
// back, so a value that is as shown is not set: the entity goes on inheriting it.
func (e *Entity) Update(p *Property, text string, shown *Entity) error {
	if text == "" {
		if p.update != replaced {
			return nil
		}
		text = p.initial
	}
	wanted := *shown
	if err := wanted.Set(p, text); err != nil {
		return err
	}
	switch was, want := p.meaning(shown), p.meaning(&wanted); {
	case was == want:
		return nil
	case p.update == fixed:
		return jms.Errorf(jms.Invalid, "%s: cannot be changed from %s once the entity exists; delete it and create it again", p.Name, was)
	}
	return e.Set(p, text)
}
