// Package api has the bodies of the REST API, for the broker and the command line alike.
//
// Their keys are a promise to users, which rest/openapi.yaml spells out.
package api

import "time"

// Settings have the keys and the values of the configuration file. In an update, null unsets one.
type Settings = map[string]any

// Entity is a queue, a topic or a subscription as it is now.
type Entity struct {
	// Kind is "queue", "topic" or "subscription".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Topic is a subscription's.
	Topic string `json:"topic,omitempty"`
	// Settings are its own, and Effective adds what it inherits.
	Settings  Settings  `json:"settings"`
	Effective Settings  `json:"effective"`
	Created   time.Time `json:"created"`
	Updated   time.Time `json:"updated"`
	Accessed  time.Time `json:"accessed"`
	Depth
	// Oldest is when the oldest message arrived, or its delivery delay ended.
	Oldest        time.Time `json:"oldest,omitzero"`
	Consumers     int       `json:"consumers"`
	Subscriptions int       `json:"subscriptions"`
	Counters      Counters  `json:"counters"`
	// Notices say why messages may be stuck. A list leaves them out.
	Notices []string `json:"notices,omitempty"`
}

// Depth counts messages by their state. Each is in one count.
type Depth struct {
	Ready       int   `json:"ready"`
	Locked      int   `json:"locked"`
	Deferred    int   `json:"deferred"`
	Scheduled   int   `json:"scheduled"`
	DeadLetters int   `json:"deadLetters"`
	Bytes       int64 `json:"bytes"`
}

// Counters count messages since this node began to serve the namespace. Two readings give a rate.
type Counters struct {
	Enqueued     uint64 `json:"enqueued"`
	Delivered    uint64 `json:"delivered"`
	Completed    uint64 `json:"completed"`
	Redelivered  uint64 `json:"redelivered"`
	DeadLettered uint64 `json:"deadLettered"`
	Expired      uint64 `json:"expired"`
}

// Page is a part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	// More says that the list goes on.
	More bool `json:"more"`
}

// Error is the body of every refusal.
type Error struct {
	// Code is the class of refusal, such as "not-found".
	Code    string `json:"code"`
	Message string `json:"message"`
	// Path is the keys that lead to a mistake in definitions.
	Path []string `json:"path,omitempty"`
}
