package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// Extension adds what a family of clients expects beyond the standard. The zero
// Extension adds nothing. All of its hooks run under the connection's mutex,
// and must not block.
type Extension struct {
	// Mechanisms are further names of SASL ANONYMOUS.
	Mechanisms []string
	// Node is asked about each link. It returns nil for an address that is no node of its own.
	Node func(peer Peer, address string, a *wire.Attach) (Node, error)
}

// Node answers requests, which come on one link, with replies on another. The
// transaction is nil unless the request is part of one.
type Node func(request *message.Message, t *broker.Transaction) Call

// Call is what a [Node] makes of a request.
type Call struct {
	// Ask is put to the broker, unless it is nil.
	Ask broker.Request
	// Err refuses the request, and fails its transaction.
	Err error
	// Reply encodes the message that reports the broker's answer or an error.
	Reply func(*broker.Answer, error) []byte
}

// Dialect is what the links of a family of clients mean, where the standard's
// meaning is not theirs.
type Dialect interface {
	// Producer and Consumer read an attach.
	Producer(*wire.Attach) (jms.Address, jms.ProducerOptions, error)
	Consumer(*wire.Attach) (jms.Address, jms.ConsumerOptions, error)
	// Opened completes the answer to an attach. Its source repeats the peer's filters.
	Opened(reply *wire.Attach, l *broker.Link)
	// Incoming takes over a delivery's bytes, and returns its Message or Batch.
	Incoming(format uint32, payload []byte) (broker.Send, error)
	// Outgoing stands in for [message.Outgoing].
	Outgoing(buf []byte, d *jms.Delivery, now jms.Time) (head, tail []byte)
	// Outcome translates a terminal state, or refuses it for that one delivery.
	Outcome(state wire.State, from jms.Address) (jms.Outcome, error)
	// Error translates an error on a link, whose address may be empty.
	Error(err error, address string) error
}

// Peer is a connection, as far as an [Extension] may use it, and only within its hooks.
type Peer struct{ conn *conn }

// Adopt gives a dialect to the connection's later links, those aside that have no address.
func (p Peer) Adopt(d Dialect, lookup jms.Lookup) {
	p.conn.dialect = d
	p.conn.broker.SetLookup(lookup)
}

// Remote returns the peer's address.
func (p Peer) Remote() string { return p.conn.nc.RemoteAddr().String() }

// Receiver returns the open link of that name on which the peer receives, or nil.
func (p Peer) Receiver(name string) *broker.Link {
	if l := p.conn.names[linkName{name, wire.Receiver}]; l != nil && l.attached {
		return l.broker
	}
	return nil
}

// addressOf returns the address that an attach asks for, if it names one.
func addressOf(a *wire.Attach) string {
	switch {
	case a.Role == wire.Receiver && a.Source != nil && !a.Source.Dynamic:
		return a.Source.Address
	case a.Role == wire.Sender && a.Target != nil && !a.Target.Dynamic:
		return a.Target.Address
	default:
		return ""
	}
}

// extend gives the link the connection's dialect, or finds the node that it leads to.
func (l *link) extend(a *wire.Attach) (node Node, err error) {
	c := l.session.conn
	if l.address = addressOf(a); l.address == "" || c.extension.Node == nil {
		return nil, nil
	}
	node, err = c.extension.Node(Peer{c}, l.address, a)
	l.dialect = c.dialect
	return node, err
}

// explain puts an error, which may be nil, in the terms of the connection's dialect.
func (l *link) explain(err error) error {
	if d := l.session.conn.dialect; d != nil && err != nil {
		return d.Error(err, l.address)
	}
	return err
}
