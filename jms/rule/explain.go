package rule

import (
	"fmt"
	"slices"

	"jetbus/jms"
	"jetbus/jms/syntax"
)

// Explainer says why rules do not match one message.
type Explainer struct {
	evaluator evaluator
	// Cost is the work so far, in about the time that it takes to look at a byte.
	Cost int64
}

// Explain returns an explainer for a message.
func Explain(a *Arrival) *Explainer {
	return &Explainer{evaluator: evaluator{reader: reader{Arrival: *a}}}
}

// Miss says why a rule's filter is false or unknown. It returns "" if that is
// true or fails, of which [Index.Route] tells.
func (x *Explainer) Miss(r *Rule) string {
	const costOfWords = 512
	e, d := &x.evaluator, &r.definition
	e.joined, e.searched = 0, 0
	t, facts := e.explain(&r.filter)
	x.Cost += int64(costOfWords+16*sizeOf(d)+e.joined) + e.searched
	subject := fmt.Sprintf("rule %q", d.Name)
	switch {
	case t == isTrue || t == hasFailed:
		return ""
	case d.Filter.Kind == jms.FalseFilter:
		return subject + " has the false filter, which matches nothing"
	case d.Filter.Kind == jms.SQLFilter:
		subject += " (" + syntax.Excerpt(d.Filter.SQL.Text) + ")"
	}
	return facts.Conclude(subject, t == isUnknown)
}

// explain is [evaluator.test] that also returns what decided the outcome.
func (e *evaluator) explain(n *node) (result truth, facts syntax.Facts) {
	switch n.op {
	case opNot:
		t, facts := e.explain(&n.operands[0])
		return t.not(), facts
	case opAnd, opOr:
		return syntax.Junction(n.op == opAnd, isFalse, isTrue, len(n.operands), func(i int) (truth, syntax.Facts) { return e.explain(&n.operands[i]) })
	}
	result, _ = e.test(n)
	return result, e.factsOf(n, result)
}

// factsOf describes the properties that a comparison reads.
func (e *evaluator) factsOf(n *node, result truth) (facts syntax.Facts) {
	if n.op == opHas {
		return syntax.Facts{e.fact(n.property, opEqual, n.constant, result)}
	}
	var constant value
	if i := slices.IndexFunc(n.operands, func(operand node) bool { return operand.op == opConstant }); i >= 0 {
		constant = n.operands[i].constant
	}
	for i := range n.operands {
		if operand := &n.operands[i]; operand.op == opProperty {
			facts.Add(e.fact(operand.property, n.op, constant, result))
		} else {
			facts.Add(e.factsOf(operand, result)...)
		}
	}
	return facts
}

// fact describes a property, which an operator takes with a constant. That is null if there is none.
func (e *evaluator) fact(p property, operator op, constant value, result truth) string {
	v, exists := e.get(p)
	if !exists {
		return fmt.Sprintf("the message has no property %v", p)
	}
	fact := fmt.Sprintf("%v is %s", p, v.describe())
	switch _, ordered := order(v, constant); {
	case v.kind == nullKind || result == isTrue || !operator.isCondition():
	case operator == opLike && v.kind != stringKind:
		fact += ", and LIKE needs a string"
	case operator == opLike || constant.kind == nullKind:
	case !ordered:
		fact += ", which cannot be compared with " + constant.describe()
	case operator == opEqual:
		fact += ", not " + constant.describe()
	}
	return fact
}

func (v value) describe() string {
	switch v.kind {
	case nullKind, otherKind:
		return v.kind.String()
	case stringKind:
		return "the string " + syntax.Quote(v.text)
	case integerKind, doubleKind:
		return "the number " + format(v)
	case boolKind:
		return "the boolean " + format(v)
	}
	return v.kind.String() + ", " + format(v)
}
