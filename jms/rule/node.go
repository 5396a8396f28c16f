package rule

import "jetbus/jms/syntax"

// node is one operation of a compiled filter or action.
type node struct {
	op op
	// operator joins an operand of opArithmetic to those before it: + - * / or %.
	operator byte
	// offset is in bytes of the text, for the parser's errors.
	offset int32

	property property        // opProperty, opHas
	constant value           // opConstant, opHas
	pattern  *syntax.Pattern // opLike, unless it is computed
	operands []node
}

type op uint8

// AND, OR and opArithmetic take any number of operands, so that a long run of
// them is a loop and not a recursion.
const (
	opConstant op = iota
	opProperty
	opNamedProperty // p(operand)
	opNewID
	opArithmetic
	opPlus
	opMinus

	// Conditions.
	opAnd // true if it has no operands
	opOr  // false if it has no operands
	opNot
	opHas // property = constant
	opEqual
	opNotEqual
	opLess
	opLessOrEqual
	opGreater
	opGreaterOrEqual
	opIn
	opLike // the text, the pattern and perhaps the escape
	opIsNull
	opExists
)

func (o op) isCondition() bool { return o >= opAnd }

func nodeOf(o op, operands ...node) node {
	return node{op: o, offset: operands[0].offset, operands: operands}
}

// statement is a SET. A REMOVE sets null.
type statement struct {
	target property
	value  node
}
