package selector

import (
	"unicode/utf8"

	"jetbus/jms/message"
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
	lexer
	depth int
}

var (
	comparisons = map[string]op{
		"=": opEqual, "<>": opNotEqual, "<": opLess, "<=": opLessOrEqual, ">": opGreater, ">=": opGreaterOrEqual,
	}
	additions       = map[string]op{"+": opAdd, "-": opSubtract}
	multiplications = map[string]op{"*": opMultiply, "/": opDivide, "%": opRemainder}
	signs           = map[string]op{"+": opPlus, "-": opMinus}
)

func parse(text string) (*node, error) {
	p := parser{lexer: newLexer(text)}
	root := p.or()
	if p.token.kind != endToken {
		p.expected("an operator or the end")
	}
	p.require(boolClass, "a selector", root)
	return root, p.err
}

func (p *parser) or() *node { return p.junction("OR", opOr, p.and) }

func (p *parser) and() *node { return p.junction("AND", opAnd, p.not) }

func (p *parser) junction(keyword string, operator op, term func() *node) *node {
	terms := []*node{term()}
	for p.accept(keyword) {
		terms = append(terms, term())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	p.require(boolClass, keyword, terms...)
	return condition(operator, terms...)
}

func (p *parser) not() *node {
	start := p.token.start
	if !p.accept("NOT") {
		return p.predicate()
	}
	operand := p.nested(start, p.not)
	p.require(boolClass, "NOT", operand)
	return &node{op: opNot, class: boolClass, offset: start, operands: []*node{operand}}
}

func (p *parser) predicate() *node {
	left := p.sum()
	// Each further link of a chain such as a = b = c holds the ones before it.
	for links := 0; ; links++ {
		start := p.token.start
		n := p.predicateOn(left)
		if n == nil {
			return left
		}
		p.checkDepth(start, p.depth+links)
		left = n
	}
}

// predicateOn returns nil if no predicate follows.
func (p *parser) predicateOn(left *node) *node {
	if operator := p.operator(comparisons); operator != opNone {
		return p.comparison(operator, left)
	}
	if p.accept("IS") {
		negated := p.accept("NOT")
		p.expect("NULL")
		return negateIf(negated, condition(opIsNull, left))
	}
	switch negated := p.accept("NOT"); {
	case p.accept("BETWEEN"):
		return p.between(left, negated)
	case p.accept("IN"):
		return negateIf(negated, p.in(left))
	case p.accept("LIKE"):
		return negateIf(negated, p.like(left))
	case negated:
		p.expected("BETWEEN, IN or LIKE")
	}
	return nil
}

func (p *parser) comparison(operator op, left *node) *node {
	symbol := p.advance()
	right := p.sum()
	switch {
	case operator != opEqual && operator != opNotEqual:
		p.require(numberClass, symbol.text, left, right)
	case left.op.isHeader() || right.op.isHeader():
		// Portable selectors try JMSDeliveryMode as both a string and a number.
	case left.class != right.class && left.class != anyClass && right.class != anyClass:
		p.fail(symbol.start, "cannot compare %s with %s", left.class, right.class)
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
	p.expect("AND")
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
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		n.set[comparedWith(left, p.stringLiteral().text)] = struct{}{}
	}
	p.expect(")")
	return n
}

func (p *parser) like(left *node) *node {
	p.require(stringClass, "LIKE", left)
	source, escape := p.stringLiteral(), noEscape
	if p.accept("ESCAPE") {
		t := p.stringLiteral()
		if utf8.RuneCountInString(t.text) != 1 {
			p.fail(t.start, "ESCAPE needs exactly one character")
		}
		escape, _ = utf8.DecodeRuneInString(t.text)
	}
	n := condition(opLike, left)
	var err error
	if n.pattern, err = compilePattern(source.text, escape); err != nil {
		p.fail(source.start, "%v", err)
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
	p.require(numberClass, p.token.text, first)
	n := &node{op: opArithmetic, class: numberClass, offset: first.offset, operands: []*node{first}}
	for p.operator(operators) != opNone {
		symbol := p.advance().text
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
	symbol := p.advance()
	if p.token.kind == exactToken || p.token.kind == approximateToken {
		return p.number(symbol.start, sign == opMinus)
	}
	operand := p.nested(symbol.start, p.signed)
	p.require(numberClass, symbol.text, operand)
	return &node{op: sign, class: numberClass, offset: symbol.start, operands: []*node{operand}}
}

func (p *parser) primary() *node {
	switch t := p.token; {
	case t.kind == exactToken || t.kind == approximateToken:
		return p.number(t.start, false)
	case t.kind == stringToken:
		return &node{op: opLiteral, class: stringClass, offset: t.start, literal: stringValue(p.advance().text)}
	case t.kind == identifierToken:
		return identifier(p.advance())
	case p.accept("TRUE") || p.accept("FALSE"):
		return &node{op: opLiteral, class: boolClass, offset: t.start, literal: truthOf(t.text == "TRUE").value()}
	case p.accept("("):
		n := p.nested(t.start, p.or)
		p.expect(")")
		n.offset = t.start
		return n
	case p.at("NULL"):
		p.fail(t.start, "NULL is not a value; use IS NULL or IS NOT NULL")
	default:
		p.expected("a value")
	}
	return &node{}
}

func (p *parser) number(start int, negative bool) *node {
	t, convert := p.token, parseExact
	if t.kind == approximateToken {
		convert = parseApproximate
	}
	literal, err := convert(t.text, negative)
	if err != nil {
		p.fail(start, "the number %s %v", p.describe(t), err)
	}
	p.advance()
	return &node{op: opLiteral, class: numberClass, offset: start, literal: literal}
}

func identifier(t token) *node {
	if h, ok := headers[t.text]; ok {
		return &node{op: h.op, class: h.class, offset: t.start}
	}
	return &node{op: opProperty, offset: t.start, name: t.text}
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

// nested parses one level down. Past the limit the lexer is at the end, which
// stops the descent.
func (p *parser) nested(start int, rule func() *node) *node {
	p.depth++
	p.checkDepth(start, p.depth)
	n := rule()
	p.depth--
	return n
}

func (p *parser) checkDepth(offset, depth int) {
	if depth > MaxDepth {
		p.fail(offset, "it is nested more than %d levels deep", MaxDepth)
	}
}

// require refuses operands that cannot be of the wanted class for any message.
func (p *parser) require(want class, user string, operands ...*node) {
	for _, n := range operands {
		if n.class != want && n.class != anyClass {
			p.fail(n.offset, "%s needs %s, not %s", user, want, n.class)
		}
	}
}

func (p *parser) at(reserved string) bool {
	return p.token.kind == reservedToken && p.token.text == reserved
}

// operator looks the current token up, without moving on.
func (p *parser) operator(operators map[string]op) op {
	if p.token.kind != reservedToken {
		return opNone
	}
	return operators[p.token.text]
}

func (p *parser) accept(reserved string) bool {
	found := p.at(reserved)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(reserved string) {
	if !p.accept(reserved) {
		p.expected(`"` + reserved + `"`)
	}
}

func (p *parser) stringLiteral() token {
	if p.token.kind != stringToken {
		p.expected("a string in single quotes")
	}
	return p.advance()
}

func (p *parser) expected(what string) {
	p.fail(p.token.start, "expected %s, found %s", what, p.describe(p.token))
}
