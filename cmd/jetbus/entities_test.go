package main

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"jetbus"
)

func TestEachSettingIsAFlagAndAKeyOfAnEntity(t *testing.T) {
	lines := []string{
		"lock-duration: 1s", "max-deliveries: 2", "default-ttl: 3s", "dead-letter-expired: true", "forward-dead-letters-to: DLQ",
		"redelivery-delay: 4s", "redelivery-multiplier: 1.5", "max-redelivery-delay: 6s", "max-size: 7KiB", "duplicate-window: 8s",
	}
	want := jetbus.Settings{
		LockDuration: time.Second, MaxDeliveries: 2, DefaultTTL: 3 * time.Second, DeadLetterExpired: jetbus.On, ForwardDeadLettersTo: "DLQ",
		RedeliveryDelay: 4 * time.Second, RedeliveryMultiplier: 1.5, MaxRedeliveryDelay: 6 * time.Second, MaxSize: 7 << 10, DuplicateWindow: 8 * time.Second,
	}
	var flags []string
	for _, line := range lines {
		flags = append(flags, "--"+strings.NewReplacer(": true", "", ": ", "=").Replace(line))
	}
	if got, err := serveConfig(t, "", flags...); err != nil || got.Settings != want {
		t.Errorf("as flags: got %+v, %v", got.Settings, err)
	}
	if got, err := serveConfig(t, strings.Join(lines, "\n")); err != nil || got.Settings != want {
		t.Errorf("as keys: got %+v, %v", got.Settings, err)
	}
	got, err := serveConfig(t, "queues:\n  q:\n    "+strings.Join(lines, "\n    "))
	if err != nil || got.Queues["q"] != want || got.Settings != jetbus.DefaultConfig().Settings {
		t.Errorf("on a queue: got %+v, %v", got, err)
	}
}

func TestEntitiesHaveOnlyWhatIsWrittenOnThem(t *testing.T) {
	const file = `
max-size: 1GiB
queues:
  orders: {redelivery-delay: 1s, exclusive-consumer: true}
  plain:            # only created
  007: {}
  fast: {express: true}
  bus: {detect-duplicates: true, requires-session: true, max-message-size: 1KiB, auto-delete-on-idle: 5m, status: disabled}
  idle: {express: false, forward-to: off, status: active}
  off: {max-size: 0, lock-duration: off, default-ttl: 0s, dead-letter-expired: false, forward-dead-letters-to: off}
topics:
  orders:
  prices:
    subscriptions:
      audit: {max-deliveries: 3, forward-to: plain, skip-filter-errors: true, status: SendDisabled}
      "all of it":
    redelivery-delay: 2s
`
	queues := map[string]jetbus.Settings{
		"orders": {RedeliveryDelay: time.Second, ExclusiveConsumer: jetbus.On},
		"plain":  {},
		"007":    {},
		"fast":   {Express: true},
		"idle":   {},
		"bus": {
			DetectDuplicates: true, RequiresSession: true, MaxMessageSize: 1 << 10,
			AutoDeleteOnIdle: 5 * time.Minute, Status: jetbus.SendDisabled | jetbus.ReceiveDisabled,
		},
		"off": {
			MaxSize: jetbus.Off, LockDuration: jetbus.Off, DefaultTTL: jetbus.Off,
			DeadLetterExpired: jetbus.Off, ForwardDeadLettersTo: jetbus.OwnDeadLetterQueue,
		},
	}
	topics := map[string]jetbus.Topic{
		"orders": {},
		"prices": {
			Settings: jetbus.Settings{RedeliveryDelay: 2 * time.Second},
			Subscriptions: map[string]jetbus.Subscription{
				"audit":     {Settings: jetbus.Settings{MaxDeliveries: 3, ForwardTo: "plain", SkipFilterErrors: true, Status: jetbus.SendDisabled}},
				"all of it": {},
			},
		},
	}
	for _, file := range []string{file, strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "  ", "    ")} {
		if got, err := serveConfig(t, file); err != nil || !reflect.DeepEqual(got.Queues, queues) || !reflect.DeepEqual(got.Topics, topics) {
			t.Errorf("%q: got %+v and %+v, %v", file, got.Queues, got.Topics, err)
		}
	}
}

