package rest

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"jetbus/bridge/internal/textual"
	"jetbus/jms"
	"jetbus/jms/definition"
)

const defaultTop = 100

// query reads typed parameters, and remembers its first failure.
type query struct {
	url.Values
	err error
}

func parseQuery(raw string, r *route) (query, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return query{}, invalid("cannot read the query (%v): percent-encode its values", err)
	}
	known := append(strings.Fields(r.query), "namespace")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return query{}, invalid("%.100q %v", name, definition.Unknown(name, "a parameter of this request", known))
		}
		if len(values[name]) > 1 {
			return query{}, invalid("the parameter %s comes twice", name)
		}
	}
	return query{Values: values}, nil
}

// parameter returns absent for one that is missing.
func parameter[T any](q *query, name string, absent T, parse func(name, text string) (T, error)) T {
	if !q.Has(name) {
		return absent
	}
	value, err := parse(name, q.Get(name))
	q.err = cmp.Or(q.err, err)
	return value
}

func (q *query) number(name string, absent, least, most int) int {
	return parameter(q, name, absent, func(name, text string) (int, error) {
		n, err := textual.ParseNumber(name, text, int64(least), int64(most))
		return int(n), err
	})
}

func (q *query) sequence(name string) uint64 {
	return parameter(q, name, 0, func(name, text string) (uint64, error) {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return 0, invalid("%s must be a sequence number, not %.40q", name, text)
		}
		return n, nil
	})
}

func (q *query) size(name string, absent int) int {
	return parameter(q, name, absent, func(name, text string) (int, error) {
		n, err := definition.ParseSize(text)
		if err != nil {
			return 0, invalid("%s: %v", name, err)
		}
		return int(min(n, math.MaxInt32)), nil
	})
}

// flag refuses an empty value, lest "?dry-run" be taken for false.
func (q *query) flag(name string) bool { return parameter(q, name, false, textual.ParseBool) }

func (q *query) page() (jms.Page, error) {
	page := jms.Page{Skip: q.number("skip", 0, 0, math.MaxInt32), Top: q.number("top", defaultTop, 1, jms.MaxPage)}
	return page, q.err
}
