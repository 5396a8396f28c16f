package amqp

import (
	"crypto/tls"
	"net"
	"net/url"
	"strconv"

	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

// failoverFor returns the addresses that suit how a client came in, so that
// one with TLS keeps it, and one without needs no trust store.
func failoverFor(nc net.Conn, nodes []*url.URL) (fitting []string) {
	scheme := "amqp"
	if _, secure := nc.(interface{ ConnectionState() tls.ConnectionState }); secure {
		scheme = "amqps"
	}
	for _, u := range nodes {
		if u.Scheme == scheme {
			fitting = append(fitting, u.String())
		}
	}
	return fitting
}

// failoverServerList makes the property of open that replaces a client's URIs.
// Each entry repeats the client's hostname, which may have picked its namespace.
func failoverServerList(addresses []string, hostname string) codec.Pair {
	var servers []any
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil {
			continue
		}
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			continue
		}
		server := codec.Map{
			{Key: codec.Symbol("scheme"), Value: u.Scheme},
			{Key: codec.Symbol("network-host"), Value: u.Hostname()},
			{Key: codec.Symbol("port"), Value: int32(port)},
		}
		if hostname != "" {
			server = append(server, codec.Pair{Key: codec.Symbol("hostname"), Value: hostname})
		}
		servers = append(servers, server)
	}
	return codec.Pair{Key: codec.Symbol("failover-server-list"), Value: servers}
}

// sendOpen leaves out a list that the peer's frames are too small for. By the
// id, a client can tell that two addresses lead to one namespace.
func (c *conn) sendOpen(failover []string, hostname string, core *broker.Broker) {
	name := codec.Pair{Key: codec.Symbol("jetbus-namespace"), Value: core.Namespace()}
	id := codec.Pair{Key: codec.Symbol("jetbus-namespace-id"), Value: core.ID()}
	if len(failover) == 0 || !c.send(0, ownOpen(name, id, failoverServerList(failover, hostname))) {
		c.send(0, ownOpen(name, id))
	}
}
