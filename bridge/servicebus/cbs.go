package servicebus

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"jetbus/bridge/amqp"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// putToken is the node $cbs, to which a client presents a token for each entity.
// As on Azure, this is where it hears that the entity is missing: the Go SDK
// gives that a code only here. The Python SDK, which alone sends no reply-to,
// would report a failed login, and so hears it from its link.
func (o Options) putToken(m *message.Message, _ *broker.Transaction) amqp.Call {
	request := message.PartsOf(m.Encoded())
	call := amqp.Call{Err: checkToken(request.Application, m.AMQPValue())}
	path, _ := cutManagement(pathOf(request.Application.Get("name").String()))
	a, noEntity := jms.ParseAddress(path, jms.AnyKind)
	if noEntity == nil && call.Err == nil && !o.AutoCreate && !a.Temporary() && request.ReplyTo() != "" {
		a.DeadLetter, a.Transfer = false, false
		call.Ask = broker.Describe{Address: a}
	}
	call.Reply = func(_ *broker.Answer, err error) []byte {
		if jms.CodeOf(err) == jms.NotFound {
			err = fmt.Errorf("%w: check the name, create it first, or start the broker with --service-bus-auto-create", err)
		}
		if err != nil {
			return cbsNames.failure(&request, errorAt(path, err))
		}
		return cbsNames.success(&request, http.StatusAccepted, nil)
	}
	return call
}

// checkToken does not look at a signature, since the broker has no users and so
// no keys. No error repeats any part of the token.
func checkToken(properties message.Entries, body []byte) error {
	if operation := properties.Get("operation").String(); operation != "put-token" {
		return jms.Errorf(jms.Invalid, "the operation of a request to $cbs must be put-token, not %.100q", operation)
	}
	for _, name := range [...]string{"type", "name"} {
		if typeOf(properties.Get(name)) == codec.TypeInvalid || properties.Get(name).IsNull() {
			return jms.Errorf(jms.Invalid, "a put-token request needs the application property %q", name)
		}
	}
	token, _ := textOf(decode(codec.Raw(body)))
	if token == "" {
		return jms.Errorf(jms.Invalid, "the body of a put-token request must be the token, as a string")
	}
	// The type is no guide: one SDK calls every token a JWT.
	if fields, ok := strings.CutPrefix(token, "SharedAccessSignature "); ok {
		return checkExpiry(fields)
	}
	return nil
}

func checkExpiry(fields string) error {
	for field := range strings.SplitSeq(fields, "&") {
		text, ok := strings.CutPrefix(field, "se=")
		if seconds, err := strconv.ParseInt(text, 10, 64); ok && err == nil {
			if seconds <= time.Now().Unix() {
				return jms.Errorf(jms.Unauthorized, "the shared access signature expired at %s", time.Unix(seconds, 0).UTC().Format(time.RFC3339))
			}
			return nil
		}
	}
	return jms.Errorf(jms.Unauthorized, "the shared access signature has no expiry: it needs se, in seconds since 1970")
}
