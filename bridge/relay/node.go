// Package relay lets any node accept a client. A bridge authenticates the client
// and learns its namespace. If another node owns that, the bridge introduces the
// client there, and from then on only copies bytes.
package relay

import (
	"context"
	"net"
	"net/url"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// Node is what a bridge knows of the process that it runs in.
type Node interface {
	Authenticate(user, password string) (jms.Identity, error)
	// Find waits for the namespace to have an owner, and returns its broker if
	// that is this node, or else a fresh connection to it. A name that is none
	// means the default. It fails with [jms.Stopping] if there is no owner in time.
	Find(ctx context.Context, namespace string) (*broker.Broker, net.Conn, error)
	// Failover has the amqp:// and amqps:// addresses of all nodes, this one
	// included. It is empty if no other node is known.
	Failover() []*url.URL
}

// Only returns a node that is alone, and has one namespace.
func Only(core *broker.Broker) Node { return only{core} }

type only struct{ core *broker.Broker }

func (only) Authenticate(user, password string) (jms.Identity, error) {
	return broker.Authenticate(user, password)
}

func (o only) Find(context.Context, string) (*broker.Broker, net.Conn, error) {
	return o.core, nil, nil
}

func (only) Failover() []*url.URL { return nil }
