package rule

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestCopies(t *testing.T) {
	var x Index[string]
	add := func(to, name string, d jms.Rule) {
		d.Name = name
		x.Add(to, compile(t, d))
	}
	add("a", "halve", action("SET quantity = quantity / 2; SET sys.TimeToLive = '01:00'"))
	add("a", "all", jms.Rule{})
	add("a", "sql", sql("quantity = 10"))
	add("a", "correlation", correlation("sale"))
	add("a", "double", action("SET quantity = quantity * 2"))
	add("b", "none", jms.Rule{Filter: jms.Filter{Kind: jms.FalseFilter}})
	add("c", "first", sql("1/0 = 1"))
	add("c", "second", action("SET a = 1/0"))
	add("c", "blank action", action(" "))

	var got []string
	for _, c := range x.Route(sale.arrival(), []Copy[string]{{To: "earlier", Expires: now}}) {
		v := message.ViewOf(sale.encode(), c.Changes, 0)
		got = append(got, fmt.Sprintf("%s %q %d %v %v", c.To, v.Property("RuleName").Text, v.Property("quantity").Int, c.Expires.Sub(now), c.Err))
	}
	want := []string{
		`earlier "" 10 0s <nil>`,
		`a "halve" 5 1h0m0s <nil>`,
		`a "" 10 1m0s <nil>`,
		`a "double" 20 1m0s <nil>`,
		`c "" 10 1m0s the filter of rule "first" failed: division by zero`,
		`c "" 10 1m0s <nil>`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if sql, correlation := x.Counts(); x.Len() != 9 || sql != 8 || correlation != 1 {
		t.Errorf("%d rules: %d SQL, %d correlation", x.Len(), sql, correlation)
	}
}

// families are sets of rules of which purchase matches only number 0.
var families = map[string]func(i int) jms.Rule{
	"sql equality": func(i int) jms.Rule { return sql(fmt.Sprintf("StoreName = 'Store%d'", i)) },
	"sql and":      func(i int) jms.Rule { return sql(fmt.Sprintf("price > 1 AND sys.Label = 'sale' AND x = %d.0", i)) },
	"sql in":       func(i int) jms.Rule { return sql(fmt.Sprintf("sys.Label = 'sale' AND x IN (%d, -%[1]d)", i)) },
	"sql or":       func(i int) jms.Rule { return sql(fmt.Sprintf("x = %d OR y = %[1]d", i)) },
	"parameter":    func(i int) jms.Rule { return sql("x = @x", named("x", int64(i))) },
	"shared label": func(i int) jms.Rule { return correlation("sale", named("StoreName", fmt.Sprint("Store", i))) },
	"own property": func(i int) jms.Rule { return correlation("", named(fmt.Sprint("p", i), true)) },
	"grid":         func(i int) jms.Rule { return correlation("", named("x", int64(i%40)), named("y", int64(i/40))) },
}

var purchase = sections{
	fields: fields{message.SubjectPlace: "sale"},
	props:  props{"StoreName": "Store0", "x": int32(0), "y": int32(0), "p0": true, "price": 2.5},
}

func indexOf(t failer, family string, count int) *Index[int] {
	x := new(Index[int])
	for i := range count {
		x.Add(i, compile(t, families[family](i)))
	}
	return x
}

func TestRouteVisitsOnlyTheRuleThatMatches(t *testing.T) {
	for family := range families {
		x, a := indexOf(t, family, 1000), purchase.arrival()
		copies := x.Route(a, nil)
		if len(copies) != 1 || copies[0].To != 0 || len(x.candidates) != 1 {
			t.Errorf("%s: %d copies from %d rules", family, len(copies), len(x.candidates))
		}
		if allocations := testing.AllocsPerRun(10, func() { x.Route(a, copies[:0]) }); allocations > 0 {
			t.Errorf("%s: %v allocations", family, allocations)
		}
	}
}

func TestWideRulesStayExactAndSmall(t *testing.T) {
	wide := sections{props: props{}}
	var equalities, lists []string
	for i := range 1500 {
		wide.props[fmt.Sprint("p", i)] = int64(i)
		equalities = append(equalities, fmt.Sprintf("p%d = %[1]d", i))
		lists = append(lists, fmt.Sprintf("p%d IN (%[1]d, -1, -2)", i))
	}
	for _, text := range []string{strings.Join(equalities, " AND "), strings.Join(lists, " AND "), strings.Join(equalities, " OR ")} {
		var x Index[int]
		x.Add(0, compile(t, sql(text)))
		if copies := x.Route(wide.arrival(), nil); len(copies) != 1 || len(x.trie) > 2000 {
			t.Errorf("%.40s: %d copies, %d branches", text, len(copies), len(x.trie))
		}
	}
}

type subscribed = entryKey[int]

// routeNaively evaluates every rule.
func routeNaively(rules []subscribed, a *Arrival) (copies []Copy[int]) {
	plain, failed := map[int]bool{}, map[int]bool{}
	for _, r := range rules {
		e := evaluator{reader: reader{Arrival: *a}}
		c, part := Copy[int]{To: r.to, Rule: r.rule, Due: a.Due, Expires: a.Expires}, "filter"
		matches, err := e.matches(r.rule)
		if matches && len(r.rule.action) > 0 {
			var acted result
			if acted, err = e.act(r.rule); err == nil {
				copies = append(copies, Copy[int]{To: r.to, Rule: r.rule, Changes: acted.changes, Due: acted.due, Expires: acted.expires})
			}
			part = "action"
		} else if matches && !plain[r.to] {
			copies, plain[r.to] = append(copies, c), true
		}
		if err != nil && !failed[r.to] {
			c.Err = jms.Errorf(jms.Invalid, "the %s of rule %q failed: %v", part, r.rule.definition.Name, err)
			copies, failed[r.to] = append(copies, c), true
		}
	}
	return copies
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "") }

