package namespace

import (
	"fmt"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// notices are plain sentences on why messages may be stuck.
type notices []string

func (all *notices) say(format string, args ...any) {
	*all = append(*all, fmt.Sprintf(format, args...))
}

// Notices say why the messages of an entity that exists may be stuck, or may not reach it.
func (n *Namespace) Notices(a jms.Address) []string {
	var all notices
	e := n.byAddress[a]
	if e.Settings.Status&jms.SendDisabled != 0 {
		all.say("The %s is disabled for sending, so it takes no new message.", noun(a))
	}
	if e.Settings.Status&jms.ReceiveDisabled != 0 && e.topic == nil {
		all.say("The %s is disabled for receiving, so consumers are refused.", noun(a))
	}
	if e.topic != nil {
		n.noticeTopic(e, &all)
	} else {
		n.noticeQueue(e, &all)
	}
	if e.queue == nil {
		return all
	}
	if _, full := e.queue.Excess(); full {
		all.say("The %s has reached its max-size, so producers wait or are refused.", noun(a))
	} else if e.queue.OverQuota() {
		all.say("With its dead letters the %s has reached its max-size, so producers that do not wait, such as Service Bus clients, are refused.", noun(a))
	}
	return append(all, e.queue.Notices(n.now)...)
}

func (n *Namespace) noticeTopic(e *entity, all *notices) {
	matched := len(n.patternsOf((*Target)(e))) > 0
	if e.topic.Empty() && !matched {
		all.say("The topic has no subscription, so what is sent to it is dropped.")
	}
	if count, one := e.topic.FullSubscriptions(); count > 0 {
		all.say("Producers wait or are refused for %s at max-size, such as %q.", queue.Count(count, "subscription"), AddressOf(one).Subscription)
	} else if matched && n.Full((*Target)(e)) {
		if _, own := e.queue.Excess(); !own {
			all.say("Producers wait or are refused for a subscription with a wildcard that is at its max-size.")
		}
	}
	if n.Congested((*Target)(e)) {
		all.say("A non-durable subscriber has fallen behind, and slows the producers until it catches up or is closed.")
	}
}

func (n *Namespace) noticeQueue(e *entity, all *notices) {
	if e.parent != nil && e.parent.Settings.Status&jms.SendDisabled != 0 {
		all.say("The topic is disabled for sending, so no new message comes.")
	}
	if e.Ruled && e.rules.byNumber.Len() == 0 {
		all.say("The subscription has no rule, so it gets no message.")
	}
	if e.Settings.ForwardTo != "" {
		if _, err := n.forwardTarget(e); err != nil {
			all.say("Messages cannot be forwarded, and are dead-lettered instead: %v.", err)
		}
	}
	if to := e.queue.Settings().ForwardDeadLettersTo; to != "" && to != jms.OwnDeadLetterQueue && e.queue.Figures().Depth.DeadLetters > 0 {
		n.noticeDeadLetters(e, all)
	}
}

// noticeDeadLetters knows that a plain queue takes dead letters even when it is full, and is created if it is missing.
func (n *Namespace) noticeDeadLetters(e *entity, all *notices) {
	to, err := n.forwardTarget(entityOf(e.queue.DeadLetters))
	if err != nil && (e.deadLetterAddress().Kind == jms.Topic || (to != nil && (to.readsMessages() || to.Check() != nil))) {
		all.say("Dead letters cannot be forwarded: %v.", err)
	}
}
