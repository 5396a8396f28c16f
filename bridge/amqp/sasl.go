package amqp

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

const (
	mechanismPlain     = "PLAIN"
	mechanismAnonymous = "ANONYMOUS"
)

// authenticate runs the SASL layer, once the peer's header has asked for it.
func (h *handshake) authenticate() (identity jms.Identity, err error) {
	offer := wire.SASLMechanisms{Mechanisms: append([]string{mechanismPlain, mechanismAnonymous}, h.anonymous...)}
	if err := h.write(wire.AppendFrame([]byte(wire.HeaderSASL), wire.FrameSASL, 0, &offer)); err != nil {
		return identity, err
	}
	user, password, err := h.credentials()
	if err == nil {
		identity, err = h.node.Authenticate(user, password)
	} else if !isRefusal(err) {
		return identity, err
	}
	return identity, cmp.Or(err, h.writeSASL(&wire.SASLOutcome{Code: saslCode(err)}))
}

func (h *handshake) credentials() (user, password string, err error) {
	var init wire.SASLInit
	if err := h.read(wire.FrameSASL, wire.CodeSASLInit, &init); err != nil {
		return "", "", err
	}
	switch {
	case init.Mechanism == mechanismAnonymous || slices.Contains(h.anonymous, init.Mechanism):
		return "", "", nil
	case init.Mechanism == mechanismPlain:
		return h.plain(init.InitialResponse)
	default:
		return "", "", jms.Errorf(jms.Unauthorized, "the SASL mechanism %.64q is not offered", init.Mechanism)
	}
}

// plain follows RFC 4616. A client that sent no initial response is asked for one.
func (h *handshake) plain(response []byte) (user, password string, err error) {
	if len(response) == 0 {
		var answer wire.SASLResponse
		if err := h.writeSASL(&wire.SASLChallenge{}); err != nil {
			return "", "", err
		}
		if err := h.read(wire.FrameSASL, wire.CodeSASLResponse, &answer); err != nil {
			return "", "", err
		}
		response = answer.Response
	}
	parts := strings.SplitN(string(response), "\x00", 4)
	if len(parts) != 3 {
		return "", "", jms.Errorf(jms.Unauthorized, "the SASL PLAIN response does not have three parts")
	}
	if actAs := parts[0]; actAs != "" && actAs != parts[1] {
		return "", "", jms.Errorf(jms.Unauthorized, "one user cannot act as another")
	}
	return parts[1], parts[2], nil
}

func (h *handshake) writeSASL(p wire.Performative) error {
	return h.write(wire.AppendFrame(nil, wire.FrameSASL, 0, p))
}

// saslCode matters to clients that fail over: only sys-temp makes them try again.
func saslCode(err error) wire.SASLCode {
	_, malformed := errors.AsType[*wire.Error](err)
	switch {
	case err == nil:
		return wire.SASLOK
	case malformed:
		return wire.SASLSysPerm
	case jms.CodeOf(err) == jms.Unauthorized:
		return wire.SASLAuth
	default:
		return wire.SASLSysTemp
	}
}
