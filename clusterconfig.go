package jetbus

// Cluster makes a broker one node of several, with embedded servers that
// replicate among themselves or on the servers of NATS.URL.
type Cluster struct {
	// Node is this node's name. Listen needs one; otherwise the default is the host's.
	Node string
	// Listen is the host:port at which the embedded server meets its peers.
	// Advertise is where they reach it, if that is elsewhere.
	Listen, Advertise string
	// Peers has the host:port of every node, this one included.
	Peers []string
	// Secret is the same on every node. It authenticates and encrypts what passes between them.
	Secret string
	// Failover has the amqp:// and amqps:// URLs of this node, which the others give to Qpid JMS
	// in failover-server-list. The default is the addresses that it listens on, unless they are
	// unspecified. NoFailover gives none.
	Failover   []string
	NoFailover bool
}
