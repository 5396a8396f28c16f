package jetbus

import (
	"context"
	"errors"
	"net"
	"net/http"

	"jetbus/bridge/amqp"
	"jetbus/bridge/port"
	"jetbus/bridge/relay"
	"jetbus/bridge/servicebus"
	"jetbus/bridge/servicebus/atom"
	"jetbus/bridge/stomp"
	"jetbus/bridge/web"
	"jetbus/bridge/web/rest"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// httpSeats is how many HTTP connections are served at once; more wait their turn. Idle ones
// have at most half, and admin requests [web.MaxRequests], so a health check finds one.
const httpSeats = 2 * (web.MaxRequests + httpReserve)

// bridge speaks to a client until its connection is over.
type bridge = func(context.Context, net.Conn)

// bridges are the ways in to a node.
type bridges struct {
	amqp  *amqp.Server
	stomp *stomp.Server
	admin *atom.Handler
	// relayedSeats are apart from the ports', or two full nodes would wait for each other.
	relayedSeats port.Seats
}

func (b *Broker) startBridges(node relay.Node) {
	b.bridges = bridges{
		amqp:         servicebus.NewServer(node, b.cfg.Log, servicebus.Options{AutoCreate: b.cfg.ServiceBusAutoCreate}),
		stomp:        stomp.NewServer(node, b.cfg.Log, b.cfg.STOMPServerName),
		admin:        atom.NewHandler(node, b.cfg.Log),
		relayedSeats: make(port.Seats, httpSeats),
	}
	close(b.ready)
}

// serveRelayed serves, on core, a client that another node has accepted, and closes the connection.
func (b *Broker) serveRelayed(ctx context.Context, conn net.Conn, core *broker.Broker) {
	defer conn.Close()
	switch client, err := relay.Accept(ctx, conn); {
	case err != nil:
		b.cfg.Log.Warn().Stringer("node", conn.RemoteAddr()).Err(err).Msg("cannot take a connection that another node relays")
	case client.Protocol == relay.AMQP:
		b.bridges.amqp.ServeRelayed(ctx, client, core)
	case client.Protocol == relay.STOMP:
		b.bridges.stomp.ServeRelayed(ctx, client, core)
	case client.Protocol == relay.Admin:
		b.serveRelayedHTTP(ctx, client, b.bridges.admin.Relayed(client.Client, core))
	case client.Protocol == relay.REST:
		b.serveRelayedHTTP(ctx, client, b.rest().Relayed(client.Client, core))
	}
}

func (b *Broker) serveRelayedHTTP(ctx context.Context, conn net.Conn, handler http.Handler) {
	p := port.Port{HTTP: handler, Seats: b.bridges.relayedSeats, Log: b.cfg.Log}
	p.ServeWeb(ctx, conn)
}

func (b *Broker) rest() *rest.Handler {
	h := &rest.Handler{Node: node{b}, Name: b.cfg.Cluster.Node, Version: Version(), Backup: b.backup, Restore: b.restore, Log: b.cfg.Log}
	for _, ns := range b.namespaces {
		h.Namespaces = append(h.Namespaces, ns.name)
	}
	if b.cfg.Dev {
		h.Dev = b
	}
	return h
}

// checkReady says why a client that connects now would not be served.
func (b *Broker) checkReady(ctx context.Context) error {
	switch {
	case !b.started.Load():
		return errors.New("the node is starting: it recovers its namespaces, or its replicas are catching up")
	case b.connections.Load() > b.maxConnections: // the check's own is among them
		return errors.New(tooManyConnections)
	}
	return b.rest().Ready(ctx)
}

// site is what the ports serve over HTTP.
func (b *Broker) site() *web.Site {
	api := b.rest()
	site := &web.Site{
		Serving:  b.takesClients,
		Health:   node{b}.health,
		Ready:    b.checkReady,
		Admin:    http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { b.bridges.admin.ServeHTTP(w, r) }),
		REST:     api,
		Metrics:  api.Require(access.Monitor, b.metrics()),
		AMQP:     b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.amqp.ServeWebSocket(ctx, conn) }),
		STOMP:    b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.stomp.ServeMessages(ctx, conn) }),
		Browsers: web.Browsers{Origins: b.cfg.AllowOrigins, AnyHost: b.hasOtherNames()},
		Log:      b.acceptLog("HTTP"),
	}
	if b.cfg.Pprof {
		site.Profiles = api.Require(access.Manage, web.Profiles())
	}
	return site
}
