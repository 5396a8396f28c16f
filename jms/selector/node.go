package selector

import (
	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

// node is one operation of a compiled selector. It is not an interface, since a
// view that went through a dynamic call would have to live on the heap.
type node struct {
	op op
	// class and offset, in bytes of the text, serve the type checks.
	class  class
	offset int

	operands []*node

	literal   message.Field       // opLiteral
	name      string              // opProperty
	operators []op                // opArithmetic: operators[i] precedes operands[i+1]
	set       map[string]struct{} // opIn
	pattern   *syntax.Pattern     // opLike
}

type op uint8

const (
	opNone op = iota
	opLiteral
	opProperty

	// Header fields.
	opCorrelationID
	opDeliveryCount
	opDeliveryMode
	opDeliveryTime
	opExpiration
	opGroupID
	opGroupSeq
	opMessageID
	opPriority
	opRedelivered
	opTimestamp
	opType
	opUserID

	// Numbers. AND, OR and opArithmetic take any number of operands, so that a
	// long run of them is a loop and not a recursion.
	opPlus
	opMinus
	opArithmetic

	// The operators within opArithmetic.
	opAdd
	opSubtract
	opMultiply
	opDivide
	opRemainder

	// Conditions.
	opAnd
	opOr
	opNot
	opEqual
	opNotEqual
	opLess
	opLessOrEqual
	opGreater
	opGreaterOrEqual
	opBetween
	opNotBetween
	opIn
	opLike
	opIsNull
)

func (o op) isHeader() bool { return o >= opCorrelationID && o <= opUserID }

func (o op) isCondition() bool { return o >= opAnd }

// class is what is known of a value's type before there is a message.
type class uint8

const (
	anyClass class = iota
	boolClass
	numberClass
	stringClass
)

func (c class) String() string {
	return [...]string{"a value", "a boolean", "a number", "a string"}[c]
}
