package rule

import (
	"testing"
	"unicode/utf8"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/message"
)

func FuzzRule(f *testing.F) {
	seed := sections{annotations: sale.annotations, fields: sale.fields, props: props{}}
	for _, name := range []string{"quantity", "price", "text", "id", "made", "wait", "offset", "cost", "blob", "letter"} {
		seed.props[name] = sale.props[name]
	}
	f.Add("quantity IN (10, 2.5) AND (sys.Label = 'sale' OR id = @id)", "SET text = made + wait; REMOVE [price]; SET b = blob", seed.encode())
	f.Add("-cost * price % 2 > 0 OR p(text) NOT LIKE '_x%' ESCAPE letter", "SET sys.ScheduledEnqueueTimeUtc = offset, SET sys.To = id", seed.encode())
	for text := range badFilters {
		f.Add(text, "", seed.encode())
	}
	for text := range badActions {
		f.Add("1=1", text, seed.encode())
	}
	f.Fuzz(func(t *testing.T, filter, action string, encoded []byte) {
		fuzztest.LimitAllocation(t, len(filter)+len(action)+len(encoded))
		d := sql(filter, parameters...)
		d.Action = jms.Expression{Text: action, Parameters: parameters}
		r, err := Compile(d)
		if err != nil {
			if jms.CodeOf(err) != jms.Invalid || !utf8.ValidString(err.Error()) {
				t.Fatalf("unfit error %q", err)
			}
			return
		}
		m, err := message.Parse(encoded)
		if err != nil {
			return
		}
		v := m.View()
		a := &Arrival{View: &v, Enqueued: now}
		var x Index[int]
		x.Add(0, r)
		copies := x.Route(a, nil)
		if want := routeNaively([]subscribed{{0, r}}, a); len(copies) != len(want) && !isRandom(&r.filter) {
			t.Fatalf("got %v, want %v", copies, want)
		}
		if why := Explain(a).Miss(r); !utf8.ValidString(why) || ((why == "") != (len(copies) > 0) && !isRandom(&r.filter)) {
			t.Fatalf("there are %d copies, but the explanation is %q", len(copies), why)
		}
		for _, c := range copies {
			head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: encoded, Changes: c.Changes, Expires: c.Expires}, now)
			if _, err := message.Parse(append(head, tail...)); err != nil && jms.CodeOf(err) == jms.Malformed {
				t.Fatal(err)
			}
		}
	})
}

func isRandom(n *node) bool {
	for i := range n.operands {
		if isRandom(&n.operands[i]) {
			return true
		}
	}
	return n.op == opNewID
}
