package rule

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"jetbus/jms/syntax"
)

// truth is ordered so that AND is the minimum and OR the maximum. A failure thus
// counts only where the other terms leave the match to it, in whatever order
// they stand. That lets the index pass over a rule by any one term of an AND.
type truth uint8

const (
	isFalse truth = iota
	isUnknown
	hasFailed // comes with an error, as no other does
	isTrue
)

func truthOf(b bool) truth {
	if b {
		return isTrue
	}
	return isFalse
}

func (t truth) not() truth {
	if t == isTrue || t == isFalse {
		return truthOf(t == isFalse)
	}
	return t
}

// evaluator applies one rule after another to a message.
type evaluator struct {
	reader
	// edits are what the current action has set so far.
	edits []edit
	// joined counts toward MaxJoined, and searched toward MaxSearched.
	joined   int
	searched int64
}

// matches starts on a rule.
func (e *evaluator) matches(r *Rule) (bool, error) {
	e.joined, e.searched = 0, 0
	t, err := e.test(&r.filter)
	return t == isTrue, err
}

func (e *evaluator) test(n *node) (truth, error) {
	switch n.op {
	case opAnd, opOr:
		return e.junction(n)
	case opNot:
		t, err := e.test(&n.operands[0])
		return t.not(), err
	case opHas:
		v, _ := e.get(n.property)
		return compare(opEqual, v, n.constant), nil
	case opExists:
		_, exists, err := e.reference(&n.operands[0])
		return outcome(truthOf(exists), err)
	}
	left, err := e.value(&n.operands[0])
	switch {
	case err != nil:
		return hasFailed, err
	case n.op == opIsNull:
		return truthOf(left.kind == nullKind), nil
	case n.op == opIn:
		return e.in(left, n.operands[1:])
	case n.op == opLike:
		return outcome(e.like(left, n))
	default:
		right, err := e.value(&n.operands[1])
		return outcome(compare(n.op, left, right), err)
	}
}

func outcome(t truth, err error) (truth, error) {
	if err != nil {
		return hasFailed, err
	}
	return t, nil
}

func (e *evaluator) junction(n *node) (result truth, cause error) {
	and := n.op == opAnd
	result = truthOf(and)
	for i := 0; i < len(n.operands) && result != truthOf(!and); i++ {
		if t, err := e.test(&n.operands[i]); (and && t < result) || (!and && t > result) {
			result, cause = t, err
		}
	}
	return result, cause
}

// in is an OR of equalities.
func (e *evaluator) in(left value, list []node) (result truth, cause error) {
	for i := 0; i < len(list) && result != isTrue; i++ {
		right, err := e.value(&list[i])
		if t, err := outcome(compare(opEqual, left, right), err); t > result {
			result, cause = t, err
		}
	}
	return result, cause
}

func compare(operator op, a, b value) truth {
	sign, ok := order(a, b)
	switch {
	case !ok:
		return isUnknown
	case sign < 0:
		return truthOf(operator == opNotEqual || operator == opLess || operator == opLessOrEqual)
	case sign > 0:
		return truthOf(operator == opNotEqual || operator == opGreater || operator == opGreaterOrEqual)
	default:
		return truthOf(operator == opEqual || operator == opLessOrEqual || operator == opGreaterOrEqual)
	}
}

func (e *evaluator) like(text value, n *node) (t truth, err error) {
	pattern := n.pattern
	if pattern == nil {
		pattern, err = e.computePattern(n.operands[1:])
	}
	if pattern == nil || text.kind != stringKind {
		return isUnknown, err
	}
	if e.searched += int64(pattern.Effort()) * int64(len(text.text)); e.searched > MaxSearched {
		return hasFailed, fmt.Errorf("its LIKE patterns may take more than the limit of %d steps", MaxSearched)
	}
	return truthOf(pattern.Matches(text.text)), nil
}

// computePattern returns nil if the pattern or the escape is unknown.
func (e *evaluator) computePattern(operands []node) (*syntax.Pattern, error) {
	pattern, err := e.value(&operands[0])
	if err != nil || pattern.kind == nullKind {
		return nil, err
	}
	if len(pattern.text) > MaxComputed {
		return nil, errComputed("pattern", pattern)
	}
	escape := syntax.NoEscape
	if len(operands) > 1 {
		v, err := e.value(&operands[1])
		if err != nil || v.kind == nullKind {
			return nil, err
		}
		if escape, err = escapeOf(v); err != nil {
			return nil, err
		}
	}
	return patternOf(pattern, escape)
}

func errComputed(what string, v value) error {
	return fmt.Errorf("the computed %s takes %d bytes, over the limit of %d", what, len(v.text), MaxComputed)
}

func patternOf(v value, escape rune) (*syntax.Pattern, error) {
	if v.kind != stringKind {
		return nil, fmt.Errorf("LIKE needs a string, not %v", v.kind)
	}
	return syntax.CompilePattern(string(v.text), escape)
}

func escapeOf(v value) (rune, error) {
	if v.kind != stringKind {
		return syntax.NoEscape, fmt.Errorf("ESCAPE needs a string, not %v", v.kind)
	}
	return syntax.ParseEscape(string(v.text))
}

func (e *evaluator) value(n *node) (value, error) {
	switch n.op {
	case opConstant:
		return n.constant, nil
	case opProperty, opNamedProperty:
		v, _, err := e.reference(n)
		return v, err
	case opNewID:
		return newID(), nil
	case opArithmetic:
		return e.arithmetic(n.operands)
	default:
		v, err := e.value(&n.operands[0])
		if err != nil {
			return value{}, err
		}
		return applySign(n.op, v)
	}
}

func (e *evaluator) arithmetic(operands []node) (value, error) {
	result, err := e.value(&operands[0])
	for i := 1; i < len(operands) && err == nil; i++ {
		var next value
		if next, err = e.value(&operands[i]); err == nil {
			result, err = e.calculate(operands[i].operator, result, next)
		}
	}
	return result, err
}

// reference reads an opProperty or an opNamedProperty.
func (e *evaluator) reference(n *node) (v value, exists bool, err error) {
	p := n.property
	if n.op == opNamedProperty {
		name, err := e.value(&n.operands[0])
		if err != nil || name.kind == nullKind {
			return value{}, false, err
		}
		if len(name.text) > MaxComputed {
			return value{}, false, errComputed("name", name)
		}
		if p, err = propertyNamed(name); err != nil {
			return value{}, false, err
		}
	}
	v, exists = e.get(p)
	return v, exists, nil
}

// newID returns a random GUID, of version 4.
func newID() value {
	id := binary.BigEndian.AppendUint64(nil, rand.Uint64()&^0xf000|0x4000)
	return value{kind: guidKind, text: binary.BigEndian.AppendUint64(id, rand.Uint64()>>2|1<<63)}
}
