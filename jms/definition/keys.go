package definition

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"jetbus/jms"
)

// Places is a set of the places where a setting can stand.
type Places uint8

// The places.
const (
	OnQueue Places = 1 << iota
	OnTopic
	OnSubscription
	OnPattern
	OnBroker

	sentTo     = OnQueue | OnTopic | OnPattern
	onEntity   = sentTo | OnSubscription
	everywhere = onEntity | OnBroker
)

var placeNames = map[Places]string{
	OnQueue: "queue", OnTopic: "topic", OnSubscription: "subscription", OnPattern: "pattern", OnBroker: "whole broker",
}

// PlaceOf returns the place of what is at an address.
func PlaceOf(a jms.Address) Places {
	switch {
	case a.Subscription != "":
		return OnSubscription
	case a.Kind == jms.Topic:
		return OnTopic
	}
	return OnQueue
}

// Names lists the kinds of entity among the places.
func (p Places) Names() (names []string) {
	for _, place := range []Places{OnQueue, OnTopic, OnSubscription} {
		if p&place != 0 {
			names = append(names, placeNames[place])
		}
	}
	return names
}

// MarshalJSON writes [Places.Names].
func (p Places) MarshalJSON() ([]byte, error) { return json.Marshal(p.Names()) }

// Key is a setting.
type Key struct {
	Name string `json:"key"`
	// Type is "duration", "size", "integer", "number", "switch", "name" or "choice".
	Type    string   `json:"type"`
	Places  Places   `json:"places"`
	Help    string   `json:"help"`
	Choices []string `json:"choices,omitempty"`
	field
}

// Keys are all the settings, in the order in which they are shown.
var Keys = []Key{
	key("lock-duration", everywhere, "How long a consumer may hold a message unsettled.",
		duration(func(s *jms.Settings) *time.Duration { return &s.LockDuration }, jms.Off)),
	key("max-deliveries", everywhere, "The failed deliveries at which a message is dead-lettered.", maxDeliveries),
	key("default-ttl", everywhere, "The longest that a message waits for a consumer.",
		duration(func(s *jms.Settings) *time.Duration { return &s.TimeToLive }, jms.Off)),
	key("dead-letter-expired", everywhere, "Dead-letters expired messages instead of discarding them.",
		either(func(s *jms.Settings) *jms.ExpiryPolicy { return &s.Expired }, jms.DeadLetterExpired, jms.DiscardExpired)),
	key("forward-dead-letters-to", everywhere, "The queue or topic that takes the dead letters.",
		target(func(s *jms.Settings) *string { return &s.ForwardDeadLettersTo }, jms.OwnDeadLetterQueue)),
	key("redelivery-delay", everywhere, "Hides a message for this long after its first failed delivery.",
		duration(func(s *jms.Settings) *time.Duration { return &s.RedeliveryDelay }, jms.Off)),
	key("redelivery-multiplier", everywhere, "Multiplies that delay after each further failure, by 1 to 100.", redeliveryMultiplier),
	key("max-redelivery-delay", everywhere, "The longest redelivery delay.",
		duration(func(s *jms.Settings) *time.Duration { return &s.MaxRedeliveryDelay }, jms.Off)),
	key("max-size", everywhere, "The bytes of messages in one queue or subscription at which producers wait.",
		size(func(s *jms.Settings) *int64 { return &s.MaxSize }, jms.Off)),
	key("duplicate-window", sentTo|OnBroker, "How long a duplicate id is remembered.",
		duration(func(s *jms.Settings) *time.Duration { return &s.DuplicateWindow }, jms.Off)),
	key("exclusive-consumer", onEntity, "Delivers only to the oldest consumer, while the others stand by.",
		flag(func(s *jms.Settings) *bool { return &s.ExclusiveConsumer })),
	key("max-message-size", sentTo, "Lowers the broker's limit for a message.",
		size(func(s *jms.Settings) *int64 { return &s.MaxMessageSize }, 0)),
	key("express", sentTo, "Confirms first and stores within a second. A crash may lose or repeat that last second.",
		flag(func(s *jms.Settings) *bool { return &s.Express })),
	key("detect-duplicates", sentTo, "Discards a message whose message id was seen within the duplicate window.",
		flag(func(s *jms.Settings) *bool { return &s.DetectDuplicates })),
	key("requires-session", OnQueue|OnSubscription|OnPattern, "Makes a session of each message group, and takes no message without one.",
		flag(func(s *jms.Settings) *bool { return &s.RequiresSession })),
	key("forward-to", OnQueue|OnSubscription, "The queue or topic to which every message moves on.",
		target(func(s *jms.Settings) *string { return &s.ForwardTo }, "")),
	key("auto-delete-on-idle", onEntity, "Deletes it, with its messages, once it has been unused for this long.",
		duration(func(s *jms.Settings) *time.Duration { return &s.AutoDeleteOnIdle }, 0)),
	key("status", onEntity, "Closes it to producers, consumers or both.", status),
	key("skip-filter-errors", OnSubscription, "Misses a message on which a rule fails, instead of dead-lettering it.",
		flag(func(s *jms.Settings) *bool { return &s.SkipFilterErrors })),
}

func key(name string, places Places, help string, f field) Key {
	return Key{Name: name, Type: f.kind, Places: places, Help: help, Choices: f.choices, field: f}
}

// KeyNamed returns nil if there is no such setting.
func KeyNamed(name string) *Key {
	if i := slices.IndexFunc(Keys, func(k Key) bool { return k.Name == name }); i >= 0 {
		return &Keys[i]
	}
	return nil
}

// KeyNames lists the settings that can stand in one of the places.
func KeyNames(places Places) (names []string) {
	for i := range Keys {
		if Keys[i].Places&places != 0 {
			names = append(names, Keys[i].Name)
		}
	}
	return names
}

// Merge returns s with the given values, where nil unsets. It checks each by
// itself, and leaves to [Check] whether they fit their place and each other.
func Merge(s jms.Settings, values map[string]any) (jms.Settings, error) {
	err := Each(values, "", func(name string, value any) error { return merge(&s, name, value, KeyNames(everywhere)) })
	return s, err
}

// merge takes the keys to suggest for one that is unknown.
func merge(s *jms.Settings, name string, value any, known []string) error {
	k := KeyNamed(name)
	text, err := Plain(value)
	switch {
	case k == nil:
		return Unknown(name, "a setting", known)
	case value == nil:
		k.unset(s)
		return nil
	case err != nil:
		return err
	}
	if err := k.set(s, text); err != nil {
		return Errorf("", "%v", err)
	}
	return k.check(s)
}

// Values returns the settings that are set, in the form that [Merge] reads. Notes are not among them.
func Values(s jms.Settings) map[string]any {
	values := map[string]any{}
	for i := range Keys {
		if value := Keys[i].get(&s); value != nil {
			values[Keys[i].Name] = value
		}
	}
	return values
}

// Only returns s without the settings that mean nothing in a place.
func Only(s jms.Settings, here Places) jms.Settings {
	for i := range Keys {
		if Keys[i].Places&here == 0 {
			Keys[i].unset(&s)
		}
	}
	return s
}

func (k *Key) checkPlace(here Places) error {
	if k.Places&here != 0 {
		return nil
	}
	article, names := "a", k.Places.Names()
	if here == OnBroker {
		article = "the"
	}
	if last := len(names) - 1; last > 0 {
		names = []string{strings.Join(names[:last], ", "), names[last]}
	}
	return Errorf("", "means nothing on %s %s: set it on a %s", article, placeNames[here], strings.Join(names, " or "))
}
