// Package emulator reads the Config.json of the Azure Service Bus emulator.
package emulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
)

// schemaDefaults are those in which the emulator differs from Azure.
var schemaDefaults = map[string]string{
	"DefaultMessageTimeToLive":            "PT1H",
	"DuplicateDetectionHistoryTimeWindow": "PT20S",
	"MaxDeliveryCount":                    "3",
}

// Parse returns the file's entities, each topic before its subscriptions. Beyond
// the emulator's properties it takes all that the admin API has, but AuthorizationRules.
//
// The file decides what it speaks of. A subscription that lists rules has just
// those after each start; one that lists none keeps the rules that clients gave it.
//
// An error gives the line, the entity and the field. Names, ForwardTo
// and SQL expressions are left for the broker to judge.
func Parse(data []byte) ([]jms.Declaration, error) {
	root, err := readJSON(data)
	if err != nil {
		return nil, err
	}
	// Logging is the emulator's own.
	namespaces := root.object("UserConfig", "$schema")["UserConfig"].required().object("Namespaces", "Logging")["Namespaces"].required()
	var declarations []jms.Declaration
	if list := namespaces.list(); len(list) == 1 {
		declarations = resolveTargets(readNamespace(list[0]))
	} else {
		namespaces.fail("must list exactly one namespace, not %d", len(list))
	}
	if root.err != nil {
		return nil, root.err
	}
	return declarations, nil
}

// declared is an entity, and where the file has its properties.
type declared struct {
	jms.Declaration
	properties map[string]value
}

func readNamespace(v value) (all []declared) {
	namespace := v.object("Name", "Queues", "Topics")
	taken := names{}
	for i, item := range namespace["Queues"].list() {
		name, queue := taken.read(item, "queue", i, "Properties")
		all = append(all, declare(jms.Address{Kind: jms.Queue, Name: name}, queue["Properties"]))
	}
	for i, item := range namespace["Topics"].list() {
		name, topic := taken.read(item, "topic", i, "Properties", "Subscriptions")
		all = append(all, declare(jms.Address{Kind: jms.Topic, Name: name}, topic["Properties"]))
		all = append(all, readSubscriptions(name, topic["Subscriptions"])...)
	}
	return all
}

func readSubscriptions(topic string, v value) (all []declared) {
	taken := names{}
	for i, item := range v.list() {
		name, subscription := taken.read(item, "subscription", i, "Properties", "Rules")
		d := declare(jms.Address{Kind: jms.Topic, Name: topic, Subscription: name}, subscription["Properties"])
		d.Rules = readRules(subscription["Rules"])
		all = append(all, d)
	}
	return all
}

// resolveTargets gives each forwarding target the case of the entity's own name,
// which counts in the broker. That refuses a missing ForwardTo itself, but would
// take a misspelt target for dead letters as a queue to create on first use.
func resolveTargets(all []declared) (declarations []jms.Declaration) {
	spelling := map[string]string{strings.ToLower(jms.OwnDeadLetterQueue): jms.OwnDeadLetterQueue}
	for _, d := range all {
		spelling[strings.ToLower(d.Address.Name)] = d.Address.Name
	}
	for _, d := range all {
		s := &d.Settings
		s.ForwardTo = cmp.Or(spelling[strings.ToLower(s.ForwardTo)], s.ForwardTo)
		if name, ok := spelling[strings.ToLower(s.ForwardDeadLettersTo)]; ok {
			s.ForwardDeadLettersTo = name
		} else if s.ForwardDeadLettersTo != "" {
			d.properties["ForwardDeadLetteredMessagesTo"].fail("%.100q is no queue or topic of this file", s.ForwardDeadLettersTo)
		}
		declarations = append(declarations, d.Declaration)
	}
	return declarations
}

// names has the offset of each name in a list. Service Bus ignores their case.
type names map[string]int

// read returns the name and the other keys of a list's item, whose mistakes now name it.
func (taken names) read(item value, noun string, index int, keys ...string) (string, map[string]value) {
	label := fmt.Sprintf("%s number %d", noun, index+1)
	parent := item.owner
	item.owner, item.key = join(parent, label), ""
	members := item.members()
	if i := slices.IndexFunc(members, func(m value) bool { return strings.EqualFold(m.key, "Name") }); i >= 0 && members[i].scalar() != "" {
		item.owner = join(parent, fmt.Sprintf("%s %.100q", noun, members[i].scalar()))
	}

	fields := item.object(append([]string{"Name"}, keys...)...)
	name := fields["Name"].scalar()
	if name == "" {
		fields["Name"].fail("is missing")
	}
	if first, ok := taken[strings.ToLower(name)]; ok && item.err == nil {
		fields["Name"].fail("is used already, on line %d", lineAt(item.text, first))
	}
	taken[strings.ToLower(name)] = fields["Name"].offset
	return name, fields
}

func declare(address jms.Address, v value) declared {
	kind := entity.KindOf(address)
	var keys []string
	for p := range entity.Properties(kind) {
		keys = append(keys, p.Name)
	}
	given := v.object(keys...)

	e := entity.New(kind)
	for p := range entity.Properties(kind) {
		field := given[p.Name]
		text, ok := schemaDefaults[p.Name]
		if field.json != nil {
			text, ok = field.scalar(), true
		}
		if !ok {
			continue
		}
		if err := e.Set(p, text); err != nil {
			field.key = "" // the error has it
			field.fail("%v", err)
		}
	}
	settings, err := e.Settings()
	if err != nil {
		v.fail("%v", err)
	}
	return declared{jms.Declaration{Address: address, Settings: settings}, given}
}
