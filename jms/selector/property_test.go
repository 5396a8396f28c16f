package selector_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// term is a selector's text together with its value, which a naive reference
// works out in Go's own types. nil is NULL, and unknown.
type term struct {
	text  string
	value any
}

// generator draws terms over the properties of one message.
type generator struct {
	t     *rapid.T
	props props
}

func oneOf[E any](t *rapid.T, choices ...E) E { return rapid.SampledFrom(choices).Draw(t, "choice") }

func (g generator) property() term {
	name := oneOf(g.t, "a", "b", "c")
	return term{name, g.props[name]}
}

func (g generator) number(depth int) term {
	switch rapid.IntRange(0, min(depth, 1)*2+1).Draw(g.t, "form") {
	case 0:
		return g.property()
	case 1:
		return oneOf(g.t,
			term{"0", int32(0)}, term{"-1", int32(-1)}, term{"7", int32(7)}, term{"2147483647", int32(math.MaxInt32)},
			term{"3L", int64(3)}, term{"4294967297", int64(1<<32 + 1)}, term{"0.1f", float32(0.1)}, term{"0.1", 0.1})
	case 2:
		x := g.number(depth - 1)
		return term{"-(" + x.text + ")", reference("*", x.value, int32(-1))}
	default:
		a, operator, b := g.number(depth-1), oneOf(g.t, "+", "-", "*", "/", "%"), g.number(depth-1)
		return term{fmt.Sprintf("(%s %s %s)", a.text, operator, b.text), reference(operator, a.value, b.value)}
	}
}

func (g generator) condition(depth int) term {
	switch rapid.IntRange(0, min(depth, 1)*3+4).Draw(g.t, "form") {
	case 0:
		p := g.property()
		return oneOf(g.t, term{p.text + " IS NULL", p.value == nil}, term{p.text + " = 'x'", reference("=", p.value, "x")},
			term{p.text + " NOT IN ('x', 'z')", notIn(p.value)})
	case 1:
		p := g.property()
		if _, ok := p.value.(bool); !ok {
			p.value = nil
		}
		return p
	case 2, 3:
		a, operator, b := g.number(2), oneOf(g.t, "=", "<>", "<", "<=", ">", ">="), g.number(2)
		return term{a.text + " " + operator + " " + b.text, reference(operator, a.value, b.value)}
	case 4:
		x, low, high := g.number(1), g.number(1), g.number(1)
		bounds := " BETWEEN " + low.text + " AND " + high.text
		return oneOf(g.t,
			term{x.text + bounds, and(reference(">=", x.value, low.value), reference("<=", x.value, high.value))},
			term{x.text + " NOT" + bounds, or(reference("<", x.value, low.value), reference(">", x.value, high.value))})
	case 5:
		x := g.condition(depth - 1)
		return term{"NOT " + x.text, not(x.value)}
	default:
		a, b, c := g.condition(depth-1), g.condition(depth-1), g.condition(depth-1)
		return oneOf(g.t,
			term{fmt.Sprintf("(%s OR %s AND %s)", a.text, b.text, c.text), or(a.value, and(b.value, c.value))},
			term{fmt.Sprintf("(%s AND %s OR %s)", a.text, b.text, c.text), or(and(a.value, b.value), c.value)})
	}
}

func not(a any) any {
	if a == nil {
		return nil
	}
	return a == false
}

func and(a, b any) any {
	switch {
	case a == false || b == false:
		return false
	case a == nil || b == nil:
		return nil
	}
	return true
}

func or(a, b any) any { return not(and(not(a), not(b))) }

func is[N any](v any) bool { _, ok := v.(N); return ok }

func isNumber(v any) bool { return is[int32](v) || is[int64](v) || is[float32](v) || is[float64](v) }

func reference(operator string, a, b any) any {
	switch {
	case a == nil || b == nil:
		return nil
	case !isNumber(a) || !isNumber(b):
		if strings.ContainsAny(operator, "+-*/%") {
			return nil
		}
		return fmt.Sprintf("%T", a) == fmt.Sprintf("%T", b) && ((operator == "=" && a == b) || (operator == "<>" && a != b))
	case is[float64](a) || is[float64](b):
		return operate(operator, a, b, math.Mod)
	case is[float32](a) || is[float32](b):
		return operate(operator, a, b, func(x, y float32) float32 { return float32(math.Mod(float64(x), float64(y))) })
	case (operator == "/" || operator == "%") && convert[int64](b) == 0:
		return nil
	case is[int64](a) || is[int64](b):
		return operate(operator, a, b, func(x, y int64) int64 { return x % y })
	}
	return operate(operator, a, b, func(x, y int32) int32 { return x % y })
}

type number interface {
	int32 | int64 | float32 | float64
}

func convert[N number](v any) N {
	switch v := v.(type) {
	case int32:
		return N(v)
	case int64:
		return N(v)
	case float32:
		return N(v)
	}
	return N(v.(float64))
}

func operate[N number](operator string, a, b any, remainder func(N, N) N) any {
	x, y := convert[N](a), convert[N](b)
	switch operator {
	case "/":
		return x / y
	case "%":
		return remainder(x, y)
	}
	return map[string]any{
		"+": x + y, "-": x - y, "*": x * y, "=": x == y, "<>": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y,
	}[operator]
}

func TestAgreesWithANaiveEvaluator(t *testing.T) {
	values := rapid.OneOf(
		rapid.Int32().AsAny(), rapid.Int64().AsAny(), rapid.Float32().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{nil, true, false, "x", "y", math.NaN(), int32(math.MinInt32), int64(math.MinInt64)}),
	)
	rapid.Check(t, func(t *rapid.T) {
		g := generator{t, props{"a": values.Draw(t, "a"), "b": values.Draw(t, "b"), "c": values.Draw(t, "c")}}
		v := sections{props: g.props}.view(t)
		for range 20 {
			c := g.condition(2)
			if got, want := evaluate(t, c.text, v), (map[any]truth{true: T, false: F, nil: U})[c.value]; got != want {
				t.Fatalf("%s is %s, want %s", c.text, got, want)
			}
		}
	})
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	join := func(t *rapid.T, parts ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 7).Draw(t, "parts"), "")
	}
	toRegexp := strings.NewReplacer("!%", "%", "%", ".*", "_", ".")
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			pattern := join(t, "%", "a", "_", "é", "!%")
			s := compile(t, "s LIKE '"+pattern+"' ESCAPE '!'")
			expression := regexp.MustCompile("(?s)^" + toRegexp.Replace(pattern) + "$")
			for range 10 {
				text := join(t, "a", "é", "%", "😀", "\n", "\xc3", "\xa9")
				if got := s.Matches(sections{props: props{"s": text}}.view(t)); got != expression.MatchString(text) {
					t.Fatalf("%q LIKE %q is %t", text, pattern, got)
				}
			}
		}
	})
}

func notIn(v any) any {
	if text, ok := v.(string); ok {
		return text != "x" && text != "z"
	}
	return nil
}
