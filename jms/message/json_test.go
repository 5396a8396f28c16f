package message_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestParseJSON(t *testing.T) {
	got, err := message.ParseJSON([]byte(` {"z":[2147483647,2147483648,-0.0,1e2,null],"a":{},"":"\u0000ü"}` + "\r\n"))
	equal(t, "error", err, nil)
	equal(t, "value", got, any(codec.Map{
		{Key: "z", Value: []any{int32(math.MaxInt32), int64(math.MaxInt32 + 1), 0.0, 100.0, nil}},
		{Key: "a", Value: codec.Map{}}, {Key: "", Value: "\x00ü"},
	}))
}

func TestParseJSONNamesTheCause(t *testing.T) {
	for text, says := range map[string]string{
		"":                      "ends too early",
		`{"a":[1`:               "ends too early",
		`{"a"}`:                 "invalid character",
		`{1:2}`:                 "invalid character",
		"0\f":                   "more follows",
		`[1}`:                   "invalid character",
		`{} {}`:                 "more follows",
		"[\"\xff\"]":            "not UTF-8",
		`{"a":1,"a":2}`:         `the key "a" twice`,
		`[9223372036854775808]`: "send it as a string",
		`[1e999]`:               "send it as a string",
		strings.Repeat("[", 101) + strings.Repeat("]", 101): "limit of 100",
		"[" + strings.Repeat("0,", codec.MaxValues) + "0]":  "limit of 1048576",
	} {
		if _, err := message.ParseJSON([]byte(text)); jms.CodeOf(err) != jms.Invalid || !strings.Contains(err.Error(), says) {
			t.Errorf("%.30s: got %v, want %q", text, err, says)
		}
	}
}

func TestAppendJSONHasTextForEveryType(t *testing.T) {
	value := codec.Map{
		{Key: int32(1), Value: codec.Char('ü')}, {Key: codec.Symbol("s"), Value: codec.UUID{}},
		{Key: nil, Value: codec.Described{Descriptor: uint64(1), Value: uint64(math.MaxUint64)}},
		{Key: "a", Value: codec.Array{Items: []any{math.Inf(1), "<\xff"}}},
	}
	equal(t, "JSON", string(message.AppendJSON(nil, value)),
		`{"1":"ü","s":"00000000-0000-0000-0000-000000000000","":18446744073709551615,"a":["+Inf","<\ufffd"]}`)
}

func TestAStreamsSectionsShareOneLimit(t *testing.T) {
	half := message.StreamOf(make([]any, codec.MaxValues/2))
	_, ok := half.Structure()
	equal(t, "one", ok, true)
	half.Data = slices.Concat(half.Data, half.Data)
	_, ok = half.Structure()
	equal(t, "two", ok, false)
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,2.0,"x",null,{"b":true}]}`))
	f.Add([]byte(strings.Repeat("[", codec.MaxDepth) + strings.Repeat("]", codec.MaxDepth)))
	f.Fuzz(func(t *testing.T, text []byte) {
		fuzztest.LimitAllocation(t, len(text))
		value, err := message.ParseJSON(text)
		if err != nil {
			return
		}
		r := codec.NewReader(codec.AppendValue(nil, value))
		again, err := message.ParseJSON(message.AppendJSON(nil, r.Value()))
		equal(t, "valid", json.Valid(text), true)
		equal(t, "error", err, nil)
		equal(t, "value", again, value)
	})
}

func TestSeparatorsInAStringAreNoValues(t *testing.T) {
	text := `"` + strings.Repeat(",:", codec.MaxValues)
	if value, err := message.ParseJSON([]byte(`"\` + text + `"`)); err != nil || value != text {
		t.Errorf("got %.20q, error %v", value, err)
	}
}
