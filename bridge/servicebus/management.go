package servicebus

import (
	"net/http"
	"strings"

	"jetbus/bridge/amqp"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// management is the node $management of an entity.
type management struct {
	peer   amqp.Peer
	entity jms.Address
}

// request is a request to [management].
type request struct {
	management
	arguments
	// link names the receiver on whose behalf it is made, if any.
	link        string
	transaction *broker.Transaction
}

// result makes the body of a reply, which is nil if there was nothing to find.
type result func(*broker.Answer) codec.Map

// nothing is the result of an operation that only succeeds.
func nothing(*broker.Answer) codec.Map { return codec.Map{} }

func field(name string, value any) codec.Map { return codec.Map{{Key: name, Value: value}} }

// Whether an operation may come in a transaction.
const (
	alone = false
	// joins also marks those that change nothing that a rollback would undo.
	joins = true
)

var operations = map[string]struct {
	translate func(*request) (broker.Request, result)
	joins     bool
}{
	"renew-lock":                 {renewLock, joins},
	"update-disposition":         {updateDisposition, joins},
	"peek-message":               {peekMessage, joins},
	"receive-by-sequence-number": {receiveBySequenceNumber, alone},
	"schedule-message":           {scheduleMessage, joins},
	"cancel-scheduled-message":   {cancelScheduledMessage, alone},
	"batch-delete-messages":      {batchDeleteMessages, alone},
	"renew-session-lock":         {renewSessionLock, joins},
	"get-session-state":          {getSessionState, joins},
	"set-session-state":          {setSessionState, alone},
	"get-message-sessions":       {getMessageSessions, joins},
	"add-rule":                   {addRule, alone},
	"remove-rule":                {removeRule, alone},
	"enumerate-rules":            {enumerateRules, joins},
}

func (m management) serve(request *message.Message, t *broker.Transaction) amqp.Call {
	parts := message.PartsOf(request.Encoded())
	ask, result, err := m.translate(parts.Application, request.AMQPValue(), t)
	return amqp.Call{Ask: ask, Err: err, Reply: func(answer *broker.Answer, err error) []byte {
		if err != nil {
			return managementNames.failure(&parts, errorAt(m.entity.String(), err))
		}
		if body := result(answer); body != nil {
			return managementNames.success(&parts, http.StatusOK, body)
		}
		return managementNames.success(&parts, http.StatusNoContent, nil)
	}}
}

func (m management) translate(properties message.Entries, body []byte, t *broker.Transaction) (broker.Request, result, error) {
	name := properties.Get("operation").String()
	operation, known := operations[strings.TrimPrefix(name, "com.microsoft:")]
	r := codec.NewReader(body)
	entries, isMap := r.Value().(codec.Map)
	switch {
	case name == "":
		return nil, nil, jms.Errorf(jms.Invalid, `a request to $management needs the application property "operation"`)
	case !known:
		return nil, nil, jms.Errorf(jms.NotImplemented, "the operation %.100q is not supported", name)
	case t != nil && !operation.joins:
		return nil, nil, jms.Errorf(jms.NotAllowed, "the operation %s cannot be part of a transaction", name)
	case r.Err() != nil:
		return nil, nil, jms.Errorf(jms.Invalid, "the body of the request is not valid AMQP: %v", r.Err())
	case !isMap:
		return nil, nil, jms.Errorf(jms.Invalid, "the body of a request to $management must be a map")
	}
	var err error
	ask, result := operation.translate(&request{m, arguments{entries, &err}, properties.Get("associated-link-name").String(), t})
	return ask, result, err
}

// session returns the session that the request names, or else that of its link, or nil.
func (r *request) session() *string {
	if r.has("session-id") {
		return new(r.text("session-id"))
	}
	if l := r.peer.Receiver(r.link); l != nil {
		if id, lockedUntil := l.Session(); lockedUntil != 0 {
			return &id
		}
	}
	return nil
}
