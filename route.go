package jetbus

import (
	"context"
	"crypto/tls"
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

// route starts to accept on each port. Until the bridges are ready, HTTP answers 503 and the others wait.
func (b *Broker) route(ctx context.Context, secure *tls.Config) {
	site := &web.Site{
		Serving:  b.takesClients,
		Health:   node{b}.health,
		Admin:    func(w http.ResponseWriter, r *http.Request) { b.bridges.admin.ServeHTTP(w, r) },
		AMQP:     b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.amqp.ServeWebSocket(ctx, conn) }),
		STOMP:    b.outsideReserve(func(ctx context.Context, conn net.Conn) { b.bridges.stomp.ServeMessages(ctx, conn) }),
		Browsers: web.Browsers{Origins: b.cfg.AllowOrigins, AnyHost: b.cfg.AllowAnonymous},
		Log:      b.acceptLog("HTTP"),
	}
	seats := make(port.Seats, maxHTTPConnections)
	share := func(l listener, limit int64, p port.Port) {
		p.TLS, p.TLSOnly, p.Seats, p.Log = secure, l == b.amqps || l == b.stomps, seats, b.acceptLog(l.protocol)
		b.serving.Go(func() { b.accept(ctx, l, limit, p.Serve) })
	}
	serveAMQP := func(ctx context.Context, conn net.Conn) { b.bridges.amqp.Serve(ctx, conn) }
	amqpPort := port.Port{Bridge: b.whenReady(serveAMQP), HTTP: site.ServiceBus(), Clients: port.AMQPClients}
	share(b.amqp, b.maxConnections, amqpPort)
	share(b.amqps, b.maxConnections, amqpPort)
	serveSTOMP := func(ctx context.Context, conn net.Conn) { b.bridges.stomp.Serve(ctx, conn) }
	stompPort := port.Port{Bridge: b.whenReady(serveSTOMP), HTTP: site.WebSTOMP(), Clients: port.STOMPClients}
	share(b.stomp, b.maxConnections, stompPort)
	share(b.stomps, b.maxConnections, stompPort)
	// A reserve lets health checks through to a broker that is full.
	share(b.http, b.maxConnections+maxHTTPConnections, port.Port{HTTP: site.All(), Clients: port.AMQPClients})
}

// whenReady holds a connection until the bridges have been set.
func (b *Broker) whenReady(serve bridge) bridge {
	return func(ctx context.Context, conn net.Conn) {
		select {
		case <-b.ready:
			serve(ctx, conn)
		case <-ctx.Done():
		}
	}
}

func (b *Broker) takesClients() bool {
	select {
	case <-b.ready:
		return !b.stopping.Load()
	default:
		return false
	}
}

// outsideReserve turns away a WebSocket that came in by the HTTP port's reserve.
func (b *Broker) outsideReserve(serve bridge) bridge {
	log := b.acceptLog("WebSocket")
	return func(ctx context.Context, conn net.Conn) {
		if withinLimit(b.connections.Load(), b.maxConnections, &log) {
			serve(ctx, conn)
		}
	}
}
