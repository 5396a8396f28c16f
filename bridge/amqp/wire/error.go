package wire

import (
	"fmt"

	"jetbus/jms/message/codec"
)

// Condition names the class of an error.
type Condition string

// The conditions of the specification that the broker raises.
const (
	InternalError         Condition = "amqp:internal-error"
	NotFound              Condition = "amqp:not-found"
	UnauthorizedAccess    Condition = "amqp:unauthorized-access"
	DecodeError           Condition = "amqp:decode-error"
	ResourceLimitExceeded Condition = "amqp:resource-limit-exceeded"
	NotAllowed            Condition = "amqp:not-allowed"
	InvalidField          Condition = "amqp:invalid-field"
	NotImplemented        Condition = "amqp:not-implemented"
	ResourceLocked        Condition = "amqp:resource-locked"
	PreconditionFailed    Condition = "amqp:precondition-failed"
	IllegalState          Condition = "amqp:illegal-state"
	FrameSizeTooSmall     Condition = "amqp:frame-size-too-small"
	ConnectionForced      Condition = "amqp:connection:forced"
	FramingError          Condition = "amqp:connection:framing-error"
	HandleInUse           Condition = "amqp:session:handle-in-use"
	UnattachedHandle      Condition = "amqp:session:unattached-handle"
	TransferLimitExceeded Condition = "amqp:link:transfer-limit-exceeded"
	MessageSizeExceeded   Condition = "amqp:link:message-size-exceeded"
	Stolen                Condition = "amqp:link:stolen"
	UnknownTransaction    Condition = "amqp:transaction:unknown-id"
)

// Error is an error as AMQP carries it.
type Error struct {
	Condition   Condition
	Description string
	Info        Map
}

// Errorf makes an [Error].
func Errorf(condition Condition, format string, args ...any) error {
	return &Error{Condition: condition, Description: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Condition) + ": " + e.Description }

func readError(r *codec.Reader) *Error {
	if r.Null() {
		return nil
	}
	_, f := enterOneOf(r, CodeError)
	e := &Error{Condition: Condition(f.Text()), Description: f.Text(), Info: readMap(&f)}
	r.End(&f)
	return e
}

func (e *Error) append(b []byte) []byte {
	if e == nil {
		return codec.AppendNull(b)
	}
	b, start := begin(b, CodeError)
	b = codec.AppendSymbol(b, string(e.Condition))
	b = appendStringOrNull(b, e.Description)
	b = e.Info.append(b)
	return codec.End(b, start, 3)
}
