// Package client sends and receives for the command line, over AMQP or STOMP,
// and hides which of the two it is.
//
// A message counts as sent only once the broker has confirmed it, and leaves the
// broker only once its receiver has accepted it.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"strings"
	"time"

	"jetbus/cmd/jetbus/internal/exit"
)

const (
	connectTimeout = 15 * time.Second
	// sendWindow is how many messages may await their confirmation.
	sendWindow = 256
)

// Destination is a queue or topic. With no kind, here or as a prefix in the name,
// it is the queue if there is one, else the topic, else a new queue.
type Destination struct {
	Name         string
	Topic, Queue bool
}

// Conn is a connection to a broker, for one sender, receiver, producer or consumer.
type Conn interface {
	Sender(ctx context.Context, to Destination) (Sender, error)
	// Receiver takes up to prefetch messages ahead.
	Receiver(ctx context.Context, from Destination, prefetch int) (Receiver, error)
	// Producer may have up to window messages unconfirmed.
	Producer(ctx context.Context, to Destination, window int) (Producer, error)
	// Consumer takes up to prefetch messages ahead. Their size is for brokers that count in bytes.
	Consumer(ctx context.Context, from Destination, prefetch, size int) (Consumer, error)
	// Close drops the connection.
	Close() error
}

// Sender sends without waiting for each confirmation.
type Sender interface {
	// Send may report the refusal of an earlier message.
	Send(ctx context.Context, m *Outgoing) error
	// Confirm returns nil once the broker has confirmed every message.
	Confirm(ctx context.Context) error
	// Confirmed counts the messages before the first that is not confirmed.
	Confirmed() int
}

// Receiver receives one message at a time.
type Receiver interface {
	Receive(ctx context.Context) (*Incoming, error)
	// Accept removes the message that Receive returned last. It does not wait for
	// the broker, so any later call may report that it failed.
	Accept(ctx context.Context) error
	// Finish returns once the removals are stored. The messages that were not
	// accepted go back unmarked.
	Finish(ctx context.Context) error
}

type opener func(ctx context.Context, nc net.Conn, host string, user *url.Userinfo) (Conn, error)

type protocol struct {
	name, port string
	secure     bool
	open       opener
}

var protocols = map[string]protocol{
	"amqp":   {"AMQP", "5672", false, openAMQP},
	"amqps":  {"AMQPS", "5671", true, openAMQP},
	"stomp":  {"STOMP", "61613", false, openSTOMP},
	"stomps": {"STOMPS", "61614", true, openSTOMP},
}

// errURL quotes no part of the URL: where it is malformed, any part may be a password.
var errURL = exit.Errorf(exit.Usage, "the broker's URL must be amqp://HOST[:PORT], or amqps://, stomp:// or stomps:// likewise, "+
	"with any USER:PASSWORD@ before the host and percent-encoded; check --url or JETBUS_URL (http:// is for the other commands)")

// Options say which broker to connect to, and as whom.
type Options struct {
	URL, Namespace string
	// User and Password each override that part of the URL.
	User, Password string
	// TLS is nil for the system's authorities and no client certificate.
	TLS *tls.Config
	// Batch joins frames into fewer writes, for a [Producer] or a [Consumer].
	Batch bool
}

// Dial connects and logs in.
func Dial(ctx context.Context, o Options) (Conn, error) {
	u, err := url.Parse(o.URL)
	if err != nil {
		return nil, errURL
	}
	p, known := protocols[u.Scheme]
	if !known || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errURL
	}
	if o.TLS != nil && !p.secure {
		return nil, exit.Errorf(exit.Usage, "--tls-ca or --client-cert needs an amqps:// or stomps:// URL: this one has no TLS")
	}
	if password, _ := u.User.Password(); o.User != "" || o.Password != "" {
		u.User = url.UserPassword(cmp.Or(o.User, u.User.Username()), cmp.Or(o.Password, password))
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), p.port))

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	nc, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, exit.Errorf(exit.Unreachable, `no broker answers at %s: start one with "jetbus serve", or name another with --url (%w)`, address, err)
	}
	if p.secure {
		config := cmp.Or(o.TLS, &tls.Config{}).Clone()
		config.ServerName = u.Hostname()
		nc = tls.Client(nc, config)
	}
	open := p.open
	if o.Batch {
		open = batched(open)
	}
	conn, err := open(ctx, nc, cmp.Or(o.Namespace, u.Hostname()), u.User)
	if err == nil {
		return conn, nil
	}
	nc.Close()
	if Refused(err) {
		return nil, err
	}
	if err := Untrusted(err, address, "--tls-ca"); err != nil {
		return nil, err
	}
	return nil, exit.Errorf(exit.Unreachable, "cannot log in at %s: check that it is the broker's %s port, and any user and password (%w)",
		address, p.name, err)
}
