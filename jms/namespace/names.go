package namespace

import (
	"slices"
	"strings"

	"jetbus/jms"
)

// names finds the stored entities and the patterns without regard to case, and keeps them in order.
type names struct {
	// folded has those whose own name is not in lower case, by that form, oldest first.
	folded                        map[jms.Address][]*entity
	queues, topics, subscriptions sorted
}

func (all *names) listOf(a jms.Address) *sorted {
	switch {
	case a.Subscription != "":
		return &all.subscriptions
	case a.Kind == jms.Topic:
		return &all.topics
	}
	return &all.queues
}

// relist decides whether an entity is in its list.
func (all *names) relist(e *entity) {
	if list := all.listOf(e.Address); e.unlisted() {
		list.remove(e.Address)
	} else {
		list.put(e)
	}
}

// fold puts the last part of an address in lower case.
func fold(a jms.Address) jms.Address {
	if a.Subscription != "" {
		a.Subscription = strings.ToLower(a.Subscription)
	} else {
		a.Name = strings.ToLower(a.Name)
	}
	return a
}

func (all *names) add(e *entity) {
	if e.Address.Temporary() {
		return
	}
	all.relist(e)
	if key := fold(e.Address); key != e.Address {
		if all.folded == nil {
			all.folded = map[jms.Address][]*entity{}
		}
		all.folded[key] = append(all.folded[key], e)
	}
}

func (all *names) remove(e *entity) {
	if e.Address.Temporary() {
		return
	}
	all.listOf(e.Address).remove(e.Address)
	key := fold(e.Address)
	if rest := slices.DeleteFunc(all.folded[key], func(other *entity) bool { return other == e }); len(rest) > 0 {
		all.folded[key] = rest
	} else {
		delete(all.folded, key)
	}
}

// Spell returns an address with the names of the entities that it means if case
// is ignored. An exact match comes first, and what matches nothing stays as it is.
func (n *Namespace) Spell(a jms.Address) jms.Address {
	if top := n.qualify(jms.Address{Kind: a.Kind, Name: a.Name}); n.byAddress[top] == nil {
		e := n.alike(top)
		if e == nil && a.Kind == jms.AnyKind {
			e = n.alike(topicAddress(top))
		}
		if e == nil {
			return a
		}
		a.Name = e.Address.Name
	}
	if sub := (jms.Address{Kind: jms.Topic, Name: a.Name, Subscription: a.Subscription}); a.Subscription != "" && n.byAddress[sub] == nil {
		if e := n.alike(sub); e != nil {
			a.Subscription = e.Address.Subscription
		}
	}
	return a
}

func (n *Namespace) alike(a jms.Address) *entity {
	a = fold(a)
	if others := n.names.folded[a]; n.byAddress[a] == nil && len(others) > 0 {
		return others[0]
	}
	return n.byAddress[a]
}

// pageOf cuts a page from a list, and reports whether that goes on after it.
func pageOf[T any](list []T, p jms.Page) (page []T, more bool) {
	rest := list[min(max(p.Skip, 0), len(list)):]
	top := min(max(p.Top, 0), jms.MaxPage, len(rest))
	return rest[:top], top < len(rest)
}
