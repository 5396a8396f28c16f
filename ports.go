package jetbus

import (
	"context"
	"net"

	"jetbus/bridge/port"
)

// route starts to accept on each port. Until the bridges are ready, HTTP answers 503 and the others wait.
func (b *Broker) route(ctx context.Context) {
	site := b.site()
	seats := make(port.Seats, httpSeats)
	share := func(l listener, limit int64, p port.Port) {
		p.TLS, p.TLSOnly, p.Seats, p.Log = b.currentTLS(), b.cfg.TLSOnly || l == b.amqps || l == b.stomps, seats, b.acceptLog(l.protocol)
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
	share(b.http, b.maxConnections+httpReserve, port.Port{HTTP: site.All(), Clients: port.AMQPClients})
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
