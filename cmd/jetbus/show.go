package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/jms/definition"
)

type showCommand[N naming] struct{ entityFlags[N] }

// details are an entity and what belongs to its kind.
type details struct {
	api.Entity
	ConsumerList     []api.Consumer         `json:"consumerList,omitzero"`
	SubscriptionList []api.Entity           `json:"subscriptionList,omitzero"`
	Rules            []definition.NamedRule `json:"rules,omitzero"`
}

// Run shows all that is known of one entity.
func (c *showCommand[N]) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	if err != nil {
		return err
	}
	d, err := fetchDetails(ctx, broker, t)
	if err != nil {
		return err
	}
	now, err := brokerTime(ctx, broker)
	if err != nil {
		return err
	}
	return c.print(stdio, d, func(r *report) {
		r.line("%v, created %s", t, instant(d.Created))
		r.notices(t, &d.Entity)
		r.line("")
		if t.kind() == topicKind {
			r.topic(&d, now)
		} else {
			r.holder(&d, now)
		}
		r.locks(d.ConsumerList, now)
	})
}

func (r *report) topic(d *details, now time.Time) {
	r.table("", table{
		{"Messages", fmt.Sprintf("%d scheduled; %v with those of its subscriptions", d.Scheduled, size(d.Bytes))},
		{"Since start", fmt.Sprintf("%d published, and %d put into subscriptions", d.Counters.Enqueued, d.Counters.Delivered)},
	})
	r.settings(&d.Entity)
	r.section("Subscriptions", depthTable(d.SubscriptionList, now))
	r.section("Non-durable subscribers", consumerTable(d.ConsumerList))
}

func (r *report) holder(d *details, now time.Time) {
	r.table("", table{{"Messages", describeDepth(d.Depth)}, {"Oldest", age(d.Oldest, now)}, {"Since start", describeCounters(d.Counters)}})
	r.settings(&d.Entity)
	if d.Kind == subscriptionKind {
		r.section("Rules", ruleTable(d.Rules))
	}
	r.section("Consumers", consumerTable(d.ConsumerList))
}

func fetchDetails(ctx context.Context, broker *admin.Client, t target) (d details, err error) {
	if d.Entity, err = t.get(ctx, broker); err != nil {
		return d, err
	}
	if d.ConsumerList, err = admin.List[api.Consumer](ctx, broker, t.path("consumers")); err != nil {
		return d, err
	}
	switch t.kind() {
	case topicKind:
		d.SubscriptionList, err = admin.List[api.Entity](ctx, broker, t.path("subscriptions"))
	case subscriptionKind:
		d.Rules, err = admin.List[definition.NamedRule](ctx, broker, t.path("rules"))
	}
	return d, err
}

// section adds a titled table, whose first row is its heading.
func (r *report) section(title string, t table) {
	r.line("")
	if len(t) == 1 {
		r.line("%s: none", title)
		return
	}
	r.line("%s:", title)
	r.table("  ", t)
}

func (r *report) notices(t target, e *api.Entity) {
	for _, notice := range e.Notices {
		r.line("  ! %s", notice)
	}
	if e.DeadLetters > 0 && t.kind() != topicKind {
		r.line("  See the dead letters with: jetbus dlq list %s", shellWord(t.address()))
	}
}

func describeDepth(d api.Depth) string {
	return fmt.Sprintf("%d ready, %d locked, %d deferred, %d scheduled, %s; %v",
		d.Ready, d.Locked, d.Deferred, d.Scheduled, plural(d.DeadLetters, "dead letter"), size(d.Bytes))
}

func describeCounters(c api.Counters) string {
	return fmt.Sprintf("%d enqueued, %d delivered, %d completed, %d redelivered, %d dead-lettered, %d expired",
		c.Enqueued, c.Delivered, c.Completed, c.Redelivered, c.DeadLettered, c.Expired)
}

// settings adds those that are in effect, and says which are the entity's own.
func (r *report) settings(e *api.Entity) {
	t := table{{"SETTING", "VALUE", "FROM"}}
	for _, key := range definition.Keys {
		switch own, effective := e.Settings[key.Name], e.Effective[key.Name]; {
		case own != nil && effective != nil && fmt.Sprint(own) != fmt.Sprint(effective):
			t.add(key.Name, effective, fmt.Sprintf("inherited, over its own %v", own))
		case own != nil:
			t.add(key.Name, own, "its own")
		case effective != nil:
			t.add(key.Name, effective, "inherited")
		}
	}
	r.section("Settings", t)
}

func consumerTable(consumers []api.Consumer) table {
	t := table{{"CONNECTION", "PROTOCOL", "FROM", "USER", "MODE", "CREDIT", "LOCKS", "TAKES"}}
	for _, c := range consumers {
		var takes []string
		if c.Session != nil {
			takes = append(takes, fmt.Sprintf("session %q", *c.Session))
		}
		if c.Selector != "" {
			takes = append(takes, c.Selector)
		}
		t.add(c.Connection.ID, c.Connection.Protocol, c.Connection.Remote, orDash(c.Connection.User), c.Mode, c.Credit, c.Held, orDash(strings.Join(takes, ", ")))
	}
	return t
}

// locksShown is how many of a consumer's oldest locks are listed for people.
const locksShown = 5

func (r *report) locks(consumers []api.Consumer, now time.Time) {
	t := table{{"SEQUENCE", "CONNECTION", "HELD FOR", "ENDS"}}
	for _, c := range consumers {
		for _, lock := range c.Locks[:min(len(c.Locks), locksShown)] {
			ends := "when the consumer closes"
			if !lock.Until.IsZero() {
				ends = "in " + age(now, lock.Until)
			}
			t.add(lock.Sequence, c.Connection.ID, age(lock.Since, now), ends)
		}
	}
	if len(t) > 1 {
		r.section("Oldest locks", t)
		r.line("  Free a connection's messages with: jetbus connections close ID")
	}
}
