package rule

import "jetbus/jms"

// Index holds the rules of all the subscriptions S of one topic. The zero Index
// is empty. It belongs to one goroutine at a time, for [Index.Route] too.
//
// It is a trie of equalities. A rule is posted at the end of each of its paths,
// so a message reaches only the rules whose equalities it meets, all of them, and
// those at the root, which have none.
type Index[S comparable] struct {
	entries     map[entryKey[S]]*entry[S]
	subscribers map[S]*subscriber[S]
	correlation int
	added       uint64

	// trie knows a branch by the chained hashes of the terms that lead to it.
	trie map[uint64]branch[S]
	// userTerms, by key, and systemTerms count the terms on each property.
	userTerms   map[uint64]int
	systemTerms [systemCount]int

	router[S]
}

// root is the key of the branch that the empty path leads to.
const root = 0

type branch[S comparable] struct {
	first *posting[S]
	// onward counts the paths that pass through.
	onward int
}

// posting is an entry's place in the list of a branch.
type posting[S comparable] struct {
	entry          *entry[S]
	previous, next *posting[S]
}

type entryKey[S comparable] struct {
	to   S
	rule *Rule
}

type entry[S comparable] struct {
	rule       *Rule
	subscriber *subscriber[S]
	// serial gives copies their order.
	serial uint64
	// postings has one for each of the rule's paths.
	postings []posting[S]
}

type subscriber[S comparable] struct {
	to    S
	rules int
	// copied and failed are the last rounds in which it got a plain copy and an error.
	copied, failed uint64
}

// Len counts the rules.
func (x *Index[S]) Len() int { return len(x.entries) }

// Counts splits [Index.Len] by the kind of filter. True and false filters count as SQL.
func (x *Index[S]) Counts() (sql, correlation int) { return x.Len() - x.correlation, x.correlation }

// Add gives a subscription a rule, unless it has that very one.
func (x *Index[S]) Add(s S, r *Rule) {
	if x.entries == nil {
		x.entries, x.subscribers = map[entryKey[S]]*entry[S]{}, map[S]*subscriber[S]{}
		x.trie, x.userTerms = map[uint64]branch[S]{}, map[uint64]int{}
	}
	if x.entries[entryKey[S]{s, r}] != nil {
		return
	}
	if x.subscribers[s] == nil {
		x.subscribers[s] = &subscriber[S]{to: s}
	}
	paths := r.paths()
	x.added++
	e := &entry[S]{rule: r, subscriber: x.subscribers[s], serial: x.added, postings: make([]posting[S], len(paths))}
	x.entries[entryKey[S]{s, r}] = e
	x.count(e, +1)
	for i, p := range paths {
		key := x.countPath(p, +1)
		b, posted := x.trie[key], &e.postings[i]
		posted.entry, posted.next = e, b.first
		if b.first != nil {
			b.first.previous = posted
		}
		b.first = posted
		x.store(key, b)
	}
}

// Remove takes a rule from a subscription, if it has it.
func (x *Index[S]) Remove(s S, r *Rule) {
	e := x.entries[entryKey[S]{s, r}]
	if e == nil {
		return
	}
	delete(x.entries, entryKey[S]{s, r})
	if x.count(e, -1); e.subscriber.rules == 0 {
		delete(x.subscribers, s)
	}
	for i, p := range r.paths() {
		key := x.countPath(p, -1)
		b, posted := x.trie[key], &e.postings[i]
		if posted.next != nil {
			posted.next.previous = posted.previous
		}
		if posted.previous != nil {
			posted.previous.next = posted.next
		} else {
			b.first = posted.next
		}
		x.store(key, b)
	}
}

func (x *Index[S]) count(e *entry[S], change int) {
	e.subscriber.rules += change
	if e.rule.definition.Filter.Kind == jms.CorrelationFilter {
		x.correlation += change
	}
}

// countPath counts a path in or out, and returns the key of the branch at its end.
func (x *Index[S]) countPath(p path, change int) uint64 {
	key := uint64(root)
	for _, t := range p {
		b := x.trie[key]
		b.onward += change
		x.store(key, b)
		key = chain(key, t.hash)

		if name := t.property.key; t.property.system() != nil {
			x.systemTerms[name] += change
		} else if x.userTerms[name] += change; x.userTerms[name] == 0 {
			delete(x.userTerms, name)
		}
	}
	return key
}

func (x *Index[S]) store(key uint64, b branch[S]) {
	if b == (branch[S]{}) {
		delete(x.trie, key)
	} else {
		x.trie[key] = b
	}
}
