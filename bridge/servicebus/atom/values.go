package atom

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
	"jetbus/jms/definition/iso8601"
	"jetbus/jms/message/codec"
)

// writeValues writes a rule's parameters or properties, and is nil without any.
func (x *exchange) writeValues(name string, values []jms.NamedValue) *element {
	if len(values) == 0 {
		return nil
	}
	list := node(name)
	for _, v := range values {
		schemaType, text := formatValue(v.Value)
		namespace := schemaNamespace
		switch {
		case schemaType == "guid":
			namespace = serializationNamespace
		case schemaType == "long" && x.lacksLong():
			schemaType = "int"
		}
		// JavaScript cuts off a prefix of exactly this length.
		value := leaf("Value", text).with("i:type", "d6p1:"+schemaType).with("xmlns:d6p1", namespace)
		list.add(node("KeyValueOfstringanyType", leaf("Key", v.Name), value))
	}
	return list
}

// lacksLong reports whether the client fails on a long, but reads an int of any
// size. No spelling suits all: .NET fails on an int of more than 32 bits.
func (x *exchange) lacksLong() bool {
	agent := x.request.UserAgent()
	return strings.Contains(agent, "azsdk-go-") || strings.Contains(agent, "azsdk-js-")
}

func formatValue(value any) (schemaType, text string) {
	switch v := value.(type) {
	case bool:
		return "boolean", strconv.FormatBool(v)
	case int32:
		return "int", strconv.Itoa(int(v))
	case int64:
		return "long", strconv.FormatInt(v, 10)
	case float64:
		return "double", strings.NewReplacer("+Inf", "INF", "Inf", "INF").Replace(strconv.FormatFloat(v, 'g', -1, 64))
	case jms.Time:
		return "dateTime", formatTime(v)
	case time.Duration:
		return "duration", iso8601.FormatDuration(v)
	case [16]byte:
		return "guid", string(codec.AppendUUIDText(nil, v))
	default:
		return "string", fmt.Sprint(v)
	}
}

func readValues(list *element) (values []jms.NamedValue, err error) {
	for _, pair := range list.children("KeyValueOfstringanyType") {
		name, given := pair.child("Key").text(), pair.child("Value")
		if name == "" || given == nil {
			return nil, jms.Errorf(jms.Invalid, "%s: %.100q: needs both a Key and a Value", list.XMLName.Local, name)
		}
		value, ok := parseValue(given.schemaType(), given.text())
		if !ok {
			return nil, jms.Errorf(jms.Invalid, "%s: %.100q: cannot read %.100q as the type %.100q; "+
				"the types are string, boolean, int, long, double, dateTime, duration and guid",
				list.XMLName.Local, name, given.text(), given.schemaType())
		}
		values = append(values, jms.NamedValue{Name: name, Value: value})
	}
	return values, nil
}

func parseValue(schemaType, text string) (value any, ok bool) {
	trimmed := strings.TrimSpace(text)
	switch schemaType {
	case "string", "":
		return text, true
	case "boolean":
		b, err := entity.ParseBool(trimmed)
		return b, err == nil
	case "int", "long":
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if schemaType == "int" && n >= math.MinInt32 && n <= math.MaxInt32 { // Go calls every integer an int
			return int32(n), err == nil
		}
		return n, err == nil
	case "double":
		f, err := strconv.ParseFloat(trimmed, 64)
		return f, err == nil
	case "dateTime":
		t, err := parseTime(trimmed)
		return jms.TimeOf(t), err == nil
	case "duration":
		d, err := iso8601.ParseDuration(trimmed)
		return d, err == nil
	case "guid":
		if id, ok := codec.ParseUUID(trimmed); ok {
			return [16]byte(id), true
		}
	}
	return nil, false
}
