package main

import (
	"slices"

	"jetbus"
)

// clusterFlags are the flags of serve that make a [jetbus.Cluster].
type clusterFlags struct {
	Node             string   `env:"JETBUS_NODE" placeholder:"NAME" help:"This node's name (default with --nats-url: the host's)."`
	ClusterListen    string   `env:"JETBUS_CLUSTER_LISTEN" placeholder:"HOST:PORT" help:"Replicate with the other nodes, which connect here."`
	ClusterAdvertise string   `env:"JETBUS_CLUSTER_ADVERTISE" placeholder:"HOST:PORT" help:"Where they reach this node, if that is elsewhere."`
	ClusterPeers     []string `env:"JETBUS_CLUSTER_PEERS" placeholder:"HOST:PORT" help:"All nodes, this one included: 3 or more."`
	ClusterSecret    secret   `env:"JETBUS_CLUSTER_SECRET" placeholder:"TEXT" help:"The same 16 characters or more on every node, to authenticate and encrypt with."`
	Advertise        []string `env:"JETBUS_ADVERTISE" placeholder:"URL" help:"This node's amqp:// and amqps:// entries in failover-server-list, or off (default: where it listens)."`
}

func (f *clusterFlags) config() jetbus.Cluster {
	c := jetbus.Cluster{
		Node: f.Node, Listen: f.ClusterListen, Advertise: f.ClusterAdvertise, Peers: items(f.ClusterPeers),
		Secret: string(f.ClusterSecret), Failover: items(f.Advertise),
	}
	if slices.Equal(c.Failover, []string{"off"}) {
		c.Failover, c.NoFailover = nil, true
	}
	return c
}
