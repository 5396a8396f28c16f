// Package client sends and receives for the command line, over AMQP or STOMP,
// and hides which of the two it is.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	connectTimeout = 15 * time.Second
	// sendWindow is how many messages may await their confirmation.
	sendWindow = 256
)

// Destination is a queue or topic. With neither Topic nor a prefix in the name,
// it is the queue if there is one, else the topic, else a new queue.
type Destination struct {
	Name  string
	Topic bool
}

// Conn is a connection to a broker, for one sender or one receiver.
type Conn interface {
	Sender(ctx context.Context, to Destination) (Sender, error)
	// Receiver takes up to prefetch messages ahead.
	Receiver(ctx context.Context, from Destination, prefetch int) (Receiver, error)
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

type protocol struct {
	name, port string
	secure     bool
	open       func(ctx context.Context, nc net.Conn, host string, user *url.Userinfo) (Conn, error)
}

var protocols = map[string]protocol{
	"amqp":   {"AMQP", "5672", false, openAMQP},
	"amqps":  {"AMQPS", "5671", true, openAMQP},
	"stomp":  {"STOMP", "61613", false, openSTOMP},
	"stomps": {"STOMPS", "61614", true, openSTOMP},
}

// errURL quotes no part of the URL: where it is malformed, any part may be a password.
var errURL = errors.New("the broker's URL must be amqp://HOST[:PORT], or amqps://, stomp:// or stomps:// likewise, " +
	"with any USER:PASSWORD@ before the host and percent-encoded; check --url or JETBUS_URL")

// Dial connects and logs in. With nil roots, TLS trusts the system's.
func Dial(ctx context.Context, brokerURL, namespace string, roots *x509.CertPool) (Conn, error) {
	u, err := url.Parse(brokerURL)
	if err != nil {
		return nil, errURL
	}
	p, known := protocols[u.Scheme]
	if !known || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errURL
	}
	if roots != nil && !p.secure {
		return nil, errors.New("--tls-ca needs an amqps:// or stomps:// URL: this one has no TLS")
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), p.port))

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	nc, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf(`no broker answers at %s: start one with "jetbus serve", or name another with --url (%w)`, address, err)
	}
	if p.secure {
		nc = tls.Client(nc, &tls.Config{ServerName: u.Hostname(), RootCAs: roots})
	}
	conn, err := p.open(ctx, nc, cmp.Or(namespace, u.Hostname()), u.User)
	if err == nil {
		return conn, nil
	}
	nc.Close()
	if _, refused := errors.AsType[refusal](err); refused {
		return nil, err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("cannot trust %s: use a name that its certificate has, and give its authority with --tls-ca (%w)", address, err)
	}
	return nil, fmt.Errorf("cannot log in at %s: check that it is the broker's %s port, and any user and password (%w)",
		address, p.name, err)
}

// refusal is an error in the broker's words, which are not trusted with a terminal.
type refusal string

func (r refusal) Error() string {
	return "the broker says: " + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(r))
}

func lost(err error) error { return fmt.Errorf("the connection to the broker was lost: %w", err) }
