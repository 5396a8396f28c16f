package servicebus

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"jetbus/bridge/amqp"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// maxToken has room for any JWT, in bytes.
const maxToken = 64 << 10

// cbs is the node $cbs, to which a client presents a token for each entity.
type cbs struct {
	nodes
	peer amqp.Peer
}

// putToken is also, as on Azure, where a client hears that the entity is missing:
// the Go SDK gives that a code only here. The Python SDK, which alone sends no
// reply-to, would report a failed login, and so hears it from its link.
func (n cbs) putToken(m *message.Message, _ *broker.Transaction) amqp.Call {
	request := message.PartsOf(m.Encoded())
	audience := pathOf(request.Application.Get("name").String())
	path, _ := cutManagement(audience)
	var put broker.PutToken
	token, err := presented(request.Application, m.AMQPValue())
	if err == nil {
		put.Identity, err = n.verify(token, audience)
	}
	if a, noEntity := jms.ParseAddress(path, jms.AnyKind); noEntity == nil && !n.AutoCreate && !a.Temporary() && request.ReplyTo() != "" {
		put.Address = a
	}
	call := amqp.Call{Ask: put, Err: err}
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

// presented reads a request. No error repeats any part of the token.
func presented(properties message.Entries, body []byte) (string, error) {
	if operation := properties.Get("operation").String(); operation != "put-token" {
		return "", jms.Errorf(jms.Invalid, "the operation of a request to $cbs must be put-token, not %.100q", operation)
	}
	for _, name := range [...]string{"type", "name"} {
		if typeOf(properties.Get(name)) == codec.TypeInvalid || properties.Get(name).IsNull() {
			return "", jms.Errorf(jms.Invalid, "a put-token request needs the application property %q", name)
		}
	}
	token, _ := textOf(decode(codec.Raw(body)))
	if token == "" || len(token) > maxToken {
		return "", jms.Errorf(jms.Invalid, "the body of a put-token request must be the token, as a string of up to %d bytes", maxToken)
	}
	return token, nil
}

// verify refuses an expired signature even where there are no users, and so no keys.
func (n cbs) verify(token, audience string) (identity jms.Identity, err error) {
	// The type is no guide: one SDK calls every token a JWT.
	if strings.HasPrefix(token, access.SignaturePrefix) {
		if _, err := access.ParseSignature(token, jms.TimeOf(time.Now())); err != nil {
			return identity, err
		}
	}
	identity, err = n.host.Authenticate(context.Background(), access.Credentials{Token: token, Remote: n.peer.Remote()})
	for _, t := range identity.Tokens {
		if !access.Within(access.Scope(audience), t.Scope) {
			return jms.Identity{}, jms.Errorf(jms.Unauthorized, "the shared access signature was not made for %.260q", audience)
		}
	}
	return identity, err
}
