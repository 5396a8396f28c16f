package relay_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/bridge/relay"
	"jetbus/bridge/stomp"
	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/nats/tunnel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair is a node that accepts clients and the owner that it relays them to, over a real tunnel.
type pair struct {
	*testing.T
	ctx          context.Context // ends a test that hangs
	core         *broker.Broker
	front, owner *node
	// introduced has the clients that the owner has taken.
	introduced chan *relay.Conn
}

// node has an owner for each namespace but "vacant", and refuses the password "wrong".
type node struct {
	*tunnel.Endpoint
	nc       *nats.Conn
	ctx      context.Context
	stop     context.CancelFunc
	failover []*url.URL
	amqp     *amqp.Server
	stomp    *stomp.Server
}

func (*node) Permit(jms.Identity, access.Right) error { return nil }

func (*node) Authenticate(_ context.Context, c access.Credentials) (jms.Identity, error) {
	if c.Password == "wrong" {
		return jms.Identity{}, jms.Errorf(jms.Unauthorized, "wrong password")
	}
	return jms.Identity{User: "checked " + c.User}, nil
}

func (n *node) Find(ctx context.Context, namespace string) (*broker.Broker, net.Conn, error) {
	conn, err := n.Dial(ctx, map[bool]string{false: "owner", true: "nobody"}[namespace == "vacant"])
	if err != nil {
		return nil, nil, jms.Errorf(jms.Stopping, "the namespace has no owner")
	}
	return nil, conn, nil
}

func (n *node) Failover() []*url.URL { return n.failover }

func newPair(t *testing.T) *pair {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &pair{T: t, ctx: ctx, core: brokertest.New(t, nil), introduced: make(chan *relay.Conn, 100)}
	server := natstest.Start(t, "")
	p.front, p.owner = p.newNode(server.ClientURL(), "front"), p.newNode(server.ClientURL(), "owner")
	p.serveEach(p.owner.Accept, p.owner.Close, func(conn net.Conn) {
		client := must(relay.Accept(p.owner.ctx, conn))
		if p.introduced <- client; client.Protocol == relay.AMQP {
			p.owner.amqp.ServeRelayed(p.owner.ctx, client, p.core)
		} else {
			p.owner.stomp.ServeRelayed(p.owner.ctx, client, p.core)
		}
	})
	return p
}

func (p *pair) newNode(url, id string) *node {
	n := &node{nc: must(nats.Connect(url, nats.ReconnectBufSize(-1)))}
	n.Endpoint = must(tunnel.Listen(n.nc, "relay", id, zerolog.Nop()))
	n.ctx, n.stop = context.WithCancel(p.ctx)
	n.amqp, n.stomp = amqp.NewServer(n, zerolog.Nop(), amqp.Extension{}), stomp.NewServer(n, zerolog.Nop(), id)
	p.Cleanup(func() {
		n.Close()
		n.nc.Close()
	})
	return n
}

func (p *pair) serveEach(accept func() (net.Conn, error), stop func(), serve func(net.Conn)) {
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := accept(); !errors.Is(err, net.ErrClosed); conn, err = accept() {
			serving.Go(func() { serve(conn) })
		}
	})
	p.Cleanup(func() {
		stop()
		serving.Wait()
	})
}

// dial returns a socket to one of the front's bridges, and what is closed once that has done with it.
func (p *pair) dial(bridge func(context.Context, net.Conn)) (_ *net.TCPConn, served chan struct{}) {
	l, served := must(net.Listen("tcp", "127.0.0.1:0")), make(chan struct{})
	p.serveEach(l.Accept, func() { l.Close() }, func(conn net.Conn) {
		defer close(served)
		bridge(p.front.ctx, conn)
	})
	conn := must(net.Dial("tcp", l.Addr().String()))
	context.AfterFunc(p.ctx, func() { conn.Close() })
	return conn.(*net.TCPConn), served
}

func (p *pair) dialAMQP(options *goamqp.ConnOptions) (*goamqp.Conn, error) {
	conn, _ := p.dial(p.front.amqp.Serve)
	return goamqp.NewConn(p.ctx, conn, options)
}

func (p *pair) dialSTOMP() *net.TCPConn {
	conn, _ := p.dial(p.front.stomp.Serve)
	return conn
}

func (p *pair) await(what string, done <-chan struct{}) {
	p.Helper()
	<-done
	if p.ctx.Err() != nil {
		p.Fatalf("waited in vain until %s", what)
	}
}
