package main

import (
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
)

// naming is the arguments by which a command is told its entity.
type naming interface{ target() (target, error) }

type queueName struct {
	Name string `arg:"" name:"queue" predictor:"queue" help:"The queue."`
}

func (n queueName) target() (target, error) { return parseKind(n.Name, jms.Queue, queueKind) }

type topicName struct {
	Name string `arg:"" name:"topic" predictor:"topic" help:"The topic."`
}

func (n topicName) target() (target, error) { return parseKind(n.Name, jms.Topic, topicKind) }

type subscriptionName struct {
	Topic string `arg:"" predictor:"subscription" help:"The topic, or the whole address: TOPIC::NAME or TOPIC/Subscriptions/NAME."`
	Name  string `arg:"" optional:"" help:"The subscription."`
}

func (n subscriptionName) target() (target, error) {
	if n.Name == "" {
		return parseKind(n.Topic, jms.Topic, subscriptionKind)
	}
	t, err := topicName{n.Topic}.target()
	t.Subscription = n.Name
	return t, err
}

func parseKind(text string, bare jms.Kind, want string) (target, error) {
	t, err := parseTarget(text, bare)
	switch {
	case err != nil || t.kind() == want:
		return t, err
	case want == subscriptionKind:
		return t, exit.Errorf(exit.Usage, "%q names no subscription: write TOPIC::NAME or TOPIC/Subscriptions/NAME", text)
	}
	return t, exit.Errorf(exit.Usage, `%q names a %s, not a %s: use "jetbus %[2]s"`, text, t.kind(), want)
}

// holderName names what holds messages.
type holderName struct {
	Address string `arg:"" predictor:"holder" help:"A queue, or a subscription as TOPIC::NAME or TOPIC/Subscriptions/NAME."`
}

func (n holderName) target() (target, error) {
	t, err := parseTarget(n.Address, jms.Queue)
	if err == nil && t.kind() == topicKind {
		err = exit.Errorf(exit.Usage, "a topic's messages wait in its subscriptions: name one, as TOPIC::NAME")
	}
	return t, err
}

// entityFlags are what every command on one entity has.
type entityFlags[N naming] struct {
	Naming N `embed:""`
	outputFlags
	adminFlags
}

func (f *entityFlags[N]) open() (*admin.Client, target, error) {
	t, err := f.Naming.target()
	if err != nil {
		return nil, t, err
	}
	c, err := f.client()
	return c, t, err
}

// openWhole is open for a command that cannot apply to the dead letters alone.
func (f *entityFlags[N]) openWhole() (*admin.Client, target, error) {
	c, t, err := f.open()
	if err == nil && t.DeadLetter {
		err = exit.Errorf(exit.Usage, `a dead-letter queue is part of its %s: name that, or use "jetbus dlq"`, t.kind())
	}
	return c, t, err
}
