package rule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"jetbus/jms/syntax"
)

// The grammar of values.
//
//	sum      = product {("+" | "-") product}
//	product  = signed {("*" | "/" | "%") signed}
//	signed   = ("+" | "-") signed | primary
//	primary  = literal | parameter | property | newid "(" ")" | "(" or ")"
//	property = [(sys | user) "."] identifier | (property | p) "(" sum ")"

func (p *parser) value() node { return p.asValue(p.sum()) }

func (p *parser) sum() node { return p.arithmetic(p.product, "+", "-") }

func (p *parser) product() node { return p.arithmetic(p.signed, "*", "/", "%") }

func (p *parser) arithmetic(operand func() node, operators ...string) node {
	first := operand()
	if !slices.ContainsFunc(operators, p.At) {
		return first
	}
	n := nodeOf(opArithmetic, p.asValue(first))
	for slices.ContainsFunc(operators, p.At) {
		operator := p.Advance().Text[0]
		next := p.asValue(operand())
		next.operator = operator
		n.operands = append(n.operands, next)
	}
	return n
}

func (p *parser) signed() node {
	start := p.Token.Start
	n := p.unplaced(start)
	n.offset = int32(start)
	return n
}

// unplaced is signed, but for the offset.
func (p *parser) unplaced(start int) node {
	if !p.At("+") && !p.At("-") {
		return p.primary()
	}
	sign, operator := p.Advance().Text, opPlus
	if p.atNumber() {
		return p.number(sign)
	}
	if sign == "-" {
		operator = opMinus
	}
	return nodeOf(operator, p.asValue(syntax.Nested(&p.Lexer, start, p.signed)))
}

func (p *parser) primary() node {
	switch t := p.Token; {
	case p.atNumber():
		return p.number("")
	case t.Kind == syntax.String:
		return node{constant: stringValue([]byte(p.Advance().Text))}
	case t.Kind == syntax.Parameter:
		v, ok := p.parameters[strings.ToLower(p.Advance().Text)]
		if !ok {
			p.Fail(t.Start, "the parameter %s has no value", p.Describe(t))
		}
		return node{constant: v}
	case t.Kind == syntax.Identifier:
		return p.named()
	case p.Accept("TRUE") || p.Accept("FALSE"):
		return node{constant: boolValue(t.Text == "TRUE")}
	case p.Accept("("):
		n := syntax.Nested(&p.Lexer, t.Start, p.or)
		p.Expect(")")
		return n
	case !p.Accept("NULL"):
		p.Expected("a value")
	}
	return node{}
}

// reference parses a property.
func (p *parser) reference() node {
	start := p.Token.Start
	if p.Token.Kind != syntax.Identifier {
		p.Expected("a property")
	}
	n := p.named()
	if n.op == opNewID {
		p.Fail(start, "expected a property, found newid()")
	}
	n.offset = int32(start)
	return n
}

// named parses a property or a call.
func (p *parser) named() node {
	name := p.Advance()
	if p.Accept("(") {
		n := p.call(name)
		p.Expect(")")
		return n
	}
	scope := "user"
	if p.Accept(".") {
		if scope = name.Text; !isScope(scope) {
			p.Fail(name.Start, "the scope %s is neither sys nor user; put a name with a dot in [brackets]", p.Describe(name))
		}
		if p.Token.Kind != syntax.Identifier {
			p.Expected("the name of a property")
		}
		name = p.Advance()
	}
	property, err := propertyIn(scope, name.Text)
	if err != nil {
		p.Fail(name.Start, "%v", err)
	}
	return node{op: opProperty, property: property}
}

func (p *parser) call(function syntax.Token) node {
	switch strings.ToLower(function.Text) {
	case "newid":
		return node{op: opNewID}
	case "p", "property":
		name := syntax.Nested(&p.Lexer, function.Start, p.value)
		if name.op != opConstant {
			return nodeOf(opNamedProperty, name)
		}
		property, err := propertyNamed(name.constant)
		if err != nil {
			p.Fail(int(name.offset), "%v", err)
		}
		return node{op: opProperty, property: property}
	default:
		p.Fail(function.Start, "there is no function %s, only newid, property and p", p.Describe(function))
		return node{}
	}
}

var numberSyntax = regexp.MustCompile(`^\d*(\.\d*)?([eE][+-]?\d+)?`)

func scanNumber(text string) (syntax.Kind, string) {
	literal := numberSyntax.FindString(text)
	if strings.ContainsAny(literal, ".eE") {
		return syntax.Approximate, literal
	}
	return syntax.Exact, literal
}

func (p *parser) atNumber() bool {
	return p.Token.Kind == syntax.Exact || p.Token.Kind == syntax.Approximate
}

// number takes the sign, since the least integer has no positive counterpart.
func (p *parser) number(sign string) node {
	t := p.Advance()
	if t.Kind == syntax.Exact {
		n, err := strconv.ParseInt(sign+t.Text, 10, 64)
		if err != nil {
			p.Fail(t.Start, "the number %s is out of the range of a 64-bit integer", p.Describe(t))
		}
		return node{constant: integerValue(n)}
	}
	f, err := strconv.ParseFloat(sign+t.Text, 64)
	if err != nil {
		p.Fail(t.Start, "the number %s is out of the range of a double", p.Describe(t))
	}
	return node{constant: doubleValue(f)}
}
