package client

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"
	"unicode/utf8"
)

// Outgoing is a message to send, which is always persistent.
type Outgoing struct {
	// Body makes a text message if it is valid UTF-8, and else a bytes message.
	Body          []byte
	Priority      uint8
	TTL           time.Duration
	CorrelationID string
	ReplyTo       string
	Group, Type   string
	// Properties are strings, and over AMQP also int64, float64 and bool.
	Properties map[string]any
}

func (m *Outgoing) isText() bool { return utf8.Valid(m.Body) }

// Incoming is a message that was received.
type Incoming struct {
	MessageID     string    `json:"messageId,omitempty"`
	CorrelationID string    `json:"correlationId,omitempty"`
	ReplyTo       string    `json:"replyTo,omitempty"`
	Type          string    `json:"type,omitempty"`
	ContentType   string    `json:"contentType,omitempty"`
	GroupID       string    `json:"groupId,omitempty"`
	Priority      uint8     `json:"priority"`
	Persistent    bool      `json:"persistent"`
	Timestamp     time.Time `json:"timestamp,omitzero"`
	Expires       time.Time `json:"expires,omitzero"`
	// DeliveryCount is 1 the first time.
	DeliveryCount uint32 `json:"deliveryCount"`
	// Properties have types over AMQP, and are all strings over STOMP.
	Properties map[string]any `json:"properties,omitempty"`

	// At most one of the bodies is set. Value is a map, a list or another AMQP value.
	Text  *string `json:"text,omitempty"`
	Bytes []byte  `json:"bytes,omitzero"`
	Value any     `json:"value,omitempty"`
}

// Body returns the body, with a structured one as JSON.
func (m *Incoming) Body() ([]byte, error) {
	switch {
	case m.Text != nil:
		return []byte(*m.Text), nil
	case m.Value != nil:
		return json.Marshal(m.Value)
	default:
		return m.Bytes, nil
	}
}

// instant converts a time for JSON, which has none past the year 9999.
func instant(t time.Time) time.Time {
	if t = t.UTC().Truncate(time.Millisecond); t.UnixMilli() <= 0 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// plain turns a decoded AMQP value into one that JSON can hold.
func plain(value any) any {
	switch v := value.(type) {
	case nil, []byte:
		return v
	case time.Time:
		return v.UnixMilli()
	case fmt.Stringer:
		return v.String()
	}
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[fmt.Sprint(key.Interface())] = plain(entry.Interface())
		}
		return entries
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i).Interface())
		}
		return items
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return fmt.Sprint(value)
		}
	case reflect.Struct: // a described value
		return fmt.Sprint(value)
	}
	return value
}
