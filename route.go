package jetbus

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"jetbus/bridge/port"
	"jetbus/bridge/servicebus"
	"jetbus/bridge/servicebus/atom"
	"jetbus/bridge/stomp"
	"jetbus/bridge/web"
)

// bridge speaks to a client until its connection is over.
type bridge = func(context.Context, net.Conn)

// bridges are the ways in to a running core.
type bridges struct {
	amqp, stomp, webSTOMP bridge
	admin                 http.Handler
}

func (b *Broker) startBridges() {
	stompServer := stomp.NewServer(b.core, b.cfg.Log, b.cfg.STOMPServerName)
	b.bridges = bridges{
		amqp:     servicebus.NewServer(b.core, b.cfg.Log, servicebus.Options{AutoCreate: b.cfg.ServiceBusAutoCreate}).Serve,
		stomp:    stompServer.Serve,
		webSTOMP: stompServer.ServeMessages,
		admin:    atom.NewHandler(b.core, b.cfg.Log),
	}
	close(b.ready)
}

// route starts to accept on each port. Until the bridges are ready, HTTP answers 503 and the others wait.
func (b *Broker) route(ctx context.Context, secure *tls.Config) {
	site := &web.Site{
		Serving:  b.healthy.Load,
		Admin:    func(w http.ResponseWriter, r *http.Request) { b.bridges.admin.ServeHTTP(w, r) },
		AMQP:     b.outsideReserve(b.whenReady(&b.bridges.amqp)),
		STOMP:    b.outsideReserve(b.whenReady(&b.bridges.webSTOMP)),
		Browsers: web.Browsers{Origins: b.cfg.AllowOrigins, AnyHost: b.cfg.AllowAnonymous},
		Log:      b.acceptLog("HTTP"),
	}
	seats := make(port.Seats, maxHTTPConnections)
	share := func(l listener, limit int64, p port.Port) {
		p.TLS, p.TLSOnly, p.Seats, p.Log = secure, l == b.amqps || l == b.stomps, seats, b.acceptLog(l.protocol)
		b.serving.Go(func() { b.accept(ctx, l, limit, p.Serve) })
	}
	amqpPort := port.Port{Bridge: b.whenReady(&b.bridges.amqp), HTTP: site.ServiceBus(), Clients: port.AMQPClients}
	share(b.amqp, b.maxConnections, amqpPort)
	share(b.amqps, b.maxConnections, amqpPort)
	stompPort := port.Port{Bridge: b.whenReady(&b.bridges.stomp), HTTP: site.WebSTOMP(), Clients: port.STOMPClients}
	share(b.stomp, b.maxConnections, stompPort)
	share(b.stomps, b.maxConnections, stompPort)
	// A reserve lets health checks through to a broker that is full.
	share(b.http, b.maxConnections+maxHTTPConnections, port.Port{HTTP: site.All(), Clients: port.AMQPClients})
}

// whenReady holds a connection until its bridge has been set.
func (b *Broker) whenReady(serve *bridge) bridge {
	return func(ctx context.Context, conn net.Conn) {
		select {
		case <-b.ready:
			(*serve)(ctx, conn)
		case <-ctx.Done():
		}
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
