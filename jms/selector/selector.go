// Package selector is the message selector language of JMS 2.0 (section 3.8.1).
//
// The parser, with its type checks, is all that knows the language's syntax. It
// builds a tree of nodes, and the evaluator knows only that tree. A compiled
// selector never changes, and evaluating it cannot fail: what is missing is unknown.
package selector

import (
	"strings"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

const (
	// MaxLength limits a selector's text after its prefixes, in bytes.
	MaxLength = 64 << 10
	// MaxDepth limits the nesting of parentheses, NOT, signs and comparisons of
	// comparisons. A flat run of AND, OR or arithmetic is not nesting.
	MaxDepth = syntax.MaxDepth
)

// Selector is a compiled selector. The nil Selector matches every message.
type Selector struct {
	text     string
	root     *node
	converts bool
}

// Compile checks and compiles a selector. For a text that is blank after its
// prefixes, which to JMS means no selector, it returns nil. An error is [jms.Invalid].
func Compile(text string) (*Selector, error) {
	m, text := cutPrefixes(text)
	if strings.Trim(text, syntax.WhiteSpace) == "" {
		return nil, nil
	}
	if len(text) > MaxLength {
		return nil, jms.Errorf(jms.Invalid, "invalid selector: it takes %d bytes, over the limit of %d", len(text), MaxLength)
	}
	root, err := parse(text, m)
	if err != nil {
		return nil, err
	}
	return &Selector{text: m.prefixes() + text, root: root, converts: m.converts}, nil
}

// Matches reports whether the selector is TRUE for a message, as opposed to
// FALSE or unknown. It allocates nothing but the pooled buffer for ids, which it
// reuses, and strconv's error for a string that only looks like a number.
func (s *Selector) Matches(v *message.View) bool {
	if s == nil {
		return true
	}
	e := evaluator{converts: s.converts}
	result := e.test(s.root, v)
	e.release()
	return result == isTrue
}

// String returns the text as it was given, less the prefixes that have no effect.
func (s *Selector) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// CorrelationID returns the one JMSCorrelationID that a message must have to
// match, if the selector plainly demands one. A message that has it may still
// fail the selector's other terms.
func (s *Selector) CorrelationID() (id string, ok bool) {
	if s == nil {
		return "", false
	}
	return requiredCorrelationID(s.root)
}

func requiredCorrelationID(n *node) (string, bool) {
	switch n.op {
	case opAnd:
		for _, term := range n.operands {
			if id, ok := requiredCorrelationID(term); ok {
				return id, true
			}
		}
	case opEqual:
		for i, side := range n.operands {
			if other := n.operands[1-i]; side.op == opCorrelationID && other.literal.Type == message.StringField {
				return string(other.literal.Text), true
			}
		}
	case opIn:
		if n.operands[0].op == opCorrelationID && len(n.set) == 1 {
			for id := range n.set {
				return id, true
			}
		}
	}
	return "", false
}
