package amqp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/internal/login"
	"jetbus/jms"
)

const (
	mechanismPlain     = "PLAIN"
	mechanismAnonymous = "ANONYMOUS"
	mechanismExternal  = "EXTERNAL"
)

// unnamed returns who a client is that gives no name: its certificate's user, or else the anonymous one.
// If there is neither, it goes on with no rights, since it may gain some from tokens.
func (h *handshake) unnamed(ctx context.Context) (jms.Identity, error) {
	credentials := login.Of(ctx, h.nc.RemoteAddr().String())
	identity, err := h.node.Authenticate(ctx, credentials)
	if err != nil {
		identity.Subject = credentials.Subject
	}
	return identity, err
}

// authenticate runs the SASL layer, once the peer's header has asked for it.
func (h *handshake) authenticate(ctx context.Context) (identity jms.Identity, err error) {
	unnamed, refusal := h.unnamed(ctx)
	offer := wire.SASLMechanisms{Mechanisms: append([]string{mechanismPlain, mechanismAnonymous}, h.anonymous...)}
	// Qpid JMS prefers EXTERNAL to its password, so it is offered only where it would succeed.
	if unnamed.Proof == jms.Certificate {
		offer.Mechanisms = slices.Insert(offer.Mechanisms, 0, mechanismExternal)
	}
	if err := h.write(wire.AppendFrame([]byte(wire.HeaderSASL), wire.FrameSASL, 0, &offer)); err != nil {
		return identity, err
	}
	if identity, err = h.identify(ctx, offer.Mechanisms, unnamed); err != nil && !isRefusal(err) {
		return identity, err
	}
	err = cmp.Or(err, h.writeSASL(&wire.SASLOutcome{Code: saslCode(err)}))
	h.stopClock(refusal == nil || identity.Proof != jms.Unproven)
	return identity, err
}

var errActAs = jms.Errorf(jms.Unauthorized, "one user cannot act as another")

func (h *handshake) identify(ctx context.Context, offered []string, unnamed jms.Identity) (identity jms.Identity, err error) {
	var init wire.SASLInit
	if err := h.read(wire.FrameSASL, wire.CodeSASLInit, &init); err != nil {
		return identity, err
	}
	switch {
	case !slices.Contains(offered, init.Mechanism):
		return identity, jms.Errorf(jms.Unauthorized, "the SASL mechanism %.64q is not offered", init.Mechanism)
	case init.Mechanism == mechanismPlain:
		credentials := login.Of(ctx, h.nc.RemoteAddr().String())
		if credentials.User, credentials.Password, err = h.plain(init.InitialResponse); err != nil {
			return identity, err
		}
		identity, err = h.node.Authenticate(ctx, credentials)
		h.turnedDown = err != nil
		return identity, err
	case init.Mechanism == mechanismExternal && len(init.InitialResponse) > 0 && string(init.InitialResponse) != unnamed.User:
		return identity, errActAs
	default:
		return unnamed, nil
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
		return "", "", errActAs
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
