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

// bridges are the ways in to a running core.
type bridges struct {
	amqp, stomp func(context.Context, net.Conn)
	admin       http.Handler
}

func (b *Broker) startBridges() {
	b.bridges = bridges{
		amqp:  servicebus.NewServer(b.core, b.cfg.Log, servicebus.Options{AutoCreate: b.cfg.ServiceBusAutoCreate}).Serve,
		stomp: stomp.NewServer(b.core, b.cfg.Log, stomp.DefaultName).Serve,
		admin: atom.NewHandler(b.core, b.cfg.Log),
	}
	close(b.ready)
}

// route starts to accept on each port. Until the bridges are ready, HTTP answers 503 and the others wait.
func (b *Broker) route(ctx context.Context, secure *tls.Config) {
	amqp := func(ctx context.Context, conn net.Conn) {
		if b.await(ctx) {
			b.bridges.amqp(ctx, conn)
		}
	}
	webSocketLog := b.acceptLog("WebSocket")
	site := &web.Site{
		Serving: b.healthy.Load,
		Admin:   func(w http.ResponseWriter, r *http.Request) { b.bridges.admin.ServeHTTP(w, r) },
		AMQP: func(ctx context.Context, conn net.Conn) {
			// It may have come in by the HTTP port's reserve.
			if withinLimit(b.connections.Load(), b.maxConnections, &webSocketLog) {
				amqp(ctx, conn)
			}
		},
		Browsers: web.Browsers{Origins: b.cfg.AllowOrigins, AnyHost: b.cfg.AllowAnonymous},
	}
	seats := make(port.Seats, maxHTTPConnections)
	share := func(l listener, limit int64, p port.Port) {
		p.TLS, p.Seats, p.Log = secure, seats, b.acceptLog(l.protocol)
		b.serving.Go(func() { b.accept(ctx, l, limit, p.Serve) })
	}
	share(b.amqp, b.maxConnections, port.Port{AMQP: amqp, HTTP: site.ServiceBus()})
	share(b.amqps, b.maxConnections, port.Port{AMQP: amqp, HTTP: site.ServiceBus(), TLSOnly: true})
	// A reserve lets health checks through to a broker that is full.
	share(b.http, b.maxConnections+maxHTTPConnections, port.Port{HTTP: site.All()})
	b.serving.Go(func() {
		if b.await(ctx) {
			b.accept(ctx, b.stomp, b.maxConnections, func(ctx context.Context, conn *net.TCPConn) { b.bridges.stomp(ctx, conn) })
		}
	})
}

// await reports whether the bridges became ready.
func (b *Broker) await(ctx context.Context) bool {
	select {
	case <-b.ready:
		return true
	case <-ctx.Done():
		return false
	}
}
