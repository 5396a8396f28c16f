package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/definition"
)

func unmarshal(text []byte, into any) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return invalid("the body is not UTF-8 text")
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return invalid("the body must be a JSON object, such as {}")
	}
	if err := decodeWhole(text, into); err != nil {
		return err
	}
	return checkKeys(decoderOf(outline(text)), reflect.TypeOf(into).Elem(), nil)
}

func decodeWhole(text []byte, into any) error {
	// A decoder copies its input, and a message may be huge. It has no number that needs one.
	if _, isMessage := into.(*api.Outgoing); isMessage && len(text) > maxBody {
		if err := json.Unmarshal(text, into); err != nil {
			return explain(err, text)
		}
		return nil
	}
	decoder := decoderOf(text)
	if err := decoder.Decode(into); err != nil {
		return explain(err, text)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return invalid("more follows the end of the body's JSON object")
	}
	return nil
}

// outline empties the strings of valid JSON that are too long to be keys.
func outline(text []byte) []byte {
	var kept []byte
	from, opened := 0, -1
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] != '"':
		case opened < 0:
			opened = i
		case i-opened > maxBody:
			kept, from, opened = append(kept, text[from:opened+1]...), i, -1
		default:
			opened = -1
		}
	}
	if kept == nil {
		return text
	}
	return append(kept, text[from:]...)
}

func decoderOf(text []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	return d
}

func explain(err error, text []byte) error {
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("line %d of the body is not JSON: %v", bytes.Count(text[:e.Offset-1], []byte("\n"))+1, e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s cannot be this %.60s: it must be %s", strings.TrimPrefix(e.Field, "Content."), e.Value, typeName(e.Type))
	}
	if jms.CodeOf(err) != jms.Internal {
		return err
	}
	return invalid("cannot read the body as JSON: %v", err)
}

func typeName(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case kind == reflect.Slice:
		return "an array"
	case kind == reflect.Map || kind == reflect.Struct:
		return "an object"
	}
	return "a whole number in its range"
}

var anyType = reflect.TypeFor[any]()

// skipped is a value that is passed over.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// checkKeys reads a value that has been decoded as t. It refuses what package json lets pass:
// a key that is unknown or differs in case, and one that comes twice.
func checkKeys(d *json.Decoder, t reflect.Type, path []string) error {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		return d.Decode(new(skipped)) // a message's body or properties may be huge, and have a parser of their own
	}
	opening, _ := d.Token() // it has been read once
	if _, nested := opening.(json.Delim); !nested {
		return nil
	}
	fields, seen := fieldsOf(t), map[string]bool{}
	for d.More() {
		inner, at := anyType, path
		if opening == json.Delim('{') {
			token, _ := d.Token()
			key, _ := token.(string)
			switch at = append(path, key); { //nolint:gocritic // the keys share one stack
			case seen[key]:
				return definition.Within(definition.Errorf("", "comes twice"), at...)
			case fields[key] != nil:
				inner = fields[key]
			case len(fields) > 0:
				return definition.Within(definition.Unknown(key, "a key of this request", slices.Sorted(maps.Keys(fields))), at...)
			}
			seen[key] = true
		}
		if err := checkKeys(d, inner, at); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// fieldsOf returns a struct's keys with their types. One without tags checks its keys itself.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = f.Type
		}
	}
	return fields
}
