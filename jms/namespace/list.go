package namespace

import (
	"strings"

	"jetbus/jms"
)

const (
	// MaxListSteps bounds the work of a listing in one turn. To pass an item over is a step.
	MaxListSteps = 4096
	// DescribeSteps is what it takes to describe one.
	DescribeSteps = 16
)

// Listing is a page of entities as it is being gathered.
type Listing struct {
	// Address is a kind, or a topic for its subscriptions. Subscriptions overrides it with those of all topics.
	Address       jms.Address
	Subscriptions bool
	// Search is in lower case.
	Search string
	// Visible is nil if all are.
	Visible func(jms.Address) bool
	jms.Paging
	Entities []jms.Description

	// next is where the listing goes on.
	next jms.Address
}

// List does a turn's worth of a listing, and reports whether that was the last.
func (n *Namespace) List(l *Listing) (done bool, err error) {
	list, ofTopic := n.names.listOf(l.Address), !l.Subscriptions && l.Address.Name != ""
	if l.Subscriptions || ofTopic {
		list = &n.names.subscriptions
	}
	if ofTopic {
		if err := n.checkParent(l.Address); err != nil {
			return false, err
		}
		l.next.Name = l.Address.Name
	}
	skip := 0
	if l.Search == "" && l.Visible == nil {
		skip, l.Skip = l.Skip, 0
	}
	steps := MaxListSteps
	for e := range list.from(l.next, skip) {
		switch a := e.Address; {
		case l.More || (ofTopic && a.Name != l.Address.Name):
			return true, nil
		case steps <= 0:
			l.next = a
			return false, nil
		case l.wants(a) && l.Takes():
			l.Entities = append(l.Entities, n.describe(e))
			if steps -= DescribeSteps; e.topic != nil {
				steps -= len(e.topic.NonDurable())
			}
		default:
			steps -= 1 + (len(a.Name)+len(a.Subscription))/32
		}
	}
	return true, nil
}

func (l *Listing) wants(a jms.Address) bool {
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), l.Search) }
	found := l.Search == "" || has(a.Subscription) || ((l.Subscriptions || a.Subscription == "") && has(a.Name))
	return found && (l.Visible == nil || l.Visible(a))
}
