package api

import (
	"cmp"
	"encoding/json"
	"time"
)

// Content is what a sender decides of a message. The keys are those of "jetbus receive --json".
type Content struct {
	MessageID     string `json:"messageId,omitempty"`
	CorrelationID string `json:"correlationId,omitempty"`
	To            string `json:"to,omitempty"`
	ReplyTo       string `json:"replyTo,omitempty"`
	Type          string `json:"type,omitempty"`
	ContentType   string `json:"contentType,omitempty"`
	GroupID       string `json:"groupId,omitempty"`
	Priority      *uint8 `json:"priority,omitempty"`
	// Properties is an object of strings, numbers and booleans.
	Properties json.RawMessage `json:"properties,omitempty"`

	// At most one of the bodies is set. Value is a map, a list or another AMQP value.
	Text  *string         `json:"text,omitempty"`
	Bytes []byte          `json:"bytes,omitzero"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Outgoing is a message to send, or to test rules with.
type Outgoing struct {
	Content
	// TTL and Delay are times such as "30s".
	TTL   string `json:"ttl,omitempty"`
	Delay string `json:"delay,omitempty"`
}

// Message is one that the broker holds.
type Message struct {
	Sequence uint64 `json:"sequence"`
	// State is "ready", "locked", "deferred" or "scheduled".
	State    string    `json:"state"`
	Enqueued time.Time `json:"enqueued"`
	// Due is a scheduled message's.
	Due     time.Time `json:"due,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// DeliveryCount is 0 for a message that no consumer has had.
	DeliveryCount uint32 `json:"deliveryCount"`
	Size          int    `json:"size"`
	// BodyType is "none", "text", "bytes", "map", "stream" or "object".
	BodyType string `json:"bodyType"`
	Content
	// Truncated says that the body is cut short. Of a Value, Text then has the start.
	Truncated bool `json:"truncated,omitempty"`
}

// Messages is a page of them.
type Messages struct {
	Items []Message `json:"items"`
	// Next is the sequence number to go on from, unless the end was reached.
	Next uint64 `json:"next,omitempty"`
}

// Selection says which messages to work on. With neither a selector nor sequence numbers, it is all.
type Selection struct {
	Selector  string   `json:"selector,omitempty"`
	Sequences []uint64 `json:"sequences,omitzero"`
	// Reason is for dead-lettering.
	Reason string `json:"reason,omitempty"`
	// Cursor is that of the last [Progress].
	Cursor string `json:"cursor,omitempty"`
}

// Progress is what one request did of a longer work.
type Progress struct {
	Count int `json:"count"`
	// Skipped were selected, but a consumer holds them.
	Skipped int `json:"skipped"`
	// Refused counts the dead letters that cannot be resubmitted, and Refusal says why for the first.
	Refused int    `json:"refused"`
	Refusal string `json:"refusal,omitempty"`
	// Cursor is set if the request has to be repeated with it.
	Cursor string `json:"cursor,omitempty"`
}

// Then adds the next request's progress to that of those before it.
func (p Progress) Then(next Progress) Progress {
	return Progress{
		Count: p.Count + next.Count, Skipped: p.Skipped + next.Skipped,
		Refused: p.Refused + next.Refused, Refusal: cmp.Or(p.Refusal, next.Refusal), Cursor: next.Cursor,
	}
}

// Verdict is what one subscription would do with a message.
type Verdict struct {
	Subscription string `json:"subscription"`
	Copies       []Copy `json:"copies"`
	// Reasons say why it would get none, or a dead letter.
	Reasons []string `json:"reasons"`
}

// Copy is a message as it would enter a subscription.
type Copy struct {
	Rule       string          `json:"rule"`
	Properties json.RawMessage `json:"properties"`
}
