package definition

import (
	"cmp"
	"strings"

	"jetbus/jms"
)

// Check returns the first mistake in settings that stand in a place, and take what they leave unset from inherited.
func Check(s jms.Settings, here Places, inherited jms.Settings) error {
	for i := range Keys {
		if k := &Keys[i]; k.get(&s) != nil {
			if err := cmp.Or(k.checkPlace(here), k.check(&s)); err != nil {
				return Within(err, k.Name)
			}
		}
	}
	all := s.Or(inherited)
	switch capped := all.MaxRedeliveryDelay > 0 && all.MaxRedeliveryDelay < all.RedeliveryDelay; {
	case len(s.Notes) > jms.MaxNotes:
		return Errorf("", "its metadata takes %d bytes, over the limit of %d", len(s.Notes), jms.MaxNotes)
	case capped && s.MaxRedeliveryDelay != 0:
		return Errorf("max-redelivery-delay", "must be at least the redelivery-delay of %s", FormatDuration(all.RedeliveryDelay))
	case capped && s.RedeliveryDelay != 0:
		return Errorf("redelivery-delay", "must be at most the max-redelivery-delay of %s that it inherits", FormatDuration(all.MaxRedeliveryDelay))
	case inherited.MaxMessageSize > 0 && s.MaxMessageSize > inherited.MaxMessageSize:
		return Errorf("max-message-size", "must be at most the broker's %s: raise --max-message-size too", FormatSize(inherited.MaxMessageSize))
	case s.DetectDuplicates && all.DuplicateWindow == jms.Off:
		return Errorf("detect-duplicates", "needs a duplicate-window, which is off")
	case s.DetectDuplicates && s.Express:
		return Errorf("detect-duplicates", "cannot stand beside express, which stores nothing before it confirms")
	case s.RequiresSession && s.ForwardTo != "":
		return Errorf("requires-session", "cannot stand beside forward-to: set it where the messages end up")
	}
	return nil
}

// CheckEntity is [Check] for the entity at an address.
func CheckEntity(a jms.Address, s, inherited jms.Settings) error {
	switch {
	case a.Kind == jms.Queue && s.ForwardDeadLettersTo == a.Name:
		return Errorf("forward-dead-letters-to", "leads back to the queue itself: name another queue or topic")
	case a.Kind == jms.Queue && s.ForwardTo == a.Name:
		return Errorf("forward-to", "leads back to the queue itself: name another queue or topic")
	}
	return Check(s, PlaceOf(a), inherited)
}

// ErrExclusiveOff refuses a subscription that turns off what it cannot.
var ErrExclusiveOff = Errorf("exclusive-consumer", "cannot be off while the topic has it on: set it on the other subscriptions instead")

// CheckName passes a name if a client that writes it reaches this very entity.
func CheckName(a jms.Address) error {
	switch parsed, err := jms.ParseAddress(a.String(), a.Kind); {
	case a.Name == "":
		return ErrNoName
	case err != nil:
		return err
	case parsed != a:
		return Errorf("", "this is an address, not a plain name; leave out any prefix, and list a subscription under its topic")
	case parsed.Temporary():
		return Errorf("", "this is the name of a temporary destination, which only a client can make")
	}
	return nil
}

// ErrNoName refuses an empty name.
var ErrNoName = Errorf("", "a name is missing")

// CheckPattern returns the first mistake in a pattern's name or its settings.
func CheckPattern(name string, s, inherited jms.Settings) error {
	for word := range strings.SplitSeq(name, ".") {
		// It would be a valid name, and match nothing that was meant.
		if len(word) > 1 && strings.ContainsAny(word, jms.OneWord+jms.AnyWords+jms.AnyWordsClassic) {
			return Errorf("", `a wildcard stands for whole words, between dots: write "orders.*" or "orders.>"`)
		}
	}
	return cmp.Or(CheckName(jms.Address{Kind: jms.Topic, Name: name}), Check(s, OnPattern, inherited))
}
