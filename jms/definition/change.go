package definition

import (
	"reflect"

	"jetbus/jms"
)

// The actions of a [Change].
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
	// Keep is no change: a rule stays, and goes on letting messages in, although it is not listed.
	Keep = "keep"
)

// Change is one difference between a namespace and a [Document].
type Change struct {
	Action string `json:"action"`
	// Kind is "queue", "topic", "subscription", "rule" or "pattern".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Topic is a subscription's or a rule's, and Subscription a rule's.
	Topic        string `json:"topic,omitempty"`
	Subscription string `json:"subscription,omitempty"`
	// Before and After have the keys that differ, each where it is set.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`
	// Messages counts those that a deletion drops, dead letters included.
	Messages int `json:"messages,omitempty"`
}

func changeAt(a jms.Address) Change {
	c := Change{Kind: placeNames[PlaceOf(a)], Name: a.Name}
	if a.Subscription != "" {
		c.Name, c.Topic = a.Subscription, a.Name
	}
	return c
}

// between completes a change from the keys that something has and will have, where nil
// means that it does not exist. It takes them over, and reports whether they differ.
func (c *Change) between(before, after map[string]any) bool {
	for key, value := range before {
		if reflect.DeepEqual(value, after[key]) {
			delete(before, key)
			delete(after, key)
		}
	}
	switch c.Before, c.After, c.Action = before, after, Update; {
	case before == nil:
		c.Action = Create
	case after == nil:
		c.Action = Delete
	}
	return c.Action != Update || len(before)+len(after) > 0
}
