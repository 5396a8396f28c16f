package emulator

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/scanner"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a file. Its deepest value is at level 14.
const (
	maxSize  = 64 << 20
	maxDepth = 32
)

// reader keeps the first mistake, so that its callers check once, at the end.
// After a mistake it goes on with empty values.
type reader struct {
	text []byte
	err  error
}

// value is a part of the file. It is absent if json is nil, which null also means.
type value struct {
	*reader
	json hujson.ValueTrimmed
	// offset is where the value starts, or its parent if it is absent.
	offset int
	// owner names the entity and key the field, for a mistake.
	owner, key string
}

func readJSON(data []byte) (value, error) {
	if len(data) > maxSize {
		return value{}, fmt.Errorf("the file is larger than the limit of %d MiB", maxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return value{}, fmt.Errorf("line %d: this is not UTF-8 text; save the file as UTF-8", lineAt(text, len(text)))
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return value{}, errors.New("the file is empty")
	}
	if err := checkDepth(text); err != nil {
		return value{}, err
	}
	root, err := hujson.Parse(append(text, '\n')) // a last comment needs the end of its line
	if err != nil {
		return value{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return value{reader: &reader{text: text}}.part(root, ""), nil
}

// checkDepth keeps hujson, which has no limit, from overflowing the stack.
func checkDepth(text []byte) error {
	var s scanner.Scanner
	s.Init(bytes.NewReader(text))
	s.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Error = func(*scanner.Scanner, string) {} // hujson reports the syntax
	for depth, token := 0, s.Scan(); token != scanner.EOF; token = s.Scan() {
		switch token {
		case '[', '{':
			if depth++; depth > maxDepth {
				return fmt.Errorf("line %d, column %d: values are nested more than %d deep", s.Line, s.Column, maxDepth)
			}
		case ']', '}':
			depth--
		}
	}
	return nil
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ": ")
}

func (v value) fail(format string, args ...any) {
	if v.err == nil {
		v.err = fmt.Errorf("line %d: %s", lineAt(v.text, v.offset), join(v.owner, v.key, fmt.Sprintf(format, args...)))
	}
}

// part returns something inside v.
func (v value) part(json hujson.Value, key string) value {
	v.json, v.offset, v.key = json.Value, json.StartOffset, key
	if json.Value.Kind() == 'n' {
		v.json = nil
	}
	return v
}

func (v value) required() value {
	if v.json == nil {
		v.fail("is missing")
	}
	return v
}

// is reports whether v is present and of one of the kinds. Another kind is a mistake.
func (v value) is(kinds, wanted string) bool {
	if v.json == nil {
		return false
	}
	kind := v.json.Kind()
	if !strings.ContainsRune(kinds, rune(kind)) {
		names := map[hujson.Kind]string{'{': "an object", '[': "a list", '"': "text", '0': "a number", 't': "true", 'f': "false"}
		v.fail("must be %s, not %s", wanted, names[kind])
		return false
	}
	return true
}

// scalar returns text, a number or a Boolean as text, since .NET reads each for the others.
func (v value) scalar() string {
	if !v.is(`"0tf`, "a single value") {
		return ""
	}
	return v.json.(hujson.Literal).String()
}

func (v value) list() (items []value) {
	if v.is("[", "a list") {
		for _, item := range v.json.(*hujson.Array).Elements {
			items = append(items, v.part(item, v.key))
		}
	}
	return items
}

// members returns those of an object, each with its key as written.
func (v value) members() (members []value) {
	if v.is("{", "an object") {
		for _, m := range v.json.(*hujson.Object).Members {
			members = append(members, v.part(m.Value, m.Name.Value.(hujson.Literal).String()))
		}
	}
	return members
}

// object returns a value for each of the keys, whose case does not count. Any other key is a mistake.
func (v value) object(keys ...string) map[string]value {
	found := make(map[string]value, len(keys))
	for _, m := range v.members() {
		i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, m.key) })
		if i < 0 {
			v.offset = m.offset
			v.fail("unknown key %.100q; the keys here are %s", m.key, strings.Join(keys, ", "))
			continue
		}
		if m.key = keys[i]; found[m.key].reader != nil {
			m.fail("is given twice")
		}
		found[m.key] = m
	}
	for _, key := range keys {
		if _, ok := found[key]; !ok {
			found[key] = value{reader: v.reader, offset: v.offset, owner: v.owner, key: key}
		}
	}
	return found
}