func TestAMistakeInAnEntityNamesItsLineAndCause(t *testing.T) {
	const (
		queue        = "queues:\n  q:\n    "
		subscription = "topics:\n  t:\n    subscriptions:\n      s:\n        "
	)
	for file, want := range map[string]string{
		queue + "max_size: 1":                          `line 3: queue "q": max_size is not a setting; did you mean max-size?`,
		queue + "maxDeliveries: 1":                     `line 3: queue "q": maxDeliveries is not a setting; did you mean max-deliveries?`,
		"topics:\n  t:\n    subscription:":             `line 3: topic "t": subscription is not a setting; did you mean subscriptions?`,
		"patterns:\n  a.>:\n    ttl: 1s":               `line 3: pattern "a.>": ttl is not a setting; did you mean default-ttl?`,
		"patterns:\n  a.>:\n    forward-to: q":         `line 3: pattern "a.>": forward-to means nothing on a pattern`,
		"patterns:\n  tmp*:":                           `line 2: pattern "tmp*": a wildcard stands for whole words`,
		"patterns:\n  *.eu: {}":                        `line 2: it is not YAML: put a name or a value in quotes`,
		queue + "memory: 1GiB":                         `line 3: queue "q": memory is not a setting; those are lock-duration,`,
		queue + "subscriptions:":                       `line 3: queue "q": subscriptions are only for a topic`,
		queue + "max-size:":                            `line 3: queue "q": max-size needs a value`,
		queue + "max-size: lots":                       `line 3: queue "q": max-size "lots" is not a size`,
		queue + "redelivery-delay: 5":                  `line 3: queue "q": redelivery-delay "5" is not a time`,
		queue + "redelivery-delay: -1ns":               `line 3: queue "q": redelivery-delay "-1ns" is not a time`,
		queue + "redelivery-delay: 5us":                `line 3: queue "q": redelivery-delay must be at least 1ms`,
		queue + "exclusive-consumer: maybe":            `line 3: queue "q": exclusive-consumer "maybe" is not true or false`,
		queue + "max-deliveries: 0":                    `line 3: queue "q": max-deliveries must be from 1`,
		queue + "redelivery-multiplier: 0":             `line 3: queue "q": redelivery-multiplier must be from 1 to 100`,
		queue + "redelivery-multiplier: NaN":           `line 3: queue "q": redelivery-multiplier must be from 1 to 100`,
		queue + "redelivery-multiplier: 1,5":           `line 3: queue "q": redelivery-multiplier must be from 1 to 100, such as 1.5, not "1,5"`,
		queue + "forward-dead-letters-to: topic://t":   `line 3: queue "q": forward-dead-letters-to must name a queue`,
		queue + "forward-dead-letters-to: queue://q":   `line 3: queue "q": forward-dead-letters-to leads back to the queue itself`,
		queue + "forward-to: q":                        `line 3: queue "q": forward-to leads back to the queue itself`,
		queue + "forward-to: topic://t":                `line 3: queue "q": forward-to must name a queue or topic: write "t" with no prefix`,
		queue + "forward-to: t::s":                     `line 3: queue "q": forward-to must name a queue or topic`,
		queue + "status: paused":                       `line 3: queue "q": status must be active,`,
		queue + "auto-delete-on-idle: 1us":             `line 3: queue "q": auto-delete-on-idle must be at least 1ms`,
		queue + "max-message-size: 1GiB":               `line 3: queue "q": max-message-size must be at most the broker's 100MiB`,
		queue + "skip-filter-errors: true":             `line 3: queue "q": skip-filter-errors means nothing on a queue: set it on a subscription`,
		queue + "rules:":                               `line 3: queue "q": rules are only for a subscription`,
		subscription + "express: true":                 `line 5: topic "t": subscription "s": express means nothing on a subscription`,
		subscription + "detect-duplicates: true":       `detect-duplicates means nothing on a subscription`,
		subscription + "max-message-size: 1":           `max-message-size means nothing on a subscription`,
		"topics:\n  t: {forward-to: q}":                `line 2: topic "t": forward-to means nothing on a topic`,
		"topics:\n  t: {requires-session: on}":         `line 2: topic "t": requires-session means nothing on a topic`,
		"express: true":                                "line 1: express means nothing for the whole broker",
		subscription + "duplicate-window: 1h":          `line 5: topic "t": subscription "s": duplicate-window means nothing`,
		subscription + "subscriptions:":                `line 5: topic "t": subscription "s": subscriptions are only for a topic`,
		"exclusive-consumer: true":                     "line 1: exclusive-consumer means nothing for the whole broker",
		"queues: [a, b]":                               `line 1: queues needs keys below it, such as "NAME:"`,
		"queues:\n  q: 3":                              `line 2: queue "q": needs keys below it, such as "max-deliveries: 3"`,
		"queues:\n  q:\n  max-size: 1MiB":              `line 3: queue "max-size": this is a key that stands where a name belongs`,
		"topics:\n  t:\n  subscriptions:\n    s:":      `line 3: topic "subscriptions": this is a key that`,
		"queues:\n  a: &same {}\n  b: *same":           "line 2: anchors, aliases and tags are not supported",
		"queues:\n  a:\n  'a':":                        `line 3: "a" is set twice, first on line 2`,
		"queues:\n  a:\n---\nqueues:\n  b:":            `line 4: "queues" is set twice`,
		"queues:\n  a:\n  a,b:":                        `line 3: queue "a,b": cannot use the address`,
		"queues:\n  topic://a:":                        `line 2: queue "topic://a": this is an address, not a plain name`,
		"queues:\n  t/Subscriptions/s:":                "line 2: queue \"t/Subscriptions/s\": this is an address",
		"queues:\n  q/$DeadLetterQueue:":               "line 2: queue \"q/$DeadLetterQueue\": this is an address",
		"topics:\n  t:\n    subscriptions:\n      '':": `line 4: topic "t": subscription "": a name is missing`,
		"queues:\n  $temp-queue.a:":                    `line 2: queue "$temp-queue.a": this is the name of a temporary`,
		"queues:\n  Consumer.A.VirtualTopic.T:":        "list a subscription under its topic",
		"forward-dead-letters-to: $temp-queue.a":       "line 1: forward-dead-letters-to must name a queue",

		queue + "{express: on, detect-duplicates: on}":                           `line 3: queue "q": detect-duplicates cannot stand beside express`,
		queue + "{forward-to: a, requires-session: on}":                          `line 3: queue "q": requires-session cannot stand beside forward-to`,
		"duplicate-window: off\n" + queue + "detect-duplicates: true":            `line 4: queue "q": detect-duplicates needs a duplicate-window`,
		"topics:\n  t:\n    subscriptions:\n      s:\n      rules:":              `line 5: topic "t": subscription "rules": this is a key that`,
		"redelivery-delay: 2s\nmax-redelivery-delay: 1s":                         "line 2: --max-redelivery-delay must be at least the redelivery-delay of 2s",
		"max-redelivery-delay: 1s\n" + subscription + "redelivery-delay: 2s":     "line 6: topic \"t\": subscription \"s\": redelivery-delay must be at most",
		subscription + "exclusive-consumer: false\n    exclusive-consumer: true": "line 5: topic \"t\": subscription \"s\": exclusive-consumer cannot be off",
	} {
		if _, err := serveConfig(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error that says %q", file, err, want)
		}
	}
}
