package amqp

import (
	"errors"
	"strings"

	"github.com/rs/zerolog"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

var conditions = map[jms.Code]wire.Condition{
	jms.Invalid:        wire.InvalidField,
	jms.Malformed:      wire.DecodeError,
	jms.NotFound:       wire.NotFound,
	jms.NotAllowed:     wire.NotAllowed,
	jms.NotImplemented: wire.NotImplemented,
	jms.Unauthorized:   wire.UnauthorizedAccess,
	jms.TooLarge:       wire.MessageSizeExceeded,
	jms.LimitExceeded:  wire.ResourceLimitExceeded,
	jms.InUse:          wire.ResourceLocked,
	jms.LockLost:       wire.PreconditionFailed,
	jms.Stopping:       wire.ConnectionForced,

	jms.Exists:          wire.NotAllowed,
	jms.Disabled:        wire.NotAllowed,
	jms.NoSuchMessage:   wire.NotFound,
	jms.SessionLocked:   wire.ResourceLocked,
	jms.SessionLockLost: wire.PreconditionFailed,
	jms.Slowed:          wire.ResourceLimitExceeded,
	jms.TimedOut:        wire.ResourceLocked,
}

// errorOverhead is room for all of a frame but its error's description.
const errorOverhead = 128

// StandardError names err in AMQP's terms.
func StandardError(err error) wire.Error {
	e := wire.Error{Condition: wire.InternalError, Description: err.Error()}
	if own, ok := errors.AsType[*wire.Error](err); ok {
		e = *own
	} else if condition, ok := conditions[jms.CodeOf(err)]; ok {
		e.Condition = condition
	}
	return e
}

// wireError is [StandardError] for an error that may be nil, and cuts its
// description to fit a frame.
func wireError(err error, frameSize int) *wire.Error {
	if err == nil {
		return nil
	}
	e := StandardError(err)
	e.Description = clip(e.Description, frameSize-errorOverhead)
	return &e
}

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// notImplemented refuses a feature that would change the outcome if ignored.
func notImplemented(text string) error { return wire.Errorf(wire.NotImplemented, "%s", text) }

// isRefusal tells an error that was raised here from a failure of the network.
func isRefusal(err error) bool {
	_, ours := errors.AsType[*wire.Error](err)
	_, brokers := errors.AsType[*jms.Error](err)
	return ours || brokers
}

// logEnd starts the entry for the end of a connection. Peers that merely go
// away, as health checks do, are not worth a warning.
func logEnd(log *zerolog.Logger, err error) *zerolog.Event {
	if isRefusal(err) && jms.CodeOf(err) != jms.Stopping {
		return log.Warn().Err(err)
	}
	return log.Debug().Err(err)
}
