package rule

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"jetbus/jms"
)

var (
	errDivisionByZero = errors.New("division by zero")
	errOverflow       = errors.New("the result is out of the range of a 64-bit integer")
)

// calculate promotes its operands as C# does.
func (e *evaluator) calculate(operator byte, a, b value) (value, error) {
	switch {
	case a.kind == nullKind || b.kind == nullKind:
		return value{}, nil
	case a.kind == integerKind && b.kind == integerKind:
		n, err := calculateIntegers(operator, a.n, b.n)
		return integerValue(n), err
	case a.isNumber() && b.isNumber():
		return doubleValue(calculateDoubles(operator, a.float(), b.float())), nil
	case a.kind == stringKind && b.kind == stringKind && operator == '+':
		if e.joined += len(a.text) + len(b.text); e.joined > MaxJoined {
			return value{}, fmt.Errorf("the strings that it joins take more than the limit of %d bytes", MaxJoined)
		}
		return stringValue(slices.Concat(a.text, b.text)), nil
	}
	if v, ok := calculateTimes(operator, a.canonical(), b.canonical()); ok {
		return v, nil
	}
	return value{}, fmt.Errorf("cannot apply %c to %v and %v", operator, a.kind, b.kind)
}

func calculateIntegers(operator byte, a, b int64) (n int64, err error) {
	var overflows bool
	switch {
	case operator == '+':
		n = a + b
		overflows = (n > a) != (b > 0)
	case operator == '-':
		n = a - b
		overflows = (n < a) != (b > 0)
	case operator == '*':
		n = a * b
		overflows = a != 0 && (n/a != b || (a == -1 && b == math.MinInt64))
	case b == 0:
		return 0, errDivisionByZero
	case operator == '/':
		n = a / b
		overflows = a == math.MinInt64 && b == -1
	default:
		n = a % b
	}
	if overflows {
		return 0, errOverflow
	}
	return n, nil
}

func calculateDoubles(operator byte, a, b float64) float64 {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	default:
		return math.Mod(a, b)
	}
}

// calculateTimes adds and subtracts dates and spans, and stops at the ends of their ranges.
func calculateTimes(operator byte, a, b value) (value, bool) {
	n := a.n + b.n
	if operator == '-' {
		n = a.n - b.n
	} else if operator != '+' {
		return value{}, false
	}
	switch {
	case a.kind == spanKind && b.kind == spanKind, a.kind == dateKind && b.kind == dateKind && operator == '-':
		return spanValue(n), true
	case a.kind == dateKind && b.kind == spanKind, a.kind == spanKind && b.kind == dateKind && operator == '+':
		return dateValue(jms.Time(n)), true
	default:
		return value{}, false
	}
}

func applySign(sign op, v value) (value, error) {
	switch {
	case v.kind != nullKind && v.kind != spanKind && !v.isNumber():
		return value{}, fmt.Errorf("cannot apply a sign to %v", v.kind)
	case sign == opPlus:
		return v, nil
	case v.kind == doubleKind:
		return doubleValue(-v.float()), nil
	default:
		n, err := calculateIntegers('-', 0, v.n)
		return value{kind: v.kind, n: n}, err
	}
}
