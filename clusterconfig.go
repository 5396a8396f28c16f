package jetbus

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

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

const (
	// minPeers is the fewest nodes that keep a quorum when one fails.
	minPeers  = 3
	minSecret = 16
)

func (c *Cluster) check(n *NATS) *ConfigError {
	embedded := c.Listen != ""
	return cmp.Or(
		needing("--cluster-listen", embedded,
			given{"cluster-peers", len(c.Peers) > 0}, given{"cluster-secret", c.Secret != ""}, given{"cluster-advertise", c.Advertise != ""}),
		needing("--cluster-listen or --nats-url", embedded || n.URL != "", given{"node", c.Node != ""}, given{"advertise", len(c.Failover) > 0}),
		c.checkNode(),
		c.checkEmbedded(),
	)
}

func (c *Cluster) checkNode() *ConfigError {
	switch {
	case c.Node != "" && !isNATSName(c.Node):
		return mistake("node", "must be %s", natsNameRule)
	case c.NoFailover && len(c.Failover) > 0:
		return mistake("advertise", "cannot be off and have addresses too")
	}
	for _, text := range c.Failover {
		// Every client gets to see it, so it must have no password.
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "amqp" && u.Scheme != "amqps" || !isReachable(u.Host) || strings.TrimSuffix(text, "/") != u.Scheme+"://"+u.Host {
			return mistake("advertise", "must be amqp://HOST:PORT or amqps://HOST:PORT as clients reach this node, with commas between several, or off")
		}
	}
	return nil
}

func (c *Cluster) checkEmbedded() *ConfigError {
	switch _, port, _ := net.SplitHostPort(c.Listen); {
	case c.Listen == "":
		return nil
	case !isPort(port):
		return mistake("cluster-listen", "must be HOST:PORT with a port that the peers know, such as 0.0.0.0:6222")
	case c.Advertise != "" && !isReachable(c.Advertise):
		return mistake("cluster-advertise", "must be HOST:PORT as the peers reach this node, such as a.example.com:6222")
	case c.Node == "":
		return mistake("cluster-listen", "needs --node, a name that this node alone has and keeps")
	case len(c.Peers) == 0:
		return mistake("cluster-listen", "needs --cluster-peers, the HOST:PORT of every node")
	case c.Secret == "":
		return mistake("cluster-listen", "needs --cluster-secret, the same on every node")
	case utf8.RuneCountInString(c.Secret) < minSecret:
		return mistake("cluster-secret", `must have at least %d characters; "openssl rand -hex 16" makes one`, minSecret)
	}
	return checkPeers(c.Peers)
}

// checkPeers looks no name up, since a peer may get its address only as it starts.
func checkPeers(peers []string) *ConfigError {
	seen := map[string]bool{}
	for _, peer := range peers {
		switch {
		case strings.ContainsAny(peer, "/@"):
			return mistake("cluster-peers", "takes HOST:PORT, with no scheme, user or path")
		case !isReachable(peer):
			return mistake("cluster-peers", "%.100q is not the HOST:PORT of a node, such as a.example.com:6222", peer)
		case seen[strings.ToLower(peer)]:
			return mistake("cluster-peers", "lists %s twice", peer)
		}
		seen[strings.ToLower(peer)] = true
	}
	if len(peers) < minPeers {
		return mistake("cluster-peers", "must list at least %d nodes, this one included: fewer cannot outlast the loss of one", minPeers)
	}
	return nil
}

// isReachable reports whether another machine could dial this host:port.
func isReachable(address string) bool {
	u, err := url.Parse("//" + address)
	_, port, _ := net.SplitHostPort(address)
	return err == nil && u.Host == address && isPort(port) && u.Hostname() != "" && !net.ParseIP(u.Hostname()).IsUnspecified()
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port != 0
}
