package message

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// AppendJSON appends a decoded AMQP value. What JSON has no type for, and every
// key, is a string with the text of [Value.String].
func AppendJSON(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(b, "null"...)
	case codec.Map:
		b = append(b, '{')
		for _, p := range v {
			b = append(AppendJSON(append(appendJSONText(b, p.Key), ':'), p.Value), ',')
		}
		return append(bytes.TrimSuffix(b, []byte{','}), '}')
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = append(AppendJSON(b, item), ',')
		}
		return append(bytes.TrimSuffix(b, []byte{','}), ']')
	case codec.Array:
		return AppendJSON(b, v.Items)
	case codec.Described:
		return AppendJSON(b, v.Value)
	case bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, codec.Timestamp:
		return fmt.Append(b, v)
	case float32, float64:
		switch number, err := json.Marshal(v); {
		case err != nil: // not finite
		case bytes.ContainsAny(number, ".e"):
			return append(b, number...)
		default: // so that it comes back as a double
			return append(append(b, number...), ".0"...)
		}
	}
	return appendJSONText(b, value)
}

func appendJSONText(b []byte, value any) []byte {
	buf := bytes.NewBuffer(b)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(Render(value)) // no string fails
	return bytes.TrimSuffix(buf.Bytes(), []byte{'\n'})
}

// ParseJSON reverses [AppendJSON] as far as JSON tells: a whole number is an int
// if it fits one and else a long, and any other is a double. An object keeps its order.
func ParseJSON(text []byte) (any, error) {
	if len(text) > codec.MaxValues && countSeparators(text) >= codec.MaxValues {
		return nil, jms.Errorf(jms.Invalid, "cannot read the body as JSON: %v", errTooManyValues)
	}
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text))}
	p.UseNumber()
	value, err := p.value(0)
	switch {
	case !utf8.Valid(text):
		err = errors.New("it is not UTF-8")
	case errors.Is(err, io.EOF):
		err = errors.New("it ends too early")
	case err == nil && len(bytes.TrimLeft(text[p.InputOffset():], " \t\r\n")) > 0:
		err = errors.New("more follows its end")
	}
	if err != nil {
		return nil, jms.Errorf(jms.Invalid, "cannot read the body as JSON: %v", err)
	}
	return value, nil
}

var errTooManyValues = fmt.Errorf("it has more than the limit of %d keys and values", codec.MaxValues)

// countSeparators is less than the number of keys and values, and far quicker to find.
func countSeparators(text []byte) (count int) {
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == ':'):
			count++
		}
	}
	return count
}

type jsonParser struct {
	*json.Decoder
	values int
}

func (p *jsonParser) value(depth int) (any, error) {
	if p.values++; p.values > codec.MaxValues {
		return nil, errTooManyValues
	}
	token, err := p.Token()
	switch token := token.(type) {
	case json.Number:
		return parseJSONNumber(string(token))
	case json.Delim:
		items, err := p.items(depth + 1)
		if err != nil || token == '[' {
			return items, err
		}
		return pairUp(items)
	}
	return token, err
}

// items reads up to the closing bracket. An object's keys are items too.
func (p *jsonParser) items(depth int) ([]any, error) {
	if depth > codec.MaxDepth {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d", codec.MaxDepth)
	}
	items := []any{}
	for p.More() {
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := p.Token()
	return items, err
}

func pairUp(items []any) (codec.Map, error) {
	entries, seen := make(codec.Map, len(items)/2), make(map[any]bool, len(items)/2)
	for i := range entries {
		key := items[2*i]
		if seen[key] {
			return nil, fmt.Errorf("an object has the key %.100q twice", key)
		}
		entries[i], seen[key] = codec.Pair{Key: key, Value: items[2*i+1]}, true
	}
	return entries, nil
}

func parseJSONNumber(text string) (number any, err error) {
	if strings.ContainsAny(text, ".eE") {
		number, err = strconv.ParseFloat(text, 64)
	} else if n, tooLarge := strconv.ParseInt(text, 10, 32); tooLarge == nil {
		number = int32(n)
	} else {
		number, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("the number %.40s fits no long or double: send it as a string", text)
	}
	return number, nil
}
