package jetbus

import (
	"context"
	"net"
	"net/http"

	"jetbus/bridge/amqp"
	"jetbus/bridge/port"
	"jetbus/bridge/relay"
	"jetbus/bridge/servicebus"
	"jetbus/bridge/servicebus/atom"
	"jetbus/bridge/stomp"
	"jetbus/bridge/web"
	"jetbus/jms/broker"
)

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
		relayedSeats: make(port.Seats, maxHTTPConnections),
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
		p := port.Port{HTTP: b.bridges.admin.Relayed(client.Client, core), Seats: b.bridges.relayedSeats, Log: b.cfg.Log}
		p.ServeWeb(ctx, client)
	}
}

// site is what the ports serve over HTTP.
func (b *Broker) site() *web.Site {
	return &web.Site{
		Serving:  b.takesClients,
		Health:   node{b}.health,
		Admin:    func(w http.ResponseWriter, r *http.Request) { b.bridges.admin.ServeHTTP(w, r) },
		AMQP:     b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.amqp.ServeWebSocket(ctx, conn) }),
		STOMP:    b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.stomp.ServeMessages(ctx, conn) }),
		Browsers: web.Browsers{Origins: b.cfg.AllowOrigins, AnyHost: b.cfg.AllowAnonymous},
		Log:      b.acceptLog("HTTP"),
	}
}
