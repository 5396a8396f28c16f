package main

import (
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"jetbus"
)

const (
	queuesKey        = "queues"
	topicsKey        = "topics"
	subscriptionsKey = "subscriptions"
	rulesKey         = "rules"
	streamKey        = "stream"
)

// entityKeys are the settings that an entity may have.
type entityKeys struct {
	Flags             settingFlags `embed:""`
	ExclusiveConsumer switchSetting
	MaxMessageSize    sizeSetting
	Express           switchSetting
	DetectDuplicates  switchSetting
	RequiresSession   switchSetting
	ForwardTo         targetSetting
	AutoDeleteOnIdle  timeSetting
	Status            statusSetting
	SkipFilterErrors  switchSetting
	Stream            switchSetting
}

func (k *entityKeys) settings() jetbus.Settings {
	s := k.Flags.settings()
	s.ExclusiveConsumer = jetbus.Switch(k.ExclusiveConsumer)
	s.MaxMessageSize = int64(k.MaxMessageSize)
	s.Express = k.Express.on()
	s.DetectDuplicates = k.DetectDuplicates.on()
	s.RequiresSession = k.RequiresSession.on()
	s.ForwardTo = string(k.ForwardTo)
	s.AutoDeleteOnIdle = time.Duration(k.AutoDeleteOnIdle)
	s.Status = jetbus.Status(k.Status)
	s.SkipFilterErrors = k.SkipFilterErrors.on()
	return s
}

// owners says what kind of entity has each list.
var owners = map[string]string{subscriptionsKey: "topic", rulesKey: "subscription"}

// entityReader reads the queues, topics, routes and namespaces of the configuration file.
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
		if flagNamed(r.flags, e.key) != nil && isPlain(e.value) || owners[e.key]+"s" == list.key {
			return nil, e.errorf("%s stands where a name belongs; indent it below one", e.key)
		}
		if named[e.key], err = read(e, below(path, e)); err != nil {
			return nil, err
		}
	}
	return named, nil
}

func below(path []string, e entry) []string { return append(slices.Clip(path), e.key) }

func (r *entityReader) queue(queue entry, path []string) (jetbus.Settings, error) {
	return r.settings(queue, path, &entry{})
}

func (r *entityReader) topic(topic entry, path []string) (t jetbus.Topic, err error) {
	list := entry{key: subscriptionsKey}
	t.Settings, err = r.settings(topic, path, &list)
	if t.Stream = r.keys.Stream.on(); err == nil && list.value != nil {
		t.Subscriptions, err = readNamed(r, list, below(path, list), r.subscription)
	}
	return t, err
}

func (r *entityReader) subscription(subscription entry, path []string) (s jetbus.Subscription, err error) {
	list := entry{key: rulesKey}
	if s.Settings, err = r.settings(subscription, path, &list); err == nil && list.value != nil {
		s.Rules, err = r.rules(list, below(path, list))
	}
	return s, err
}

// settings reads an entity's keys, and sets aside the one that list names.
func (r *entityReader) settings(entity entry, path []string, list *entry) (s jetbus.Settings, err error) {
	entries, err := r.open(entity, path, "max-deliveries: 3")
	if err != nil {
		return s, err
	}
	r.keys = entityKeys{}
	for _, e := range entries {
		switch flag := flagNamed(r.flags, e.key); {
		case e.key == streamKey && list.key != subscriptionsKey:
			err = e.errorf("only a topic can be a stream; a route carries a queue or subscription into one")
		case flag != nil:
			err = e.decode(flag, flag.Target)
		case owners[e.key] == "":
			err = e.errorf("%q is not a setting of a queue, topic or subscription; those are %s", e.key, r.keyNames())
		case e.key != list.key:
			err = e.errorf("only a %s has %s", owners[e.key], e.key)
		default:
			*list = e
		}
		if err != nil {
			return s, err
		}
	}
	return r.keys.settings(), nil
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
