package brokertest

import (
	"context"
	"net"
	"net/url"

	"jetbus/bridge/relay"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// Node returns a node for a bridge: it is alone, and has one namespace and no users.
func Node(core *broker.Broker) relay.Node { return only{core} }

type only struct{ core *broker.Broker }

func (only) Authenticate(_ context.Context, c access.Credentials) (jms.Identity, error) {
	return jms.Identity{User: c.User}, nil
}

func (only) Permit(jms.Identity, access.Right) error { return nil }

func (o only) Find(context.Context, string) (*broker.Broker, net.Conn, error) {
	return o.core, nil, nil
}

func (only) Failover() []*url.URL { return nil }
