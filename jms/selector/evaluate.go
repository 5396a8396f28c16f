package selector

import (
	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

// evaluator is the state of one evaluation. The view is not part of it: escape
// analysis does not tell fields apart, and would send it to the heap with ids.
type evaluator struct {
	ids      *renderedIDs
	converts bool
	// searched counts toward [syntax.MaxSteps].
	searched int64
}

// test evaluates a node as a condition.
func (e *evaluator) test(n *node, v *message.View) truth {
	switch n.op {
	case opAnd:
		result := isTrue
		for i := 0; i < len(n.operands) && result != isFalse; i++ {
			result = min(result, e.test(n.operands[i], v))
		}
		return result
	case opOr:
		result := isFalse
		for i := 0; i < len(n.operands) && result != isTrue; i++ {
			result = max(result, e.test(n.operands[i], v))
		}
		return result
	case opNot:
		return e.test(n.operands[0], v).not()
	case opEqual, opNotEqual, opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		a, b := e.value(n.operands[0], v), e.value(n.operands[1], v)
		e.convert(n.op, &a, &b)
		return compare(n.op, &a, &b)
	case opBetween, opNotBetween:
		return e.between(n, v)
	case opIn, opLike:
		return e.testString(n, e.value(n.operands[0], v))
	case opIsNull:
		return truthOf(e.value(n.operands[0], v).Type == message.NullField)
	default:
		result := e.value(n, v)
		if e.converts {
			result = asBoolean(result)
		}
		if result.Type == message.BoolField {
			return truthOf(result.Int != 0)
		}
		return isUnknown
	}
}

// between follows the specification's two expansions, which are not each
// other's negation: both are FALSE for a string or a NaN.
func (e *evaluator) between(n *node, v *message.View) truth {
	x, low, high := e.value(n.operands[0], v), e.value(n.operands[1], v), e.value(n.operands[2], v)
	e.convert(n.op, &x, &low)
	e.convert(n.op, &x, &high)
	if n.op == opBetween {
		return min(compare(opGreaterOrEqual, &x, &low), compare(opLessOrEqual, &x, &high))
	}
	return max(compare(opLess, &x, &low), compare(opGreater, &x, &high))
}

// testString is unknown for any other type, so that NOT IN and NOT LIKE do not
// select it either. The TCK asks for that.
func (e *evaluator) testString(n *node, x value) truth {
	switch {
	case x.Type != message.StringField:
		return isUnknown
	case n.op == opLike:
		// The namespace's owner runs this, so every other client would wait for a long search.
		if e.searched += int64(n.pattern.Effort()) * int64(len(x.Text)); e.searched > syntax.MaxSteps {
			return isUnknown
		}
		return truthOf(n.pattern.Matches(x.Text))
	default:
		_, found := n.set[string(x.Text)]
		return truthOf(found)
	}
}

func (e *evaluator) value(n *node, v *message.View) value {
	switch {
	case n.op == opLiteral:
		return n.literal
	case n.op == opProperty:
		return v.Property(n.name)
	case n.op.isHeader():
		return e.header(n.op, v)
	case n.op.isCondition():
		return e.test(n, v).value()
	case n.op == opArithmetic:
		result := e.value(n.operands[0], v)
		for i, operator := range n.operators {
			operand := e.value(n.operands[i+1], v)
			e.convert(operator, &result, &operand)
			result = calculate(operator, &result, &operand)
		}
		return result
	case e.converts:
		return applySign(n.op, asNumber(e.value(n.operands[0], v)))
	default:
		return applySign(n.op, e.value(n.operands[0], v))
	}
}

func (e *evaluator) convert(operator op, a, b *value) {
	if e.converts {
		convertPair(operator, a, b)
	}
}
