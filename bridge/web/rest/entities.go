package rest

import (
	"encoding/json"
	"maps"
	"slices"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
)

// addressOf refuses a name that a client's address would read as something else.
func addressOf(kind jms.Kind, name, subscription string) (jms.Address, error) {
	a := jms.Address{Kind: kind, Name: name, Subscription: subscription}
	return a, definition.Within(definition.CheckName(a), definition.PathOf(a)...)
}

func kindOf(a jms.Address) string { return definition.PlaceOf(a).Names()[0] }

func entityOf(d *jms.Description) api.Entity {
	e := api.Entity{
		Kind: kindOf(d.Address), Name: d.Address.Name,
		Settings: definition.Values(d.Settings), Effective: definition.Values(d.Effective),
		Created: instant(d.Created), Updated: instant(d.Updated), Accessed: instant(d.Accessed), Oldest: instant(d.Oldest),
		Depth: api.Depth(d.Depth()), Consumers: d.Consumers, Subscriptions: d.Subscriptions, Counters: api.Counters(d.Counters), Notices: d.Notices,
	}
	if d.Address.Subscription != "" {
		e.Name, e.Topic = d.Address.Subscription, d.Address.Name
	}
	return e
}

// convert never returns nil, which JSON would write as null.
func convert[From, To any](items []From, one func(*From) To) []To {
	converted := make([]To, len(items))
	for i := range items {
		converted[i] = one(&items[i])
	}
	return converted
}

func pageOf[From, To any](items []From, more bool, one func(*From) To) api.Page[To] {
	return api.Page[To]{Items: convert(items, one), More: more}
}

// listEntities lists those of a kind, those of the topic in the path, or the subscriptions of all topics.
func listEntities(kind jms.Kind, allSubscriptions bool) func(*exchange) (any, error) {
	return func(x *exchange) (any, error) {
		page, err := x.query.page()
		if err != nil {
			return nil, err
		}
		answer, err := x.call(broker.List{
			Address: jms.Address{Kind: kind, Name: x.address.Name}, Subscriptions: allSubscriptions, Search: x.query.Get("search"), Page: page,
		})
		if err != nil {
			return nil, err
		}
		return pageOf(answer.Entities, answer.More, entityOf), nil
	}
}

type newEntity struct {
	Name     string       `json:"name"`
	Settings api.Settings `json:"settings"`
}

func createEntity(kind jms.Kind) func(*exchange) (any, error) {
	return func(x *exchange) (any, error) {
		var body newEntity
		if err := x.decode(&body, maxBody); err != nil {
			return nil, err
		}
		return x.create(jms.Declaration{Address: jms.Address{Kind: kind, Name: body.Name}}, body)
	}
}

func createSubscription(x *exchange) (any, error) {
	var body struct {
		newEntity
		Rules map[string]json.RawMessage `json:"rules"`
	}
	if err := x.decode(&body, maxLargeBody); err != nil {
		return nil, err
	}
	d := jms.Declaration{Address: x.address}
	d.Address.Subscription = body.Name
	var err error
	if d.Rules, err = readRules(body.Rules); err != nil {
		return nil, err
	}
	return x.create(d, body.newEntity)
}

// readRules decodes each by itself, so that a mistake names its rule.
func readRules(objects map[string]json.RawMessage) ([]jms.Rule, error) {
	if objects == nil {
		return nil, nil
	}
	rules := make(map[string]definition.Rule, len(objects))
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		var r definition.Rule
		if err := r.UnmarshalJSON(objects[name]); err != nil {
			return nil, definition.Within(err, definition.RulesKey, name)
		}
		rules[name] = r
	}
	return definition.Rules(rules)
}

func (x *exchange) create(d jms.Declaration, body newEntity) (_ any, err error) {
	if body.Name == "" {
		return nil, definition.Errorf("name", "is missing")
	}
	if _, err = addressOf(d.Address.Kind, d.Address.Name, d.Address.Subscription); err != nil {
		return nil, err
	}
	if d.Settings, err = definition.Merge(jms.Settings{}, body.Settings); err != nil {
		return nil, err
	}
	answer, err := x.call(broker.Create{Declaration: d})
	if x.audit(err, "created an entity", "name", body.Name, "settings", body.Settings) != nil {
		return nil, err
	}
	return created{entityOf(&answer.Entities[0])}, nil
}

func getEntity(x *exchange) (any, error) {
	answer, err := x.call(broker.Describe{Address: x.address})
	if err != nil {
		return nil, err
	}
	return entityOf(&answer.Entities[0]), nil
}

func updateEntity(x *exchange) (any, error) {
	var body struct {
		Settings api.Settings `json:"settings"`
	}
	if err := x.decode(&body, maxBody); err != nil {
		return nil, err
	}
	merge := func(old jms.Settings) (jms.Settings, error) { return definition.Merge(old, body.Settings) }
	// Once here, so that the broker's goroutine never sorts a megabyte of unknown keys.
	if _, err := merge(jms.Settings{}); err != nil {
		return nil, err
	}
	answer, err := x.call(broker.Update{Address: x.address, Change: merge})
	if x.audit(err, "updated an entity", "settings", body.Settings) != nil {
		return nil, err
	}
	return entityOf(&answer.Entities[0]), nil
}

func deleteEntity(x *exchange) (any, error) {
	_, err := x.call(broker.Delete{Address: x.address})
	return nil, x.audit(err, "deleted an entity")
}
