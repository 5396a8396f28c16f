package selector

import (
	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

// parser descends through this grammar, and checks types as it goes.
//
//	or        = and {OR and}
//	and       = not {AND not}
//	not       = NOT not | predicate
//	predicate = sum {comparison sum | IS [NOT] NULL | [NOT] BETWEEN sum AND sum
//	          | [NOT] IN "(" string {"," string} ")" | [NOT] LIKE string [ESCAPE string]}
//	sum       = product {("+" | "-") product}
//	product   = signed {("*" | "/" | "%") signed}
//	signed    = ("+" | "-") signed | primary
//	primary   = literal | identifier | "(" or ")"
type parser struct {
	syntax.Lexer
	converts bool
}

var dialect = syntax.Dialect{
	Keywords:   []string{"AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"},
	Symbols:    []string{"<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ","},
	ScanNumber: scanNumber,
}

var (
	comparisons = map[string]op{
		"=": opEqual, "<>": opNotEqual, "<": opLess, "<=": opLessOrEqual, ">": opGreater, ">=": opGreaterOrEqual,
	}
	additions       = map[string]op{"+": opAdd, "-": opSubtract}
	multiplications = map[string]op{"*": opMultiply, "/": opDivide, "%": opRemainder}
	signs           = map[string]op{"+": opPlus, "-": opMinus}
)

func parse(text string, m mode) (*node, error) {
	d := dialect
	d.Hyphens = m.hyphens
	p := parser{syntax.NewLexer(&d, "selector", text), m.converts}
	root := p.or()
	if p.Token.Kind != syntax.End {
		p.Expected("an operator or the end")
	}
	p.require(boolClass, "a selector", root)
	return root, p.Err
}

func (p *parser) or() *node { return p.junction("OR", opOr, p.and) }

func (p *parser) and() *node { return p.junction("AND", opAnd, p.not) }

func (p *parser) junction(keyword string, operator op, term func() *node) *node {
	terms := []*node{term()}
	for p.Accept(keyword) {
		terms = append(terms, term())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	p.require(boolClass, keyword, terms...)
	return condition(operator, terms...)
}

func (p *parser) not() *node {
	start := p.Token.Start
	if !p.Accept("NOT") {
		return p.predicate()
	}
	operand := syntax.Nested(&p.Lexer, start, p.not)
	p.require(boolClass, "NOT", operand)
	return &node{op: opNot, class: boolClass, offset: start, operands: []*node{operand}}
}

func (p *parser) predicate() *node {
	left := p.sum()
	// Each further link of a chain such as a = b = c holds the ones before it.
	for links := 0; ; links++ {
		start := p.Token.Start
		n := p.predicateOn(left)
		if n == nil {
			return left
		}
		p.CheckDepth(start, links)
		left = n
	}
}

// predicateOn returns nil if no predicate follows.
func (p *parser) predicateOn(left *node) *node {
	if operator := p.operator(comparisons); operator != opNone {
		return p.comparison(operator, left)
	}
	if p.Accept("IS") {
		negated := p.Accept("NOT")
		p.Expect("NULL")
		return negateIf(negated, condition(opIsNull, left))
	}
	switch negated := p.Accept("NOT"); {
	case p.Accept("BETWEEN"):
		return p.between(left, negated)
	case p.Accept("IN"):
		return negateIf(negated, p.in(left))
	case p.Accept("LIKE"):
		return negateIf(negated, p.like(left))
	case negated:
		p.Expected("BETWEEN, IN or LIKE")
	}
	return nil
}

func (p *parser) comparison(operator op, left *node) *node {
	symbol := p.Advance()
	right := p.sum()
	switch {
	case operator != opEqual && operator != opNotEqual:
		p.require(numberClass, symbol.Text, left, right)
	case left.op.isHeader() || right.op.isHeader():
		// Portable selectors try JMSDeliveryMode as both a string and a number.
	case !p.canBe(left.class, right) && !p.canBe(right.class, left):
		p.Fail(symbol.Start, "cannot compare %s with %s", left.class, right.class)
	}
	for _, pair := range [...][2]*node{{left, right}, {right, left}} {
		if other := &pair[1].literal; other.Type == message.StringField {
			other.Text = []byte(comparedWith(pair[0], string(other.Text)))
		}
	}
	return condition(operator, left, right)
}

// comparedWith returns a literal as it has to read beside an identifier.
func comparedWith(identifier *node, literal string) string {
	if identifier.op == opCorrelationID {
		return message.AsCorrelationID(literal)
	}
	return literal
}

func (p *parser) between(left *node, negated bool) *node {
	low := p.sum()
	p.Expect("AND")
	n := condition(opBetween, left, low, p.sum())
	p.require(numberClass, "BETWEEN", n.operands...)
	if negated {
		n.op = opNotBetween
	}
	return n
}

func (p *parser) in(left *node) *node {
	p.require(stringClass, "IN", left)
	n := condition(opIn, left)
	n.set = map[string]struct{}{}
	p.Expect("(")
	for more := true; more; more = p.Accept(",") {
		n.set[comparedWith(left, p.stringLiteral().Text)] = struct{}{}
	}
	p.Expect(")")
	return n
}

func (p *parser) like(left *node) *node {
	p.require(stringClass, "LIKE", left)
	source, escape := p.stringLiteral(), syntax.NoEscape
	var err error
	if p.Accept("ESCAPE") {
		t := p.stringLiteral()
		if escape, err = syntax.ParseEscape(t.Text); err != nil {
			p.Fail(t.Start, "%v", err)
		}
	}
	n := condition(opLike, left)
	if n.pattern, err = syntax.CompilePattern(source.Text, escape); err != nil {
		p.Fail(source.Start, "%v", err)
	}
	return n
}

func (p *parser) sum() *node { return p.arithmetic(additions, p.product) }

func (p *parser) product() *node { return p.arithmetic(multiplications, p.signed) }

func (p *parser) arithmetic(operators map[string]op, operand func() *node) *node {
	first := operand()
	if p.operator(operators) == opNone {
		return first
	}
	p.require(numberClass, p.Token.Text, first)
	n := &node{op: opArithmetic, class: numberClass, offset: first.offset, operands: []*node{first}}
	for p.operator(operators) != opNone {
		symbol := p.Advance().Text
		next := operand()
		p.require(numberClass, symbol, next)
		n.operators, n.operands = append(n.operators, operators[symbol]), append(n.operands, next)
	}
	return n
}

func (p *parser) signed() *node {
	sign := p.operator(signs)
	if sign == opNone {
		return p.primary()
	}
	symbol := p.Advance()
	if p.Token.Kind == syntax.Exact || p.Token.Kind == syntax.Approximate {
		return p.number(symbol.Start, sign == opMinus)
	}
	operand := syntax.Nested(&p.Lexer, symbol.Start, p.signed)
	p.require(numberClass, symbol.Text, operand)
	return &node{op: sign, class: numberClass, offset: symbol.Start, operands: []*node{operand}}
}

func (p *parser) primary() *node {
	switch t := p.Token; {
	case t.Kind == syntax.Exact || t.Kind == syntax.Approximate:
		return p.number(t.Start, false)
	case t.Kind == syntax.String:
		return &node{op: opLiteral, class: stringClass, offset: t.Start, literal: stringValue(p.Advance().Text)}
	case t.Kind == syntax.Identifier:
		return identifier(p.Advance())
	case p.Accept("TRUE") || p.Accept("FALSE"):
		return &node{op: opLiteral, class: boolClass, offset: t.Start, literal: truthOf(t.Text == "TRUE").value()}
	case p.Accept("("):
		n := syntax.Nested(&p.Lexer, t.Start, p.or)
		p.Expect(")")
		n.offset = t.Start
		return n
	case p.At("NULL"):
		p.Fail(t.Start, "NULL is not a value; use IS NULL or IS NOT NULL")
	default:
		p.Expected("a value")
	}
	return &node{}
}

func (p *parser) number(start int, negative bool) *node {
	t, convert := p.Token, parseExact
	if t.Kind == syntax.Approximate {
		convert = parseApproximate
	}
	literal, err := convert(t.Text, negative)
	if err != nil {
		p.Fail(start, "the number %s %v", p.Describe(t), err)
	}
	p.Advance()
	return &node{op: opLiteral, class: numberClass, offset: start, literal: literal}
}

func identifier(t syntax.Token) *node {
	if h, ok := headers[t.Text]; ok {
		return &node{op: h.op, class: h.class, offset: t.Start}
	}
	return &node{op: opProperty, offset: t.Start, name: t.Text}
}

func condition(operator op, operands ...*node) *node {
	return &node{op: operator, class: boolClass, offset: operands[0].offset, operands: operands}
}

func negateIf(negated bool, n *node) *node {
	if negated {
		return condition(opNot, n)
	}
	return n
}

// require refuses operands that cannot be of the wanted class for any message.
func (p *parser) require(want class, user string, operands ...*node) {
	for _, n := range operands {
		if !p.canBe(want, n) {
			p.Fail(n.offset, "%s needs %s, not %s", user, want, n.class)
		}
	}
}

func (p *parser) canBe(want class, n *node) bool {
	switch {
	case n.class == want || n.class == anyClass:
		return true
	case !p.converts || n.class != stringClass:
		return false
	case n.op != opLiteral:
		return true
	case want == boolClass:
		return asBoolean(n.literal).Type == message.BoolField
	}
	return asNumber(n.literal).Type != message.StringField
}

// operator looks the current token up, without moving on.
func (p *parser) operator(operators map[string]op) op {
	if p.Token.Kind != syntax.Reserved {
		return opNone
	}
	return operators[p.Token.Text]
}

func (p *parser) stringLiteral() syntax.Token {
	if p.Token.Kind != syntax.String {
		p.Expected("a string in single quotes")
	}
	return p.Advance()
}
