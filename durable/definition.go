package durable

import (
	"fmt"
	"math"
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// A definition's numbers and texts are counted, and zeros at the end are left
// out. So most definitions are short, and more fields can follow in the same
// format version.
const (
	definitionNumbers = 15
	definitionTexts   = 6
)

// The bits of a definition's flags.
const (
	isExclusive = 1 << iota
	isShared
	isNoLocal
	isDeleted
	isAdopted
	isRuled
	isExpress
	detectsDuplicates
	requiresSession
	skipsFilterErrors
	forwardsToTopic
	deadLettersToTopic
	knownFlags = 1<<iota - 1
)

func appendDefinition(b []byte, d *op.Definition) []byte {
	s, subscriber := &d.Settings, &d.Subscriber
	flags := flag(s.ExclusiveConsumer, isExclusive) | flag(subscriber.Shared, isShared) |
		flag(subscriber.NoLocal, isNoLocal) | flag(d.Deleted, isDeleted) | flag(d.Adopted, isAdopted) |
		flag(d.Ruled, isRuled) | flag(s.Express, isExpress) | flag(s.DetectDuplicates, detectsDuplicates) |
		flag(s.RequiresSession, requiresSession) | flag(s.SkipFilterErrors, skipsFilterErrors) |
		flag(d.Targets.ToTopic, forwardsToTopic) | flag(d.Targets.DeadLettersToTopic, deadLettersToTopic)
	numbers := trimZeros([]uint64{
		flags, uint64(s.LockDuration), uint64(s.MaxDeliveries), uint64(s.TimeToLive), uint64(s.Expired),
		uint64(s.RedeliveryDelay), math.Float64bits(s.RedeliveryMultiplier), uint64(s.MaxRedeliveryDelay),
		uint64(s.MaxSize), uint64(s.DuplicateWindow), uint64(d.Created), uint64(d.Updated),
		uint64(s.MaxMessageSize), uint64(s.AutoDeleteOnIdle), uint64(s.Status),
	})
	texts := trimZeros([]string{subscriber.Name, subscriber.ClientID, subscriber.Selector, s.ForwardDeadLettersTo, s.ForwardTo, s.Notes})

	b = appendNumbers(b, uint64(d.Address.Kind))
	b = appendBytes(appendBytes(b, d.Address.Name), d.Address.Subscription)
	b = appendNumbers(appendNumbers(b, uint64(len(numbers))), numbers...)
	b = appendNumbers(b, uint64(len(texts)))
	for _, text := range texts {
		b = appendBytes(b, text)
	}
	return b
}

func trimZeros[T comparable](fields []T) []T {
	var zero T
	for len(fields) > 0 && fields[len(fields)-1] == zero {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func (d *decoder) definition() *op.Definition {
	address := jms.Address{Kind: jms.Kind(d.number()), Name: string(d.bytes()), Subscription: string(d.bytes())}
	var (
		n    [definitionNumbers]uint64
		text [definitionTexts]string
	)
	for i := range d.fields(len(n)) {
		n[i] = d.number()
	}
	for i := range d.fields(len(text)) {
		text[i] = string(d.bytes())
	}
	flags := n[0]
	if flags&^knownFlags != 0 {
		d.fail(fmt.Errorf("an entity has the unknown flags %#x", flags&^knownFlags))
	}
	return &op.Definition{
		Address: address,
		Settings: jms.Settings{
			LockDuration: time.Duration(n[1]), MaxDeliveries: uint16(n[2]), TimeToLive: time.Duration(n[3]), Expired: jms.ExpiryPolicy(n[4]),
			RedeliveryDelay: time.Duration(n[5]), RedeliveryMultiplier: math.Float64frombits(n[6]), MaxRedeliveryDelay: time.Duration(n[7]),
			MaxSize: int64(n[8]), DuplicateWindow: time.Duration(n[9]),
			MaxMessageSize: int64(n[12]), AutoDeleteOnIdle: time.Duration(n[13]), Status: jms.Status(n[14]),
			Express: flags&isExpress != 0, DetectDuplicates: flags&detectsDuplicates != 0,
			RequiresSession: flags&requiresSession != 0, SkipFilterErrors: flags&skipsFilterErrors != 0,
			ExclusiveConsumer: flags&isExclusive != 0, ForwardDeadLettersTo: text[3], ForwardTo: text[4], Notes: text[5],
		},
		Subscriber: op.Subscriber{
			Name: text[0], ClientID: text[1], Selector: text[2], Shared: flags&isShared != 0, NoLocal: flags&isNoLocal != 0,
		},
		Created: jms.Time(n[10]),
		Updated: jms.Time(n[11]),
		Targets: op.Targets{ToTopic: flags&forwardsToTopic != 0, DeadLettersToTopic: flags&deadLettersToTopic != 0},
		Ruled:   flags&isRuled != 0,
		Adopted: flags&isAdopted != 0,
		Deleted: flags&isDeleted != 0,
	}
}

// checkDefined fails unless an entity can have that number and address.
func (d *decoder) checkDefined(id op.EntityID, a jms.Address) {
	switch {
	case id == 0 || id%2 == 1:
		d.fail(fmt.Errorf("an entity has the number %d", id))
	case a.Name == "" || a.Kind > jms.Topic || a.Subscription != "" && a.Kind != jms.Topic:
		d.fail(fmt.Errorf("entity %d has no address", id))
	}
}

// fields reads how many fields follow.
func (d *decoder) fields(known int) int {
	count := d.count()
	if count > known {
		d.fail(fmt.Errorf("an entity has %d fields where %d are known", count, known))
		return 0
	}
	return count
}
