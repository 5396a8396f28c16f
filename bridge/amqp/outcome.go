package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/message"
)

// outcomes are those that a consumer may use.
var outcomes = []string{
	wire.CodeAccepted.Symbol(), wire.CodeRejected.Symbol(), wire.CodeReleased.Symbol(), wire.CodeModified.Symbol(),
}

// OutcomeOf gives an outcome its standard meaning. Any other state releases.
func OutcomeOf(state *wire.State) (jms.Outcome, error) {
	switch state.Code {
	case wire.CodeAccepted:
		return jms.Outcome{Action: jms.Complete}, nil
	case wire.CodeRejected:
		o := jms.Outcome{Action: jms.DeadLetter}
		if e := state.Error; e != nil {
			o.Reason, o.Description = string(e.Condition), e.Description
		}
		return o, nil
	case wire.CodeModified:
		changes, err := annotationChanges(state.MessageAnnotations)
		o := jms.Outcome{Action: jms.Release, UndeliverableHere: state.UndeliverableHere, Changes: changes}
		if state.DeliveryFailed {
			o.Action = jms.Abandon
		}
		return o, err
	default:
		return jms.Outcome{Action: jms.Release}, nil
	}
}

func annotationChanges(encoded wire.Map) (jms.Changes, error) {
	if len(encoded) > message.MaxChanges {
		return nil, wire.Errorf(wire.ResourceLimitExceeded,
			"the annotations of a modified outcome take %d bytes, over the limit of %d", len(encoded), message.MaxChanges)
	}
	return message.NewChanges(encoded.Entries(), nil), nil
}
