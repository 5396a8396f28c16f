package broker

import "jetbus/jms"

// RenewSession extends the lock that the connection has on a session. It answers with one of Times.
type RenewSession struct {
	Address jms.Address
	Session string
}

// GetSessionState answers with the State of a session that the connection has locked.
type GetSessionState struct {
	Address jms.Address
	Session string
}

// SetSessionState replaces the state of a session that the connection has locked. Nil clears it.
type SetSessionState struct {
	Address jms.Address
	Session string
	State   []byte
}

// ListSessions answers with the Sessions that have messages or state or, if
// Since is set, those whose state was set after it.
type ListSessions struct {
	Address jms.Address
	Since   jms.Time
	jms.Page
}
