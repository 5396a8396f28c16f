package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
)

// The kinds of entity, as the API and the commands name them.
const (
	queueKind        = "queue"
	topicKind        = "topic"
	subscriptionKind = "subscription"
)

// target is the entity that a command works on, or its dead letters.
type target jms.Address

// parseTarget reads any address that a client could use. A bare name is of the kind given.
func parseTarget(text string, kind jms.Kind) (target, error) {
	a, err := jms.ParseAddress(text, kind)
	switch {
	case err != nil:
		return target{}, exit.With(exit.Usage, err)
	case a.DeadLetter && target(a).kind() == topicKind:
		return target{}, exit.Errorf(exit.Usage, "a topic's dead letters are in its subscriptions: name one, as TOPIC::NAME")
	case a.Transfer:
		return target{}, exit.Errorf(exit.Usage, "a transfer dead-letter queue is always empty: leave out /$Transfer")
	}
	return target(a), nil
}

func targetOf(e *api.Entity) target {
	switch e.Kind {
	case subscriptionKind:
		return target{Kind: jms.Topic, Name: e.Topic, Subscription: e.Name}
	case topicKind:
		return target{Kind: jms.Topic, Name: e.Name}
	}
	return target{Kind: jms.Queue, Name: e.Name}
}

func (t target) kind() string {
	switch {
	case t.Subscription != "":
		return subscriptionKind
	case t.Kind == jms.Topic:
		return topicKind
	}
	return queueKind
}

// address is the entity's, whether or not its dead letters are meant.
func (t target) address() string {
	t.DeadLetter = false
	return jms.Address(t).String()
}

func (t target) String() string { return fmt.Sprintf("%s %q", t.kind(), t.address()) }

// list returns the path at which the entity is created, and its name there.
func (t target) list() (path, name string) {
	if t.Subscription != "" {
		return admin.Path("topics", t.Name, "subscriptions"), t.Subscription
	}
	return admin.Path(t.kind() + "s"), t.Name
}

// path is that of the entity, or of something below it.
func (t target) path(below ...string) string {
	list, name := t.list()
	return list + admin.Path(name) + admin.Path(below...)
}

// messages returns the path of those that are meant, and what one of them is called.
func (t target) messages() (path, noun string) {
	if t.DeadLetter {
		return t.path("dead-letters"), "dead letter"
	}
	return t.path("messages"), "message"
}

// get returns the entity as it is now.
func (t target) get(ctx context.Context, c *admin.Client) (e api.Entity, err error) {
	return e, t.explain(ctx, c, c.Do(ctx, http.MethodGet, t.path(), nil, &e))
}

// holds counts what is in the entity, and in a topic's subscriptions.
func (t target) holds(ctx context.Context, c *admin.Client) (messages, deadLetters int, err error) {
	var subscriptions []api.Entity
	own, err := t.get(ctx, c)
	if err == nil && t.kind() == topicKind {
		subscriptions, err = admin.List[api.Entity](ctx, c, t.path("subscriptions"))
	}
	for _, e := range append(subscriptions, own) {
		messages, deadLetters = messages+e.Ready+e.Locked+e.Deferred+e.Scheduled, deadLetters+e.DeadLetters
	}
	return messages, deadLetters, err
}

// explain adds to a refusal how to find the entity that was meant.
func (t target) explain(ctx context.Context, c *admin.Client, err error) error {
	if exit.CodeOf(err) != exit.NotFound {
		return err
	}
	switch topic := (target{Kind: jms.Topic, Name: t.Name}); {
	case strings.HasSuffix(t.address(), "/"):
		return fmt.Errorf("%w\nIf the shell took $DeadLetterQueue for a variable, put the address in single quotes", err)
	case t.kind() == queueKind && c.Do(ctx, http.MethodGet, topic.path(), nil, nil) == nil:
		return fmt.Errorf("%w\nThat is a topic, whose messages wait in its subscriptions. See: jetbus topic show %s", err, shellWord(t.Name))
	}
	return fmt.Errorf("%w\nSee what there is with: jetbus %s list", err, t.kind())
}
