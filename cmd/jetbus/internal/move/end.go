package move

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/cmd/jetbus/internal/client"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
)

// connectTimeout covers both brokers, up to their links.
const connectTimeout = 30 * time.Second

var defaultPorts = map[string]string{"amqp": "5672", "amqps": "5671"}

// End is the source or the target.
type End struct {
	// URL has the queue's address as its path.
	URL       string
	Namespace string
	// User and Password each override that part of the URL.
	User, Password string
	// TLS is nil for the system's authorities and no client certificate.
	TLS *tls.Config
}

// peer is the broker at one end.
type peer struct {
	End
	// role is "source" or "target", and flag begins the names of its flags.
	role, flag string
	url        *url.URL
	address    string

	wire    *verbatim
	conn    *amqp.Conn
	session *amqp.Session
}

// parse quotes no part of the URL: where it is malformed, any part may be a password.
func (p *peer) parse() error {
	u, err := url.Parse(p.URL)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || len(u.Path) < 2 ||
		strings.ContainsAny(p.URL, "?#") || strings.Contains(cmp.Or(u.RawPath, u.EscapedPath()), "@") {
		return exit.Errorf(exit.Usage, "the %s must be amqp://[USER@]HOST[:PORT]/QUEUE, or amqps:// likewise, "+
			"with any @, ?, # or %% in the user or the queue percent-encoded", p.role)
	}
	if p.TLS != nil && u.Scheme != "amqps" {
		return exit.Errorf(exit.Usage, "%[1]s-tls-ca and %[1]s-client-cert need an amqps:// URL: the %[2]s's has no TLS", p.flag, p.role)
	}
	password, _ := u.User.Password()
	p.url, p.address, p.User, p.Password = u, u.Path[1:], cmp.Or(p.User, u.User.Username()), cmp.Or(p.Password, password)
	return nil
}

func (p *peer) connect(ctx context.Context) error {
	host := net.JoinHostPort(p.url.Hostname(), cmp.Or(p.url.Port(), defaultPorts[p.url.Scheme]))
	dial := new(net.Dialer).DialContext
	if p.url.Scheme == "amqps" {
		dial = (&tls.Dialer{Config: p.TLS}).DialContext
	}
	nc, err := dial(ctx, "tcp", host)
	if why := client.Untrusted(err, "the "+p.role+" at "+host, p.flag+"-tls-ca"); why != nil {
		return why
	} else if client.Refused(err) {
		return p.blame(err)
	} else if err != nil {
		return exit.Errorf(exit.Unreachable, "cannot reach the %s at %s: %w", p.role, host, err)
	}
	p.wire = newVerbatim(nc)
	p.conn, err = amqp.NewConn(ctx, p.wire, &amqp.ConnOptions{HostName: cmp.Or(p.Namespace, p.url.Hostname()), SASLType: p.mechanism()})
	if err != nil {
		_ = nc.Close() // it may be closed already
		flags := fmt.Sprintf("%[1]s-user and JETBUS_%[2]s_PASSWORD, or %[1]s-client-cert", p.flag, strings.ToUpper(p.flag[2:]))
		if why := client.ExplainLogin(err, flags); client.Refused(why) {
			return p.blame(why)
		}
		return exit.Errorf(exit.Unreachable, "cannot log in to the %s at %s: check that it is an AMQP 1.0 port (%w)", p.role, host, err)
	}
	// jetbus takes a name that it lacks for its default namespace, since most are only a host's.
	if name, ok := p.conn.Properties()["jetbus-namespace"].(string); ok && p.Namespace != "" && !strings.EqualFold(name, p.Namespace) {
		return exit.Errorf(exit.NotFound, "the %s has no namespace %.100q: check %s-namespace", p.role, p.Namespace, p.flag)
	}
	p.session, err = p.conn.NewSession(ctx, nil)
	return p.blame(err)
}

func (p *peer) mechanism() amqp.SASLType {
	switch {
	case p.User+p.Password != "":
		return amqp.SASLTypePlain(p.User, p.Password)
	case p.TLS != nil && len(p.TLS.Certificates) > 0:
		return amqp.SASLTypeExternal("")
	}
	return amqp.SASLTypeAnonymous()
}

func (p *peer) close() {
	if p.conn != nil {
		_ = p.conn.Close() // all that matters has been confirmed, or reported
	}
}

// blame says at which end an error arose.
func (p *peer) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return exit.Errorf(exit.Unreachable, "the %s has not answered in time", p.role)
	}
	err = client.Explain(err)
	return exit.Errorf(exit.CodeOf(err), "the %s: %w", p.role, err)
}

// sameBroker knows a jetbus namespace by whatever way it was reached, and any other broker by its address.
func sameBroker(a, b *peer) bool {
	const property = "jetbus-namespace-id"
	if id, ok := a.conn.Properties()[property].(string); ok {
		return id == b.conn.Properties()[property]
	}
	return a.wire.RemoteAddr().String() == b.wire.RemoteAddr().String() && a.Namespace == b.Namespace
}

// feeds reports whether what is sent to one address of a broker comes out at another.
func feeds(to, from string) bool {
	// To Artemis, ADDRESS::QUEUE is one of the queues of an address.
	if address, _, qualified := strings.Cut(from, "::"); to == from || qualified && to == address {
		return true
	}
	if _, queue, qualified := strings.Cut(to, "::"); qualified && queue == from {
		return true
	}
	target, badTarget := jms.ParseAddress(to, jms.Queue)
	source, badSource := jms.ParseAddress(from, jms.Queue)
	// A dead letter that is sent back could go round for ever, or be dropped as a duplicate.
	source.Subscription, source.DeadLetter = "", false
	return badTarget == nil && badSource == nil && target == source
}
