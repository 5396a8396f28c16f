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
		return syntax.Junction(n.op == opAnd, isFalse, isTrue, len(n.operands), func(i int) (truth, syntax.Facts) { return e.explain(n.operands[i], v) })
	}
	return e.test(n, v), e.factsOf(n, opNone, value{}, v)
}

// factsOf describes the properties and headers under a node, which an operator takes
// with a literal. That is null if there is none.
func (e *evaluator) factsOf(n *node, operator op, literal value, v *message.View) (facts syntax.Facts) {
	if n.op == opProperty || n.op.isHeader() {
		return syntax.Facts{e.fact(n.title(), e.value(n, v), operator, literal)}
	}
	literal = value{}
	if i := slices.IndexFunc(n.operands, func(operand *node) bool { return operand.op == opLiteral }); i >= 0 {
		literal = n.operands[i].literal
	}
	for _, operand := range n.operands {
		facts.Add(e.factsOf(operand, n.op, literal, v)...)
	}
	return facts
}

func (n *node) title() string {
	for name, header := range headers {
		if header.op == n.op {
			return name
		}
	}
	return fmt.Sprintf("%.40q", n.name)
}

func (e *evaluator) fact(name string, x value, operator op, literal value) string {
	fact := name + " is " + describe(x)
	alike := func() bool { return x.Type == literal.Type || (isNumber(&x) && isNumber(&literal)) }
	switch {
	case x.Type == message.NullField:
		return "the message has no property " + name
	case (operator == opLike || operator == opIn) && x.Type != message.StringField:
		return fact + ", and LIKE and IN need a string"
	case !operator.isCondition() || literal.Type == message.NullField:
		return fact
	}
	clash := ", which cannot be compared with " + describe(literal)
	if e.convert(operator, &x, &literal); alike() {
		return fact
	}
	if convertPair(operator, &x, &literal); alike() {
		clash += " unless the selector begins with " + strconv.Quote(jms.ConvertStrings)
	}
	return fact + clash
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
