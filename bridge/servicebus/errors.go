package servicebus

import (
	"fmt"
	"net/http"

	"jetbus/bridge/amqp"
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

// The conditions that Service Bus adds to those of AMQP.
const (
	argumentError         wire.Condition = "com.microsoft:argument-error"
	deadLetter            wire.Condition = "com.microsoft:dead-letter"
	entityAlreadyExists   wire.Condition = "com.microsoft:entity-already-exists"
	entityDisabled        wire.Condition = "com.microsoft:entity-disabled"
	messageLockLost       wire.Condition = "com.microsoft:message-lock-lost"
	messageNotFound       wire.Condition = "com.microsoft:message-not-found"
	serverBusy            wire.Condition = "com.microsoft:server-busy"
	sessionCannotBeLocked wire.Condition = "com.microsoft:session-cannot-be-locked"
	sessionLockLost       wire.Condition = "com.microsoft:session-lock-lost"
	timeout               wire.Condition = "com.microsoft:timeout"
)

// conditions has the refusals whose standard condition is not that of Service Bus.
var conditions = map[jms.Code]wire.Condition{
	jms.Invalid:         argumentError,
	jms.LockLost:        messageLockLost,
	jms.Exists:          entityAlreadyExists,
	jms.Disabled:        entityDisabled,
	jms.NoSuchMessage:   messageNotFound,
	jms.SessionLocked:   sessionCannotBeLocked,
	jms.SessionLockLost: sessionLockLost,
	jms.Slowed:          serverBusy,
	jms.TimedOut:        timeout,
}

// statuses are what a reply says beside a condition. For any other it is 400.
var statuses = map[wire.Condition]int32{
	wire.UnauthorizedAccess:    http.StatusUnauthorized,
	wire.MessageSizeExceeded:   http.StatusForbidden,
	wire.ResourceLimitExceeded: http.StatusForbidden,
	wire.NotFound:              http.StatusNotFound,
	messageNotFound:            http.StatusNotFound,
	timeout:                    http.StatusRequestTimeout,
	entityAlreadyExists:        http.StatusConflict,
	wire.ResourceLocked:        http.StatusConflict,
	messageLockLost:            http.StatusGone,
	sessionLockLost:            http.StatusGone,
	sessionCannotBeLocked:      http.StatusGone,
	wire.InternalError:         http.StatusInternalServerError,
	wire.NotImplemented:        http.StatusNotImplemented,
	serverBusy:                 http.StatusServiceUnavailable,
	wire.ConnectionForced:      http.StatusServiceUnavailable,
}

func (dialect) Error(err error, address string) error { return errorAt(pathOf(address), err) }

// errorAt names an error at an entity as Service Bus does.
func errorAt(entity string, err error) *wire.Error {
	e := amqp.StandardError(err)
	if condition, ok := conditions[jms.CodeOf(err)]; ok {
		e.Condition = condition
	}
	if e.Condition == wire.NotFound {
		// Without these very words, the SDKs report a fault of the network, and try again.
		e.Description = fmt.Sprintf("The messaging entity '%.260s' could not be found: %s", entity, e.Description)
	}
	return &e
}
