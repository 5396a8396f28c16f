package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"jetbus"
)

const (
	queuesKey        = "queues"
	topicsKey        = "topics"
	subscriptionsKey = "subscriptions"
)

// entityKeys are the settings that an entity may have.
type entityKeys struct {
	Flags             settingFlags `embed:""`
	ExclusiveConsumer switchSetting
}

// entityReader reads the queues and topics of the configuration file.
type entityReader struct {
	lines lines
	// flags decode into keys.
	flags []*kong.Flag
	keys  entityKeys
}

func newEntityReader(lines lines) *entityReader {
	r := &entityReader{lines: lines}
	r.flags = kong.Must(&r.keys, kong.NoDefaultHelp(), serveDefaults()).Model.Flags
	return r
}

// readNamed reads a list of entities. Here and below, path is the keys that lead to the entry.
func readNamed[T any](r *entityReader, list entry, path []string, read func(entry, []string) (T, error)) (map[string]T, error) {
	entries, err := r.open(list, path, "NAME:")
	if err != nil {
		return nil, err
	}
	named := map[string]T{}
	for _, e := range entries {
		// Settings that are not indented would otherwise fail with a riddle.
		if flagNamed(r.flags, e.key) != nil && isPlain(e.value) || e.key == subscriptionsKey && list.key == topicsKey {
			return nil, e.errorf("%s stands where a name belongs; indent it below one", e.key)
		}
		if named[e.key], err = read(e, append(slices.Clip(path), e.key)); err != nil {
			return nil, err
		}
	}
	return named, nil
}

func (r *entityReader) queue(queue entry, path []string) (jetbus.Settings, error) {
	return r.settings(queue, path, nil)
}

func (r *entityReader) topic(topic entry, path []string) (t jetbus.Topic, err error) {
	var list entry
	if t.Settings, err = r.settings(topic, path, &list); err == nil && list.value != nil {
		t.Subscriptions, err = readNamed(r, list, append(slices.Clip(path), list.key), r.subscription)
	}
	return t, err
}

func (r *entityReader) subscription(subscription entry, path []string) (s jetbus.Subscription, err error) {
	s.Settings, err = r.settings(subscription, path, nil)
	return s, err
}

// settings reads an entity's keys, and sets aside its subscriptions if it may have any.
func (r *entityReader) settings(entity entry, path []string, subscriptions *entry) (s jetbus.Settings, err error) {
	entries, err := r.open(entity, path, "max-deliveries: 3")
	if err != nil {
		return s, err
	}
	r.keys = entityKeys{}
	for _, e := range entries {
		switch flag := flagNamed(r.flags, e.key); {
		case flag != nil:
			err = e.decode(flag, flag.Target)
		case e.key != subscriptionsKey:
			err = e.errorf("%q is not a setting of a queue, topic or subscription; those are %s", e.key, r.keyNames())
		case subscriptions == nil:
			err = e.errorf("only a topic has subscriptions")
		default:
			*subscriptions = e
		}
		if err != nil {
			return s, err
		}
	}
	s = r.keys.Flags.settings()
	s.ExclusiveConsumer = jetbus.Switch(r.keys.ExclusiveConsumer)
	return s, nil
}

func (r *entityReader) open(parent entry, path []string, example string) ([]entry, error) {
	entries, err := entriesOf(parent.value, example)
	if err != nil {
		return nil, err
	}
	return entries, r.lines.add(path, entries)
}

func (r *entityReader) keyNames() string {
	var names []string
	for _, flag := range r.flags {
		names = append(names, flag.Name)
	}
	return strings.Join(names, ", ")
}
