package amqp

import (
	"context"
	"math"
	"net"
	"slices"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/internal/foreign"
	"jetbus/bridge/internal/hangup"
	"jetbus/bridge/internal/login"
	"jetbus/bridge/relay"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

// handshake takes a connection from its first byte to the peer's open. What
// the peer has pipelined behind that stays in the inbox.
type handshake struct {
	node  relay.Node
	nc    net.Conn
	in    *inbox
	visit login.Visit
	// anonymous are further names of SASL ANONYMOUS.
	anonymous []string
	client    relay.Client
	// core is set from the start if another node has done all that precedes open.
	core *broker.Broker
	// ahead is the latest frame and all that was read behind it.
	ahead []byte
	// spare keeps a stop from closing nc.
	spare func() bool
	// turnedDown says that the node has refused a password, and has logged that at its own pace.
	turnedDown bool
}

func (h *handshake) run(ctx context.Context) (open *wire.Open, client *broker.Conn, err error) {
	h.spare = context.AfterFunc(ctx, func() { h.nc.Close() })
	defer h.spare()
	if h.core == nil {
		_ = h.nc.SetDeadline(time.Now().Add(handshakeTimeout)) // if nc is dead, the read says so
		h.client.Identity, err = h.negotiate(ctx)
	}
	if err == nil {
		if open, client, err = h.open(ctx); isRefusal(err) {
			h.refuse(err)
		}
	}
	if isRefusal(err) {
		hangup.Gently(h.nc, hangup.Linger)
	}
	return open, client, err
}

// negotiate exchanges the protocol headers, with or without SASL before AMQP.
func (h *handshake) negotiate(ctx context.Context) (identity jms.Identity, err error) {
	header, err := h.readHeader()
	if err != nil {
		return identity, err
	}
	switch header {
	case wire.HeaderSASL:
		if identity, err = h.authenticate(ctx); err != nil {
			return identity, err
		}
		if header, err = h.readHeader(); err != nil {
			return identity, err
		}
		return identity, h.answerHeader(header, wire.HeaderAMQP)
	case wire.HeaderAMQP:
		if err = h.answerHeader(header, wire.HeaderAMQP); err != nil {
			return identity, err
		}
		identity, refusal := h.unnamed(ctx)
		h.stopClock(refusal == nil)
		return identity, nil
	default:
		return identity, h.answerHeader(header, wire.HeaderSASL)
	}
}

// stopClock lets a client that is in take its time. One that has yet to present a token has to hurry.
func (h *handshake) stopClock(in bool) {
	if in {
		_ = h.nc.SetDeadline(time.Time{}) // if nc is dead, the read says so
	}
}

func (h *handshake) readHeader() (string, error) {
	const size = len(wire.HeaderAMQP)
	for len(h.in.unread()) < size {
		if err := h.in.fill(h.nc); err != nil {
			return "", err
		}
	}
	header := string(h.in.unread()[:size])
	h.in.consume(size)
	return header, nil
}

// answerHeader sends the supported header, whichever one the peer sent.
func (h *handshake) answerHeader(header, supported string) error {
	if err := h.write([]byte(supported)); err != nil || header == supported {
		return err
	}
	if err := foreign.Refusal(header); err != nil {
		return err
	}
	return wire.Errorf(wire.FramingError, "the protocol header %q is not that of AMQP 1.0", header)
}

// open waits for the peer's open, and connects it to the broker, here or on another node.
func (h *handshake) open(ctx context.Context) (*wire.Open, *broker.Conn, error) {
	open := new(wire.Open)
	if err := h.read(wire.FrameAMQP, wire.CodeOpen, open); err != nil {
		return nil, nil, err
	}
	if open.MaxFrameSize < wire.MinMaxFrameSize {
		return nil, nil, wire.Errorf(wire.InvalidField,
			"a max-frame-size of %d is under the minimum of %d", open.MaxFrameSize, wire.MinMaxFrameSize)
	}
	if idle := idleTimeoutOf(open); idle != 0 && idle < minIdleTimeout {
		return nil, nil, wire.Errorf(wire.InvalidField, "an idle-time-out of %v is under the minimum of %v", idle, minIdleTimeout)
	}
	if h.core == nil {
		h.spare() // a relayed client hears of a stop from the owner
		var err error
		if h.core, err = relay.Reach(ctx, h.node, open.Hostname, h.nc, h.client, h.ahead); err != nil {
			return nil, nil, err
		}
	}
	client, err := h.core.Connect(broker.Client{
		Identity: h.client.Identity, Protocol: h.client.Listed(), Remote: h.nc.RemoteAddr().String(),
		ID: open.ContainerID, Sole: slices.Contains(open.DesiredCapabilities, capabilitySoleConnection),
		AutoDelete: autoDeleteOf(open),
	})
	if jms.CodeOf(err) == jms.InUse {
		// Exactly this makes Qpid JMS throw InvalidClientIDException.
		info := wire.NewMap(codec.Map{{Key: codec.Symbol("invalid-field"), Value: codec.Symbol("container-id")}})
		err = &wire.Error{Condition: wire.InvalidField, Description: err.Error(), Info: info}
	}
	return open, client, err
}

// autoDeleteOf reads the settings of Azure's JMS library, which is otherwise plain Qpid JMS.
func autoDeleteOf(open *wire.Open) jms.AutoDelete {
	idle := func(kind string) time.Duration {
		seconds := open.Properties.Long("com.microsoft:" + kind + "-auto-delete-on-idle-duration-in-seconds")
		return time.Duration(min(max(seconds, 0), math.MaxInt32)) * time.Second
	}
	return jms.AutoDelete{Queues: idle("queue"), Topics: idle("topic"), Subscriptions: idle("subscriber")}
}

func idleTimeoutOf(open *wire.Open) time.Duration {
	return time.Duration(open.IdleTimeout) * time.Millisecond
}

const capabilitySoleConnection = "sole-connection-for-container"

var capabilities = []string{capabilitySoleConnection, "ANONYMOUS-RELAY", "DELAYED_DELIVERY", "SHARED-SUBS"}

// ownOpen returns the broker's open.
func ownOpen(properties ...codec.Pair) *wire.Open {
	return &wire.Open{
		ContainerID:         "jetbus",
		MaxFrameSize:        maxFrameSize,
		ChannelMax:          maxSessions - 1,
		IdleTimeout:         uint32(idleTimeout.Milliseconds()),
		OfferedCapabilities: capabilities,
		Properties:          wire.NewMap(append(properties, codec.Pair{Key: codec.Symbol("product"), Value: "jetbus"})),
	}
}

// refuse closes a connection that never opened. A close must follow an open,
// whose property makes the client wait for the close and report its error.
func (h *handshake) refuse(err error) {
	failed := codec.Pair{Key: codec.Symbol("amqp:connection-establishment-failed"), Value: true}
	b := wire.AppendFrame(nil, wire.FrameAMQP, 0, ownOpen(failed))
	b = wire.AppendFrame(b, wire.FrameAMQP, 0, &wire.Close{Error: wireError(err, wire.MinMaxFrameSize)})
	_ = h.write(b) // err is the one to report
}

// read reads the one performative that may come next.
func (h *handshake) read(kind wire.FrameType, code wire.Code, p wire.Performative) error {
	frame, err := h.readFrame()
	for err == nil && kind == wire.FrameAMQP && len(frame.Body) == 0 {
		frame, err = h.readFrame() // a heartbeat
	}
	if err != nil {
		return err
	}
	if frame.Type != kind {
		return wire.Errorf(wire.FramingError, "expected %s, found a frame of type %d", code, frame.Type)
	}
	body, err := wire.ParseBody(frame.Body)
	if err != nil {
		return err
	}
	if body.Code != code {
		return wire.Errorf(wire.IllegalState, "expected %s, found %s", code, body.Code)
	}
	return p.Parse(&body.Fields)
}

func (h *handshake) readFrame() (wire.Frame, error) {
	defer h.visit.End()
	for {
		h.ahead = h.in.unread()
		frame, ok, err := h.in.next(maxHandshakeFrameSize)
		if ok || err != nil {
			return frame, err
		}
		if err := h.visit.Admit(len(h.ahead)); err != nil {
			return wire.Frame{}, err
		}
		h.in.expected = 0 // so that the buffer grows for nothing but the frame in hand
		if err := h.in.fill(h.nc); err != nil {
			return wire.Frame{}, err
		}
	}
}

func (h *handshake) write(b []byte) error {
	_ = h.nc.SetWriteDeadline(time.Now().Add(handshakeTimeout))
	_, err := h.nc.Write(b)
	return err
}
