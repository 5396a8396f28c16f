package namespace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
)

// names finds the stored entities and the patterns without regard to case, and lists them in order.
type names struct {
	// folded has those whose own name is not in lower case, by that form, oldest first.
	folded map[jms.Address][]*entity
	// sorted is nil until a listing. Each later one merges in the few changes since, and many start it afresh.
	sorted, added []*entity
	changes       int
}

func (all *names) change() {
	if all.changes++; all.changes > len(all.sorted)/8 {
		all.sorted, all.added = nil, nil
	}
}

// relist has the next listing decide whether an entity is in it.
func (all *names) relist(e *entity) {
	all.added = append(all.added, e)
	all.change()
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
	all.change()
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

// listOf names the list that an entity is in: a kind, or the topic of a subscription.
func listOf(a jms.Address) jms.Address {
	if a.Subscription == "" {
		a.Name = ""
	}
	return jms.Address{Kind: a.Kind, Name: a.Name}
}

func compareLists(e *entity, list jms.Address) int {
	own := listOf(e.Address)
	return cmp.Or(cmp.Compare(own.Kind, list.Kind), cmp.Compare(own.Name, list.Name))
}

func compareEntities(a, b *entity) int {
	return cmp.Or(compareLists(a, listOf(b.Address)),
		cmp.Compare(a.Address.Name, b.Address.Name), cmp.Compare(a.Address.Subscription, b.Address.Subscription))
}

// sort brings the sorted entities up to date.
func (all *names) sort(byAddress map[jms.Address]*entity) {
	if all.sorted == nil {
		all.added = slices.Collect(maps.Values(byAddress))
	}
	slices.SortFunc(all.added, compareEntities)
	merged, rest := make([]*entity, 0, len(all.sorted)+len(all.added)), all.sorted
	for _, e := range all.added {
		i, _ := slices.BinarySearchFunc(rest, e, compareEntities)
		merged, rest = append(append(merged, rest[:i]...), e), rest[i:]
	}
	all.sorted = slices.Compact(slices.DeleteFunc(append(merged, rest...), func(e *entity) bool {
		return e.Deleted || e.Address.Temporary() || e.unlisted()
	}))
	all.added, all.changes = nil, 0
}

// list returns the entities of one list, by name.
func (n *Namespace) list(list jms.Address) []*entity {
	all := &n.names
	if all.changes > 0 {
		all.sort(n.byAddress)
	}
	first, _ := slices.BinarySearchFunc(all.sorted, list, compareLists)
	rest := all.sorted[first:]
	count, _ := slices.BinarySearchFunc(rest, list, func(e *entity, list jms.Address) int { return 2*compareLists(e, list) - 1 })
	return rest[:count]
}

// pageOf cuts a page from a list, and reports whether that goes on after it.
func pageOf[T any](list []T, p jms.Page) (page []T, more bool) {
	rest := list[min(max(p.Skip, 0), len(list)):]
	top := min(max(p.Top, 0), jms.MaxPage, len(rest))
	return rest[:top], top < len(rest)
}
