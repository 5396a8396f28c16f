// Package relay lets any node accept a client. A bridge authenticates the client
// and learns its namespace. If another node owns that, the bridge introduces the
// client there, and from then on only copies bytes.
//
// A password never leaves the node that checked it: the owner gets an identity,
// and checks that identity's rights itself.
package relay

import (
	"context"
	"net"
	"net/url"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// Node is what a bridge knows of the process that it runs in.
type Node interface {
	// Authenticate fails with [jms.Unauthorized] or [jms.Slowed]. It waits only for a password.
	Authenticate(context.Context, access.Credentials) (jms.Identity, error)
	// Permit checks a right to all of every namespace, for what belongs to none of them.
	Permit(jms.Identity, access.Right) error
	// Find waits for the namespace to have an owner, and returns its broker if
	// that is this node, or else a fresh connection to it. A name that is none
	// means the default. It fails with [jms.Stopping] if there is no owner in time.
	Find(ctx context.Context, namespace string) (*broker.Broker, net.Conn, error)
	// Failover has the amqp:// and amqps:// addresses of all nodes, this one
	// included. It is empty if no other node is known.
	Failover() []*url.URL
}
