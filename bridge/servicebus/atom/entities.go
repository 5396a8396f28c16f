package atom

import (
	"cmp"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func (x *exchange) getEntity() (*element, error) {
	return x.answerEntity(broker.Describe{Address: x.address})
}

func (x *exchange) listEntities() (*element, error) {
	title := "Subscriptions"
	if x.address.Name == "" {
		title = map[jms.Kind]string{jms.Queue: "Queues", jms.Topic: "Topics"}[x.address.Kind]
	}
	return x.feed(title, func(page jms.Page) broker.Request { return broker.List{Address: x.address, Page: page} })
}

// deleteEntity does not guess between a queue and a topic, since the SDKs send the same request for both.
func (x *exchange) deleteEntity() (*element, error) {
	if x.address.Kind == jms.AnyKind && x.exists(jms.Queue) && x.exists(jms.Topic) {
		return nil, jms.Errorf(jms.Invalid, "both a queue and a topic are named %.100q: "+
			"put $Resources/Queues/ or $Resources/Topics/ before the name", x.address.Name)
	}
	_, err := x.call(broker.Delete{Address: x.address})
	return nil, err
}

func (x *exchange) exists(kind jms.Kind) bool {
	_, err := x.call(broker.Describe{Address: jms.Address{Kind: kind, Name: x.address.Name}})
	return err == nil
}

func (x *exchange) putEntity() (*element, error) {
	content, err := readEntry(x.request.Body)
	if err != nil {
		return nil, err
	}
	if x.address.Kind == jms.AnyKind {
		if x.address.Kind = jms.Queue; content.child(layouts[entity.Topic].root) != nil {
			x.address.Kind = jms.Topic
		}
	}
	description, err := descriptionIn(content, layouts[entity.KindOf(x.address)].root)
	if err != nil {
		return nil, err
	}
	if x.updates() {
		return x.update(description)
	}
	return x.create(description)
}

func descriptionIn(content *element, name string) (*element, error) {
	description := content.child(name)
	if description == nil {
		return nil, jms.Errorf(jms.Invalid, "this path takes a %s, not a %.100s", name, content.Children[0].XMLName.Local)
	}
	return description, nil
}

func (x *exchange) create(description *element) (*element, error) {
	kind := entity.KindOf(x.address)
	e := entity.New(kind)
	settings, err := x.readDescription(description, kind, e, func(p *entity.Property, text string) error {
		if text == "" {
			return nil
		}
		return e.Set(p, text)
	})
	if err != nil {
		return nil, err
	}
	declaration := jms.Declaration{Address: x.address, Settings: settings}
	if given := description.child("DefaultRuleDescription"); given != nil && kind == entity.Subscription {
		rule, err := readRule(given)
		if err != nil {
			return nil, err
		}
		declaration.Rules = []jms.Rule{rule}
	}
	return x.answerEntity(broker.Create{Declaration: declaration})
}

func (x *exchange) update(description *element) (*element, error) {
	before, err := x.call(broker.Describe{Address: x.address})
	if err != nil {
		return nil, err
	}
	return x.answerEntity(broker.Update{Address: x.address, Change: func(own jms.Settings) (jms.Settings, error) {
		e, shown := entity.From(own), x.shown(own.Or(before.Entities[0].Effective))
		return x.readDescription(description, entity.KindOf(x.address), e, func(p *entity.Property, text string) error {
			return e.Update(p, text, shown)
		})
	}})
}

// shown returns an entity as clients see it.
func (x *exchange) shown(effective jms.Settings) *entity.Entity {
	limit := int64(x.core.MaxMessageSize())
	effective.MaxMessageSize = min(cmp.Or(max(effective.MaxMessageSize, 0), limit), limit)
	return entity.From(effective)
}

func (x *exchange) answerEntity(r broker.Request) (*element, error) {
	answer, err := x.call(r)
	if err != nil {
		return nil, err
	}
	return x.entityEntry(&answer.Entities[0]), nil
}

func (x *exchange) entityEntry(d *jms.Description) *element {
	title := cmp.Or(d.Address.Subscription, d.Address.Name)
	return x.entry(d.Address.String(), title, d.Created, d.Updated, writeDescription(d, x.shown(d.Effective)))
}
