package jms

import (
	"errors"
	"fmt"
)

// Code classes a refusal, so that each bridge can name it in its own protocol.
type Code uint8

// The classes of refusal.
const (
	Internal        Code = iota // the broker failed; the client did nothing wrong
	Invalid                     // a name or a value breaks a rule
	Malformed                   // a message cannot be decoded
	NotFound                    // no such entity
	NotAllowed                  // the entity or link does not permit the operation
	NotImplemented              // a feature that cannot safely be ignored
	Unauthorized                // the identity lacks the right
	TooLarge                    // a message is over the size limit
	LimitExceeded               // memory, disk or a count is at its limit
	InUse                       // another client or consumer has it
	LockLost                    // the lock ran out or was already settled
	Stopping                    // the broker is shutting down
	Exists                      // an entity or a rule has the name already
	Disabled                    // the entity's status forbids it
	NoSuchMessage               // no deferred or scheduled message has the sequence number
	SessionLocked               // another consumer has the session
	SessionLockLost             // the session's lock ran out, or was never held
	TimedOut                    // no session became free in time
	Slowed                      // too many logins have failed, so this one was not looked at
)

// Error is a refusal. Its text names the cause and is fit to show to a client.
type Error struct {
	Code Code
	Text string
}

func (e *Error) Error() string { return e.Text }

// Errorf makes an Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Text: fmt.Sprintf(format, args...)}
}

// CodeOf returns the class of err, which is Internal unless it wraps an Error.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}

// ErrStopping ends every connection at shutdown.
var ErrStopping = Errorf(Stopping, "the broker is shutting down; connect again later")

// ErrTooLarge is the refusal of a message over the limit, in the same words on
// every protocol.
func ErrTooLarge(limit int) error {
	return Errorf(TooLarge, "the message is larger than the limit of %d bytes: "+
		"send a smaller one, or raise the broker's --max-message-size", limit)
}
