package servicebus

import (
	"cmp"
	"net/http"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// replyNames are the application properties of a reply. Each node spells them its own way.
type replyNames struct{ status, description, condition string }

var (
	cbsNames        = replyNames{"status-code", "status-description", "error-condition"}
	managementNames = replyNames{"statusCode", "statusDescription", "errorCondition"}
)

// success encodes a reply. Its body is nil or a [codec.Map].
func (n replyNames) success(request *message.Parts, status int32, body any) []byte {
	var e encoder
	reply := request.Reply(codec.AppendValue(nil, body))
	reply.Application = message.Entries{e.property(n.status, status), e.property(n.description, http.StatusText(int(status)))}
	return reply.Encode()
}

func (n replyNames) failure(request *message.Parts, err *wire.Error) []byte {
	var e encoder
	reply := request.Reply(codec.AppendNull(nil))
	reply.Application = message.Entries{
		e.property(n.status, cmp.Or(statuses[err.Condition], http.StatusBadRequest)),
		e.property(n.description, err.Description),
		e.property(n.condition, codec.Symbol(err.Condition)),
	}
	return reply.Encode()
}
