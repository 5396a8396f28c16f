package rule

import (
	"strings"

	"jetbus/jms"
	"jetbus/jms/syntax"
)

// parser descends through this grammar; parser_value.go has sum.
//
//	action    = {(SET property "=" sum | REMOVE property) {";" | ","}}
//	or        = and {OR and}
//	and       = not {AND not}
//	not       = NOT not | predicate
//	predicate = EXISTS "(" property ")" | sum [comparison sum | IS [NOT] NULL
//	          | [NOT] IN "(" sum {"," sum} ")" | [NOT] LIKE sum [ESCAPE sum]]
type parser struct {
	syntax.Lexer
	parameters map[string]value
}

var dialect = syntax.Dialect{
	Keywords:   []string{"AND", "ESCAPE", "EXISTS", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "REMOVE", "SET", "TRUE"},
	Symbols:    []string{"<>", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ",", ";", "."},
	ScanNumber: scanNumber,
	Brackets:   true,
	Parameters: true,
}

var comparisons = map[string]op{
	"=": opEqual, "<>": opNotEqual, "!=": opNotEqual, "<": opLess, "<=": opLessOrEqual, ">": opGreater, ">=": opGreaterOrEqual,
}

func newParser(what string, e jms.Expression) (*parser, error) {
	values, err := constants(what, e.Parameters)
	if err != nil {
		return nil, err
	}
	p := &parser{Lexer: syntax.NewLexer(&dialect, what, e.Text), parameters: map[string]value{}}
	for i, parameter := range e.Parameters {
		name := strings.ToLower(strings.TrimPrefix(parameter.Name, "@"))
		if _, repeated := p.parameters[name]; repeated {
			return nil, jms.Errorf(jms.Invalid, "invalid %s: the parameter %.40q is given twice", what, parameter.Name)
		}
		p.parameters[name] = values[i]
	}
	return p, nil
}

func parseFilter(e jms.Expression) (node, error) {
	p, err := newParser("filter", e)
	if err != nil {
		return node{}, err
	}
	root := p.or()
	if p.Token.Kind != syntax.End {
		p.Expected("an operator or the end")
	}
	return p.asCondition(root), p.Err
}

func parseAction(e jms.Expression) ([]statement, error) {
	p, err := newParser("action", e)
	if err != nil {
		return nil, err
	}
	var action []statement
	for p.Token.Kind != syntax.End {
		if len(action) == MaxStatements {
			p.Fail(p.Token.Start, "it has more than %d statements", MaxStatements)
		}
		action = append(action, p.statement())
		for p.At(";") || p.At(",") {
			p.Advance()
		}
	}
	return action, p.Err
}

func (p *parser) statement() (s statement) {
	sets := p.Accept("SET")
	if !sets && !p.Accept("REMOVE") {
		p.Expected("SET or REMOVE")
	}
	start := p.Token.Start
	target := p.reference()
	if s.target = target.property; target.op != opProperty {
		p.Fail(start, "the name of the property to change must be a constant")
	}
	if sets {
		p.Expect("=")
		s.value = p.value()
	}
	if system := s.target.system(); system != nil {
		if !system.writable {
			p.Fail(start, "%v is read-only", s.target)
		}
		if _, err := system.accept(s.value.constant); err != nil {
			p.Fail(int(s.value.offset), "%v", err)
		}
	}
	return s
}

func (p *parser) or() node { return p.junction("OR", opOr, p.and) }

func (p *parser) and() node { return p.junction("AND", opAnd, p.not) }

func (p *parser) junction(keyword string, operator op, term func() node) node {
	first := term()
	if !p.At(keyword) {
		return first
	}
	n := nodeOf(operator, p.asCondition(first))
	for p.Accept(keyword) {
		n.operands = append(n.operands, p.asCondition(term()))
	}
	return n
}

func (p *parser) not() node {
	if start := p.Token.Start; p.Accept("NOT") {
		return nodeOf(opNot, p.asCondition(syntax.Nested(&p.Lexer, start, p.not)))
	}
	return p.predicate()
}

func (p *parser) predicate() node {
	if p.Accept("EXISTS") {
		p.Expect("(")
		n := nodeOf(opExists, p.reference())
		p.Expect(")")
		return n
	}
	left := p.sum()
	if operator, ok := comparisons[p.Token.Text]; ok && p.Token.Kind == syntax.Reserved {
		p.Advance()
		return comparison(operator, p.asValue(left), p.value())
	}
	if p.Accept("IS") {
		negated := p.Accept("NOT")
		p.Expect("NULL")
		return negatedIf(negated, nodeOf(opIsNull, p.asValue(left)))
	}
	switch negated := p.Accept("NOT"); {
	case p.Accept("IN"):
		return negatedIf(negated, p.in(p.asValue(left)))
	case p.Accept("LIKE"):
		return negatedIf(negated, p.like(p.asValue(left)))
	case negated:
		p.Expected("IN or LIKE")
	}
	return left
}

func comparison(operator op, left, right node) node {
	for _, sides := range [...][2]*node{{&left, &right}, {&right, &left}} {
		if operator == opEqual && sides[0].op == opProperty && sides[1].op == opConstant {
			return node{op: opHas, offset: left.offset, property: sides[0].property, constant: sides[1].constant}
		}
	}
	return nodeOf(operator, left, right)
}

func (p *parser) in(left node) node {
	n := nodeOf(opIn, left)
	p.Expect("(")
	for more := true; more; more = p.Accept(",") {
		n.operands = append(n.operands, p.value())
	}
	p.Expect(")")
	return n
}

// like checks, and if it can compiles, what of the pattern and the escape is constant.
func (p *parser) like(left node) node {
	pattern := p.value()
	n := nodeOf(opLike, left, pattern)
	escape, constant := syntax.NoEscape, pattern.op == opConstant
	var err error
	if p.Accept("ESCAPE") {
		operand := p.value()
		n.operands = append(n.operands, operand)
		if operand.op != opConstant {
			constant = false
		} else if escape, err = escapeOf(operand.constant); err != nil {
			p.Fail(int(operand.offset), "%v", err)
		}
	}
	if constant {
		if n.pattern, err = patternOf(pattern.constant, escape); err != nil {
			p.Fail(int(pattern.offset), "%v", err)
		}
	}
	return n
}

func negatedIf(negated bool, n node) node {
	if negated {
		return nodeOf(opNot, n)
	}
	return n
}

// asCondition and asValue check what could be either until its end was seen,
// since both may stand in parentheses.
func (p *parser) asCondition(n node) node {
	if !n.op.isCondition() {
		p.Fail(int(n.offset), "expected a condition, found a value; compare it, as in x = TRUE")
	}
	return n
}

func (p *parser) asValue(n node) node {
	if n.op.isCondition() {
		p.Fail(int(n.offset), "expected a value, found a condition")
	}
	return n
}
