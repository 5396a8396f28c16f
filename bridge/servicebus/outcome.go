package servicebus

import (
	"jetbus/bridge/amqp"
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// Outcome takes no notice of delivery-failed, on which the SDKs do not agree.
func (dialect) Outcome(state wire.State, from jms.Address) (jms.Outcome, error) {
	switch {
	case state.Code == wire.CodeModified && state.UndeliverableHere:
		return settlement(from, jms.Outcome{Action: jms.Defer}, state.MessageAnnotations.Entries())
	case state.Code == wire.CodeModified:
		return settlement(from, jms.Outcome{Action: jms.Abandon}, state.MessageAnnotations.Entries())
	case state.Code == wire.CodeRejected && state.Error == nil: // .NET's way to give no reason
		return settlement(from, jms.Outcome{Action: jms.DeadLetter, Verbatim: true}, nil)
	case state.Code == wire.CodeRejected && state.Error.Condition == deadLetter:
		return settlement(from, jms.Outcome{Action: jms.DeadLetter, Verbatim: true}, state.Error.Info.Entries())
	}
	o, err := amqp.OutcomeOf(&state)
	if err != nil {
		return o, err
	}
	return settlement(from, o, nil)
}

// settlement completes an outcome with the application properties that it sets.
func settlement(from jms.Address, o jms.Outcome, properties codec.Map) (jms.Outcome, error) {
	switch {
	case from.DeadLetter && o.Action == jms.DeadLetter:
		return o, jms.Errorf(jms.NotAllowed, "a message in a dead-letter queue cannot be dead-lettered again")
	case from.DeadLetter && o.Action == jms.Abandon:
		o.Action = jms.Release
	}
	var changed codec.Map
	for _, p := range properties {
		name, ok := codec.TextOf(p.Key)
		switch value := message.Value(codec.AppendValue(nil, p.Value)); {
		case !ok:
			return o, jms.Errorf(jms.Invalid, "the name of a property to modify must be a string")
		case o.Action == jms.DeadLetter && value.IsNull():
		case o.Action == jms.DeadLetter && name == jms.ReasonProperty:
			o.Reason = value.String()
		case o.Action == jms.DeadLetter && name == jms.DescriptionProperty:
			o.Description = value.String()
		default:
			changed = append(changed, codec.Pair{Key: name, Value: codec.Raw(value)})
		}
	}
	if o.Changes = message.NewChanges(nil, changed); len(o.Changes) > message.MaxChanges {
		return o, jms.Errorf(jms.TooLarge, "the properties to modify take %d bytes, over the limit of %d", len(o.Changes), message.MaxChanges)
	}
	return o, nil
}
