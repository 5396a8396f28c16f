package servicebus

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func renewLock(r *request) (broker.Request, result) {
	return broker.Renew{Address: r.entity, Tokens: r.tokens()}, func(a *broker.Answer) codec.Map {
		now := jms.TimeOf(time.Now())
		for i, t := range a.Times {
			a.Times[i] = lockEnd(t, now)
		}
		return field("expirations", codec.Raw(codec.AppendTimestamps(nil, a.Times)))
	}
}

var dispositions = map[string]jms.Action{
	"completed": jms.Complete,
	"abandoned": jms.Abandon,
	"defered":   jms.Defer, // Service Bus spells it so
	"suspended": jms.DeadLetter,
}

func updateDisposition(r *request) (broker.Request, result) {
	status := r.text("disposition-status")
	action, known := dispositions[status]
	if !known {
		r.fail(jms.Errorf(jms.Invalid, "the disposition-status %.100q is unknown", status))
	}
	outcome, err := settlement(r.entity, jms.Outcome{
		Action: action, Verbatim: true, Reason: r.optionalText("deadletter-reason"), Description: r.optionalText("deadletter-description"),
	}, r.nested("properties-to-modify").entries)
	r.fail(err)
	return broker.SettleByToken{Address: r.entity, Tokens: r.tokens(), Outcome: outcome, Transaction: r.transaction}, nothing
}

func peekMessage(r *request) (broker.Request, result) {
	from := argument(r.arguments, "from-sequence-number", "a long", integerOf)
	omitBody := r.entries.Get("omit-message-body") == true
	peek := broker.Peek{Address: r.entity, From: uint64(max(from, 0)), Count: r.count("message-count"), Session: r.session()}
	return peek, func(a *broker.Answer) codec.Map {
		if len(a.Deliveries) == 0 {
			return nil
		}
		return messagesOf(a, omitBody)
	}
}

func receiveBySequenceNumber(r *request) (broker.Request, result) {
	mode := r.count("receiver-settle-mode")
	if mode > 1 {
		r.fail(jms.Errorf(jms.Invalid, "the receiver-settle-mode must be 0 to delete or 1 to lock, not %d", mode))
	}
	return broker.ReceiveDeferred{
		Address: r.entity, Sequences: r.sequences(), ReceiveAndDelete: mode == 0, LockDuration: jms.DefaultLockDuration, Session: r.session(),
	}, func(a *broker.Answer) codec.Map { return messagesOf(a, false) }
}

func messagesOf(a *broker.Answer, omitBody bool) codec.Map {
	now := jms.TimeOf(time.Now())
	messages := make([]any, len(a.Deliveries))
	for i := range a.Deliveries {
		d := &a.Deliveries[i]
		p := outgoingParts(d, now)
		if omitBody {
			p.DropBody()
		}
		var entry codec.Map
		if d.Token != (jms.LockToken{}) {
			// Some SDKs look for the token in the message, and others beside it.
			entry = field("lock-token", uuidOf(d.Token))
		}
		messages[i] = append(field("message", p.Encode()), entry...)
	}
	return field("messages", messages)
}

func scheduleMessage(r *request) (broker.Request, result) {
	var messages []message.Message
	for _, entry := range argument(r.arguments, "messages", "a list of maps", each(as[codec.Map])) {
		if encoded := (arguments{entry, r.err}).bytes("message"); *r.err == nil {
			messages, *r.err = appendIncoming(messages, encoded)
		}
	}
	return broker.Schedule{Address: r.entity, Messages: messages, Transaction: r.transaction}, func(a *broker.Answer) codec.Map {
		return field("sequence-numbers", codec.Raw(codec.AppendLongs(nil, a.Sequences)))
	}
}

func cancelScheduledMessage(r *request) (broker.Request, result) {
	return broker.Cancel{Address: r.entity, Sequences: r.sequences()}, nothing
}

func batchDeleteMessages(r *request) (broker.Request, result) {
	return broker.DeleteMessages{
		Address: r.entity, Count: r.count("message-count"), Before: r.time("enqueued-time-utc"), Session: r.session(),
	}, func(a *broker.Answer) codec.Map { return field("message-count", int32(a.Count)) }
}
