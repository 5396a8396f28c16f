package topic

import (
	"slices"
	"strings"

	"jetbus/jms"
)

// Patterns finds the patterns that match a topic's name. Each has a [Topic] for
// its subscriptions. The zero Patterns has none.
//
// They form a tree of words, and a name goes down all the branches that fit it
// at once. A word reaches a node at most once, so nothing is ever tried twice.
type Patterns struct {
	root node
	// step numbers the words that have been looked up, over all names.
	step uint64
	// name is the last that was matched, unless the patterns have changed since. A send asks several times.
	name    string
	matches []*Topic
	// reached and next are room for a look-up.
	reached, next []*node
}

type node struct {
	children map[string]*node
	// repeats says that the node's word is [jms.AnyWords].
	repeats bool
	// topics has the patterns that end here, which differ in how they write that word.
	topics []*Topic
	// step is the last that reached the node.
	step uint64
}

func wordsOf(pattern string) []string {
	words := strings.Split(pattern, ".")
	for i, word := range words {
		if word == jms.AnyWordsClassic {
			words[i] = jms.AnyWords
		}
	}
	return words
}

// Same reports whether two topics or patterns differ at most in how they write [jms.AnyWords].
func Same(a, b string) bool { return slices.Equal(wordsOf(a), wordsOf(b)) }

// Add adds a pattern.
func (p *Patterns) Add(pattern string, t *Topic) {
	n := &p.root
	for _, word := range wordsOf(pattern) {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[word] == nil {
			n.children[word] = &node{repeats: word == jms.AnyWords}
		}
		n = n.children[word]
	}
	n.topics, p.name = append(n.topics, t), ""
}

// Remove undoes [Patterns.Add].
func (p *Patterns) Remove(pattern string, t *Topic) {
	p.root.remove(wordsOf(pattern), t)
	p.name, p.matches, p.reached, p.next = "", nil, nil, nil
}

func (n *node) remove(words []string, t *Topic) (unused bool) {
	if len(words) == 0 {
		n.topics = slices.DeleteFunc(n.topics, func(other *Topic) bool { return other == t })
	} else if n.children[words[0]].remove(words[1:], t) {
		delete(n.children, words[0])
	}
	return len(n.topics)+len(n.children) == 0
}

// Match returns each pattern that matches a topic's name once, in a slice that is good until the next call.
func (p *Patterns) Match(name string) []*Topic {
	if len(p.root.children) == 0 {
		return nil
	}
	if name != p.name {
		p.lookUp(name)
	}
	return p.matches
}

func (p *Patterns) lookUp(name string) {
	p.advance()
	p.reach(&p.root)
	for word := range strings.SplitSeq(name, ".") {
		p.advance()
		for _, n := range p.reached {
			if n.repeats {
				p.reach(n)
			}
			p.reach(n.children[word])
			p.reach(n.children[jms.OneWord])
		}
	}
	p.name, p.matches = name, p.matches[:0]
	for _, n := range p.next {
		p.matches = append(p.matches, n.topics...)
	}
}

func (p *Patterns) advance() { p.step, p.reached, p.next = p.step+1, p.next, p.reached[:0] }

// reach takes a node, which may be nil, and those that follow it without a word.
func (p *Patterns) reach(n *node) {
	for ; n != nil && n.step != p.step; n = n.children[jms.AnyWords] {
		n.step, p.next = p.step, append(p.next, n)
	}
}

// Matches reports whether one pattern matches a topic's name.
func Matches(pattern, name string) bool {
	var p Patterns
	p.Add(pattern, nil)
	return len(p.Match(name)) > 0
}
