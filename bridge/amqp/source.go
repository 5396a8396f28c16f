package amqp

import (
	"slices"
	"strings"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// The filters that Apache registered for JMS, by both forms of their descriptors.
const (
	selectorCode, selectorName = 0x0000468C00000004, "apache.org:selector-filter:string"
	noLocalCode, noLocalName   = 0x0000468C00000003, "apache.org:no-local-filter:list"
)

// unsettledState is the durability with which JMS asks for a durable subscription.
const unsettledState = 2

// readSource translates what a receiver asks for, and returns the source to answer with.
func readSource(a *wire.Attach) (address jms.Address, options jms.ConsumerOptions, own *wire.Source, err error) {
	s := a.Source
	if s == nil {
		// This is how a client gets back to a durable subscription; JMS does so to delete it.
		name, suffix, _ := strings.Cut(a.Name, "|")
		global := slices.Contains(a.DesiredCapabilities, capabilityGlobal) || suffix == capabilityGlobal
		options.Subscription = jms.Subscription{Name: name, Durable: true, Global: global}
		terminus := wire.Terminus{Durable: unsettledState, ExpiryPolicy: wire.ExpiryNever, Capabilities: []string{capabilityTopic}}
		return address, options, &wire.Source{Terminus: terminus}, nil
	}
	if address, err = nodeAddress(&s.Terminus); err != nil {
		return address, options, nil, err
	}
	own = &wire.Source{Terminus: ownTerminus(&s.Terminus), DefaultOutcome: s.DefaultOutcome}
	options.Temporary, options.Subscription = s.Dynamic, subscriptionOf(a.Name, s)
	if s.DistributionMode == wire.DistributionCopy {
		// A subscriber says copy too, and may name its subscription in the address.
		own.DistributionMode, options.Browse = s.DistributionMode, !s.Has(capabilityTopic)
	}
	own.Filter, err = s.Filter, readFilters(s.Filter, &options)
	return address, options, own, err
}

// subscriptionOf follows the JMS mapping, in which a shared subscription's links
// are told apart by what follows a | in their names.
func subscriptionOf(linkName string, s *wire.Source) jms.Subscription {
	subscription := jms.Subscription{
		Name:    linkName,
		Durable: !s.Dynamic && (s.Durable != 0 || s.ExpiryPolicy == wire.ExpiryNever),
		Shared:  s.Has(capabilityShared),
		Global:  s.Has(capabilityGlobal),
	}
	if subscription.Shared {
		subscription.Name, _, _ = strings.Cut(linkName, "|")
	}
	return subscription
}

// readFilters refuses a filter that it does not know. Qpid JMS never checks
// which ones the answer repeats, so leaving one out would deliver everything.
func readFilters(filters wire.Map, options *jms.ConsumerOptions) error {
	selectors := 0
	for _, filter := range filters.Entries() {
		r := codec.NewReader(filter.Value.(codec.Raw))
		if r.Null() {
			continue
		}
		switch code, name := r.Descriptor(); {
		case code == noLocalCode || string(name) == noLocalName:
			options.Subscription.NoLocal = true
		case code == selectorCode || string(name) == selectorName:
			if options.Selector, selectors = r.Text(), selectors+1; r.Err() != nil || selectors > 1 {
				return wire.Errorf(wire.InvalidField, "a source may have one selector filter, whose value is a string")
			}
		default:
			key, _ := codec.TextOf(filter.Key)
			return wire.Errorf(wire.NotImplemented, "the filter %.100q is not supported: only %s and %s are", key, selectorName, noLocalName)
		}
	}
	return nil
}
