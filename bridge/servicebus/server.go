// Package servicebus adds to the AMQP bridge what the Azure Service Bus SDKs
// expect: the nodes $cbs and $management, and the meanings that a connection's
// links have once it has used $cbs. It translates, and decides nothing.
//
// A link keeps the meaning that it was attached with, and rights are checked by
// the broker alone, which is handed each token that the node has verified.
package servicebus

import (
	"strings"

	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/relay"
	"jetbus/jms"
)

// Options configures a server.
type Options struct {
	// AutoCreate lets Service Bus clients create entities on first use, as other clients do.
	AutoCreate bool
}

// NewServer makes an AMQP bridge that serves Service Bus clients as well as all others.
func NewServer(node relay.Node, log zerolog.Logger, options Options) *amqp.Server {
	return amqp.NewServer(node, log, amqp.Extension{Mechanisms: []string{"MSSBCBS"}, Node: nodes{options, node}.find})
}

// nodes are $cbs and $management.
type nodes struct {
	Options
	host relay.Node
}

func (n nodes) find(peer amqp.Peer, address string, a *wire.Attach) (amqp.Node, error) {
	path := pathOf(address)
	if strings.EqualFold(path, "$cbs") {
		peer.Adopt(dialect{}, jms.Lookup{FoldCase: true, NoCreate: !n.AutoCreate})
		return cbs{n, peer}.putToken, nil
	}
	if path, ok := cutManagement(path); ok {
		entity, err := entityOf(path, a)
		if err != nil {
			return nil, err
		}
		return management{peer, entity}.serve, nil
	}
	return nil, nil
}

// cutManagement returns the path of the entity whose node $management a path names.
func cutManagement(path string) (entity string, found bool) {
	if i := strings.LastIndexByte(path, '/'); i >= 0 && strings.EqualFold(path[i+1:], "$management") {
		return path[:i], true
	}
	return path, false
}