func drawCondition(t *rapid.T, depth int) string {
	name := func() string { return pick(t, "a", "A", "b", "k", "\u212a", "sys.Label") }
	constant := func() string {
		return pick(t, "1", "1.0", "0", "-0.0", "1.5", "'x'", "''", "TRUE", "NULL", "'"+guidText+"'", "'2024-01-01'", "@now", "@id")
	}
	switch form := rapid.IntRange(0, 4+5*min(depth, 1)).Draw(t, "form"); form {
	case 0, 1:
		return name() + " = " + constant()
	case 2:
		return name() + " IN (" + constant() + ", " + pick(t, constant(), constant(), name(), "1/0") + ")"
	case 3:
		return "1 / " + name() + " > 0"
	case 4:
		return name() + pick(t, " IS NULL", " <> 1", " LIKE 'x%'")
	case 5:
		return "NOT " + drawCondition(t, depth-1)
	default:
		return "(" + drawCondition(t, depth-1) + pick(t, " AND ", " AND ", " OR ") + drawCondition(t, depth-1) + ")"
	}
}

func drawRule(t *rapid.T) jms.Rule {
	d := sql(drawCondition(t, 3), parameters...)
	switch rapid.IntRange(0, 7).Draw(t, "kind") {
	case 0:
		d.Filter.Kind = pick(t, jms.TrueFilter, jms.FalseFilter)
	case 1, 2:
		d = correlation(pick(t, "", "x"), named(pick(t, "a", "B"), pick[any](t, int32(1), 0.0, "x", true, now, [16]byte(guid))))
	}
	d.Action.Text = pick(t, "", "", "SET a = 1 / b; SET sys.Label = 'y'", "REMOVE b; SET sys.TimeToLive = '01:00'")
	return d
}

func drawMessage(t *rapid.T) sections {
	s := sections{fields: fields{message.SubjectPlace: pick[any](t, nil, "x", "", guidText)}, props: props{}}
	for _, name := range []string{"a", "A", "b", "K"} {
		if rapid.IntRange(0, 3).Draw(t, "present") > 0 {
			s.props[name] = pick[any](t, int32(1), uint8(0), 1.0, math.Copysign(0, -1), float32(1.5), math.NaN(), "x", "", true, nil, []byte{},
				guid, strings.ToUpper(guidText), codec.Timestamp(now), "2024-01-01T01:00:00+01:00")
		}
	}
	return s
}

func TestTheIndexAgreesWithEvaluatingEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x Index[int]
		var rules []subscribed
		for step := range 40 {
			d := drawRule(t)
			d.Name = fmt.Sprint(step)
			added := subscribed{pick(t, 0, 1, 2, 3+step, 3+step), compile(t, d)}
			x.Add(added.to, added.rule)
			x.Add(added.to, added.rule)
			if rules = append(rules, added); rapid.IntRange(0, 3).Draw(t, "remove") == 0 {
				gone := pick(t, rules...)
				x.Remove(gone.to, gone.rule)
				x.Remove(gone.to, gone.rule)
				rules = slices.DeleteFunc(rules, func(r subscribed) bool { return r == gone })
			}
			a := drawMessage(t).arrival()
			if got, want := x.Route(a, nil), routeNaively(rules, a); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
		for _, r := range rules {
			x.Remove(r.to, r.rule)
		}
		if x.Len()+x.correlation+len(x.trie)+len(x.subscribers)+len(x.userTerms) != 0 || x.systemTerms != [systemCount]int{} {
			t.Fatalf("the empty index holds %+v", x)
		}
	})
}
