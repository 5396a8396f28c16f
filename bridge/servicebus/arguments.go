package servicebus

import (
	"math"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// arguments reads a map in a request. All the maps of one request share its
// first failure, so an operation checks once, at the end.
type arguments struct {
	entries codec.Map
	err     *error
}

func (a arguments) fail(err error) {
	if *a.err == nil {
		*a.err = err
	}
}

func (a arguments) has(key string) bool { return a.entries.Get(key) != nil }

// argument returns the value under a key, which must be there and convert to what is described.
func argument[T any](a arguments, key, what string, convert func(any) (T, bool)) T {
	value, ok := convert(a.entries.Get(key))
	if !ok {
		a.fail(jms.Errorf(jms.Invalid, "the request needs %s, which is %s", key, what))
	}
	return value
}

func as[T any](value any) (T, bool) {
	v, ok := value.(T)
	return v, ok
}

// each converts the items of an array or a list, which the SDKs mix up.
func each[T any](convert func(any) (T, bool)) func(any) ([]T, bool) {
	return func(value any) ([]T, bool) {
		items, ok := value.([]any)
		if array, isArray := value.(codec.Array); isArray {
			items, ok = array.Items, true
		}
		converted := make([]T, len(items))
		for i := 0; ok && i < len(items); i++ {
			converted[i], ok = convert(items[i])
		}
		return converted, ok
	}
}

// textOf also takes bytes, which is how Python may hold text.
func textOf(value any) (string, bool) {
	if b, ok := value.([]byte); ok {
		return string(b), utf8.Valid(b)
	}
	return codec.TextOf(value)
}

func naturalOf(value any) (uint64, bool) {
	n, ok := integerOf(value)
	return uint64(n), ok && n >= 0
}

func (a arguments) text(key string) string { return argument(a, key, "a string", textOf) }

func (a arguments) optionalText(key string) string {
	if !a.has(key) {
		return ""
	}
	return a.text(key)
}

func (a arguments) count(key string) int {
	return int(min(argument(a, key, "an integer that is not negative", naturalOf), math.MaxInt32))
}

func (a arguments) time(key string) jms.Time {
	return jms.Time(argument(a, key, "a timestamp", as[codec.Timestamp]))
}

func (a arguments) bytes(key string) []byte { return argument(a, key, "a binary", as[[]byte]) }

// nested returns a map within this one, which is empty if it is absent.
func (a arguments) nested(key string) arguments {
	if !a.has(key) {
		return arguments{nil, a.err}
	}
	return arguments{argument(a, key, "a map", as[codec.Map]), a.err}
}

func (a arguments) page() jms.Page { return jms.Page{Skip: a.count("skip"), Top: a.count("top")} }

func (a arguments) sequences() []uint64 {
	return argument(a, "sequence-numbers", "an array of longs that are not negative", each(naturalOf))
}

func (a arguments) tokens() []jms.LockToken {
	return argument(a, "lock-tokens", "an array of uuids", each(func(value any) (jms.LockToken, bool) {
		id, ok := value.(codec.UUID)
		return tokenOf(id), ok
	}))
}
