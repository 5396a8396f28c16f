package api

import "time"

// Status is one namespace, and the node that serves it.
type Status struct {
	Version    string   `json:"version"`
	Node       string   `json:"node,omitempty"`
	Namespace  string   `json:"namespace"`
	Namespaces []string `json:"namespaces"`
	// User is who asked.
	User string `json:"user,omitempty"`
	Dev  bool   `json:"dev"`
	// Started is when the counters began, and Now is by the broker's clock.
	Started       time.Time `json:"started"`
	Now           time.Time `json:"now"`
	Queues        int       `json:"queues"`
	Topics        int       `json:"topics"`
	Subscriptions int       `json:"subscriptions"`
	Connections   int       `json:"connections"`
	Consumers     int       `json:"consumers"`
	Depth
	Counters Counters `json:"counters"`
	// WaitingProducers are stopped by a full destination, or slowed.
	WaitingProducers int `json:"waitingProducers"`
	// These are the journal's, in bytes. Sends are refused at DiskLimit.
	DiskLimit    int64 `json:"diskLimit"`
	DiskUsed     int64 `json:"diskUsed"`
	DiskCapacity int64 `json:"diskCapacity"`
}

// Connection is a client's.
type Connection struct {
	ID           uint64    `json:"id"`
	Protocol     string    `json:"protocol"`
	Remote       string    `json:"remote"`
	User         string    `json:"user,omitempty"`
	ClientID     string    `json:"clientId,omitempty"`
	Opened       time.Time `json:"opened,omitzero"`
	Producers    int       `json:"producers"`
	Consumers    int       `json:"consumers"`
	Locks        int       `json:"locks"`
	Transactions int       `json:"transactions"`
}

// Consumer is an open one.
type Consumer struct {
	Connection Connection `json:"connection"`
	// Kind and Address say what it reads: for a non-durable subscription, the topic or pattern.
	Kind    string `json:"kind"`
	Address string `json:"address"`
	// Temporary marks a temporary queue or a non-durable subscription, which no list of entities has.
	Temporary bool `json:"temporary"`
	// Ready counts the messages that wait there.
	Ready int `json:"ready"`
	// Mode is "peek-lock", "receive-and-delete" or "browse".
	Mode     string  `json:"mode"`
	Selector string  `json:"selector,omitempty"`
	Session  *string `json:"session,omitempty"`
	Credit   uint32  `json:"credit"`
	// Held counts its locks, of which Locks has the oldest.
	Held  int    `json:"held"`
	Locks []Lock `json:"locks"`
}

// Lock is a consumer's hold on a message.
type Lock struct {
	Sequence uint64    `json:"sequence"`
	Since    time.Time `json:"since,omitzero"`
	// Until is not set for a lock that lasts as long as its link.
	Until time.Time `json:"until,omitzero"`
}
