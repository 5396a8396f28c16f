package stomp

import (
	"encoding/base64"
	"errors"
	"strconv"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// ActiveMQ writes a map as the XStream library does, with the Java type of each value:
//
//	{"map":{"entry":[{"string":["name","Ann"]},{"string":"age","int":21}]}}
//
// A list of one is written as that one, and an empty map as "".

func object(key string, value any) codec.Map { return codec.Map{{Key: key, Value: value}} }

func toXStream(m codec.Map) codec.Map {
	entries := make([]any, len(m))
	for i, p := range m {
		switch javaType := javaTypeOf(p.Value); javaType {
		case "string":
			entries[i] = object("string", []any{p.Key, p.Value})
		case "null":
			entries[i] = append(object("string", p.Key), object(javaType, "")...)
		default:
			entries[i] = append(object("string", p.Key), object(javaType, p.Value)...)
		}
	}
	switch len(entries) {
	case 0:
		return object("map", "")
	case 1:
		return object("map", object("entry", entries[0]))
	}
	return object("map", object("entry", entries))
}

func javaTypeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int8:
		return "byte"
	case int16, uint8:
		return "short"
	case int32, uint16:
		return "int"
	case int64, uint32, uint64, codec.Timestamp:
		return "long"
	case float32:
		return "float"
	case float64:
		return "double"
	case codec.Char:
		return "char"
	case []byte:
		return "byte-array"
	case codec.Map:
		return "map"
	case []any, codec.Array:
		return "list"
	}
	return "string"
}

// xstreamEntries reports false for a plain object.
func xstreamEntries(m codec.Map) ([]any, bool) {
	inner := listOf(m.Get("map"))
	if len(m) != 1 || len(inner) != 1 {
		return nil, false
	}
	if text, isText := inner[0].(string); isText {
		return nil, text == ""
	}
	wrapper, _ := inner[0].(codec.Map)
	return listOf(wrapper.Get("entry")), len(wrapper) == 1 && wrapper.Get("entry") != nil
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// fromXStream keeps the last of a repeated key, as a Java map does.
func fromXStream(entries []any) (codec.Map, error) {
	m, places := codec.Map{}, map[string]int{}
	for i, entry := range entries {
		key, value, err := readXStreamEntry(entry)
		if err != nil {
			return nil, jms.Errorf(jms.Invalid, `cannot read entry %d of the map in ActiveMQ's shape: %.200v`, i+1, err)
		}
		if place, repeated := places[key]; repeated {
			m[place].Value = value
		} else {
			places[key], m = len(m), append(m, codec.Pair{Key: key, Value: value})
		}
	}
	return m, nil
}

func readXStreamEntry(entry any) (key string, value any, err error) {
	fields, _ := entry.(codec.Map)
	texts := listOf(fields.Get("string"))
	switch {
	case len(fields) == 1 && len(texts) == 2:
		value = message.Render(texts[1])
	case len(fields) == 2 && len(texts) == 1 && texts[0] != nil:
		typed := fields[1]
		if typed.Key == "string" {
			typed = fields[0]
		}
		value, err = parseJava(typed.Key, typed.Value)
	default:
		err = errors.New(`it must be like {"string":["key","text"]} or {"string":"key","int":1}`)
	}
	if err != nil {
		return "", nil, err
	}
	return message.Render(texts[0]), value, nil
}

// parseJava goes by a value's text, since XStream quotes some numbers and not others.
func parseJava(javaType, value any) (any, error) {
	switch text := message.Render(value); javaType {
	case "null":
		return nil, nil
	case "map", "list":
		return value, nil
	case "boolean":
		return strconv.ParseBool(text)
	case "byte":
		n, err := strconv.ParseInt(text, 10, 8)
		return int8(n), err
	case "short":
		n, err := strconv.ParseInt(text, 10, 16)
		return int16(n), err
	case "int":
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	case "long":
		return strconv.ParseInt(text, 10, 64)
	case "float":
		f, err := strconv.ParseFloat(text, 32)
		return float32(f), err
	case "double":
		return strconv.ParseFloat(text, 64)
	case "byte-array":
		return base64.StdEncoding.DecodeString(text)
	case "char":
		if chars := []rune(text); len(chars) == 1 {
			return codec.Char(chars[0]), nil
		}
		return nil, errors.New("a char must be one character")
	}
	return nil, errors.New("its type is none that a MapMessage can hold")
}
