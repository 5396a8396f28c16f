package selector

import (
	"fmt"
	"slices"
	"strconv"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

// Miss says why the selector is FALSE or unknown for a message. It returns "" if it is TRUE.
func (s *Selector) Miss(v *message.View) string {
	if s == nil {
		return ""
	}
	e := evaluator{converts: s.converts}
	defer e.release()
	t, facts := e.explain(s.root, v)
	if t == isTrue {
		return ""
	}
	return facts.Conclude("the selector ("+syntax.Excerpt(s.text)+")", t == isUnknown)
}

// explain is [evaluator.test] that also returns what decided the outcome.
func (e *evaluator) explain(n *node, v *message.View) (result truth, facts syntax.Facts) {
	switch n.op {
	case opNot:
		t, facts := e.explain(n.operands[0], v)
		return t.not(), facts
	case opAnd, opOr:
		and := n.op == opAnd
		result = truthOf(and)
		for _, operand := range n.operands {
			t, more := e.explain(operand, v)
			if t == truthOf(!and) {
				return t, more
			}
			if and && t < result {
				result, facts = t, nil
			} else if !and {
				result = max(result, t)
			}
			if !and || t == result {
				facts.Add(more...)
			}
		}
		return result, facts
	}
	return e.test(n, v), e.factsOf(n, n, v)
}

// factsOf describes the properties and headers under a node, which is an operand of parent or that itself.
func (e *evaluator) factsOf(n, parent *node, v *message.View) (facts syntax.Facts) {
	if n.op == opProperty || n.op.isHeader() {
		return syntax.Facts{e.fact(n, parent, v)}
	}
	for _, operand := range n.operands {
		facts.Add(e.factsOf(operand, n, v)...)
	}
	return facts
}

func (e *evaluator) fact(n, parent *node, v *message.View) string {
	name, x := fmt.Sprintf("%.40q", n.name), e.value(n, v)
	for header, known := range headers {
		if known.op == n.op {
			name = header
		}
	}
	if x.Type == message.NullField {
		return "the message has no property " + name
	}
	fact := name + " is " + describe(x)
	if (parent.op == opLike || parent.op == opIn) && x.Type != message.StringField {
		return fact + ", and LIKE and IN need a string"
	}
	i := slices.IndexFunc(parent.operands, func(operand *node) bool { return operand.op == opLiteral })
	if i < 0 {
		return fact
	}
	literal := parent.operands[i].literal
	if e.convert(parent.op, &x, &literal); x.Type == literal.Type || (isNumber(&x) && isNumber(&literal)) {
		return fact
	}
	fact += ", which cannot be compared with " + describe(literal)
	if convertPair(parent.op, &x, &literal); x.Type == literal.Type || (isNumber(&x) && isNumber(&literal)) {
		fact += " unless the selector begins with " + strconv.Quote(jms.ConvertStrings)
	}
	return fact
}

func describe(x value) string {
	switch x.Type {
	case message.StringField:
		return "the string " + syntax.Quote(x.Text)
	case message.BoolField:
		return "the boolean " + strconv.FormatBool(x.Int != 0)
	case message.IntField, message.LongField:
		return fmt.Sprint("the number ", x.Int)
	case message.FloatField:
		return fmt.Sprint("the number ", float32(x.Float))
	case message.DoubleField:
		return fmt.Sprint("the number ", x.Float)
	}
	return "a value of a type that JMS does not have"
}
