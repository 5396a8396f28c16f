package rule

import (
	"cmp"
	"maps"
	"slices"

	"jetbus/jms"
)

// Copy is a message for a subscription.
type Copy[S comparable] struct {
	To S
	// Rule is the one that made the copy, or the first of those without an action.
	Rule *Rule
	// Changes are an action's, to be laid over any earlier ones.
	Changes      jms.Changes
	Due, Expires jms.Time
	// Err names a rule that could not be evaluated, and the cause. Such a copy
	// is for the dead-letter queue.
	Err error
}

// router is what [Index.Route] keeps between messages, so as not to allocate.
type router[S comparable] struct {
	evaluator  evaluator
	round      uint64
	terms      []uint64
	candidates []*entry[S]
	// steps is how many more branches the walk may look for.
	steps int
}

// Route appends the copies of a message, in the order in which their rules were
// added. A subscription gets one for all its matching rules without an action,
// one for each matching rule with an action, and one for all that fail.
func (x *Index[S]) Route(a *Arrival, copies []Copy[S]) []Copy[S] {
	x.round++
	x.evaluator.Arrival = *a
	x.findCandidates()
	for _, e := range x.candidates {
		copies = x.apply(e, copies)
	}
	clear(x.candidates)
	x.evaluator.close()
	return copies
}

func (x *Index[S]) apply(e *entry[S], copies []Copy[S]) []Copy[S] {
	s := e.subscriber
	c := Copy[S]{To: s.to, Rule: e.rule, Due: x.evaluator.Due, Expires: x.evaluator.Expires}
	part := "filter"
	matches, err := x.evaluator.matches(e.rule)
	switch {
	case matches && len(e.rule.action) > 0:
		var r result
		if r, err = x.evaluator.act(e.rule); err == nil {
			return append(copies, Copy[S]{To: s.to, Rule: e.rule, Changes: r.changes, Due: r.due, Expires: r.expires})
		}
		part = "action"
	case matches && s.copied != x.round:
		s.copied = x.round
		return append(copies, c)
	}
	if err == nil || s.failed == x.round {
		return copies
	}
	s.failed = x.round
	c.Err = jms.Errorf(jms.Invalid, "the %s of rule %q failed: %v", part, e.rule.definition.Name, err)
	return append(copies, c)
}

// findCandidates lists the rules that may match or fail.
func (x *Index[S]) findCandidates() {
	x.candidates, x.terms = x.candidates[:0], x.terms[:0]
	start := x.trie[root]
	if start.onward > 0 {
		x.findTerms()
	}
	// A message that meets very many terms could make the walk quadratic, so it
	// ends where it has cost as much as evaluating every rule.
	const leastSteps, stepsPerRule = 256, 8
	x.steps = leastSteps + stepsPerRule*x.Len()
	if x.walk(root, start, x.terms); x.steps < 0 {
		x.candidates = slices.AppendSeq(x.candidates, maps.Values(x.entries))
	}
	slices.SortFunc(x.candidates, func(a, b *entry[S]) int { return cmp.Compare(a.serial, b.serial) })
	x.candidates = slices.Compact(x.candidates)
}

// findTerms hashes those of the message's properties that some term names.
func (x *Index[S]) findTerms() {
	for which, count := range &x.systemTerms {
		if count > 0 {
			x.terms = append(x.terms, termHash(uint64(which), x.evaluator.readSystem(which)))
		}
	}
	if len(x.userTerms) > 0 {
		for _, p := range x.evaluator.userProperties() {
			if x.userTerms[p.key] > 0 {
				x.terms = append(x.terms, termHash(p.key, decode(p.value)))
			}
		}
	}
	slices.Sort(x.terms)
	x.terms = slices.Compact(x.terms)
}

// walk collects the rules of a branch, and of those that the terms lead to from there.
func (x *Index[S]) walk(key uint64, b branch[S], terms []uint64) {
	for p := b.first; p != nil; p = p.next {
		x.candidates = append(x.candidates, p.entry)
	}
	for i := 0; i < len(terms) && b.onward > 0; i++ {
		if x.steps--; x.steps < 0 {
			return
		}
		next := chain(key, terms[i])
		x.walk(next, x.trie[next], terms[i+1:])
	}
}
