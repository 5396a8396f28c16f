package nats

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

const (
	// minAPILevel is that of nats-server 2.15. Older servers lose writes that they have confirmed, even when they sync.
	minAPILevel = 5
	// minPayload is the least max_payload. Smaller records would be mostly overhead.
	minPayload = 64 << 10
	// A server that is frozen or cut off is left after it has missed two pings.
	pingInterval = 2 * time.Second
)

// External is a NATS server or cluster that somebody else runs.
type External struct {
	// Dir is locked, and has this node's own few files.
	Dir string
	// URL and Monitor are lists, with commas. Monitor has the servers' HTTP monitoring ports, and may be empty.
	URL, Monitor string
	// Domain is that of JetStream, if it is not the one of the server at URL.
	Domain string
	Credentials
	Streams
	Log zerolog.Logger
}

// Connect joins an external server, and checks that it can keep a journal.
func Connect(ctx context.Context, e External) (*Substrate, error) {
	e.Prefix = cmp.Or(e.Prefix, DefaultPrefix)
	s := &Substrate{streams: e.Streams, log: e.Log, shared: true, url: e.URL, domain: e.Domain}
	s.full = zerolog.BurstSampler{Burst: 1, Period: time.Minute}
	urls, err := parseURLs("--nats-url", e.URL)
	if err != nil {
		return nil, err
	}
	if s.sync.monitors, err = parseURLs("--nats-monitor", e.Monitor); err != nil {
		return nil, err
	}
	if s.clients, err = e.options(); err != nil {
		return nil, err
	}
	s.clients = append(s.clients, nats.PingInterval(pingInterval), nats.NoCallbacksAfterClientClose())
	s.own = append(slices.Clip(s.clients), nats.CustomInboxPrefix(s.subject("inbox")))
	if s.dir, err = openDataDir(e.Dir, external); err != nil {
		return nil, err
	}
	if err = s.connect(urls, e.Credentials); err == nil {
		err = s.awaitJetStream(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// connect opens the journal's connection. Of all connections, it alone tells of an outage.
func (s *Substrate) connect(urls []*url.URL, c Credentials) (err error) {
	s.conn, err = s.dial("journal", slices.Concat(s.own, []nats.Option{
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			s.log.Warn().Err(err).Msg("lost the connection to NATS; nothing is confirmed until it is back")
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			s.log.Info().Str("server", conn.ConnectedAddr()).Msg("the connection to NATS is back")
		}),
	})...)
	if err != nil {
		return s.whyNotConnected(urls, c, err)
	}
	s.denials.watch(s.conn)
	if s.domain == "" {
		s.js, err = jetstream.New(s.conn)
	} else {
		s.js, err = jetstream.NewWithDomain(s.conn, s.domain)
	}
	return err
}

// whyNotConnected gives each server's reason. The client keeps only that of the last, so the others are asked again.
func (s *Substrate) whyNotConnected(urls []*url.URL, c Credentials, last error) error {
	var reasons []string
	for _, u := range urls {
		err := last
		if len(urls) > 1 {
			conn, failure := nats.Connect(u.String(), s.own...)
			if failure == nil {
				conn.Close()
			}
			err = cmp.Or(failure, last)
		}
		reasons = append(reasons, u.Host+" "+refusal(err, c.login(u)))
	}
	return errors.New("cannot connect to NATS: " + strings.Join(reasons, "; "))
}

// refusal says what a server did, and what to change.
func refusal(err error, login string) string {
	network, _ := errors.AsType[*net.OpError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return "has nothing listening: start the server, or correct --nats-url"
	case network != nil && network.Op == "dial":
		return fmt.Sprintf("cannot be reached (%v): check --nats-url", network.Err)
	case errors.Is(err, nats.ErrAuthorization) && login == "":
		return "wants a login: give --nats-creds, --nats-nkey, --nats-token, or --nats-user and --nats-password"
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked),
		errors.Is(err, nats.ErrAccountAuthExpired), errors.Is(err, nats.ErrNkeysNotSupported):
		return fmt.Sprintf("refuses the login (%v): check %s", err, login)
	case errors.Is(err, nats.ErrMaxConnectionsExceeded), errors.Is(err, nats.ErrMaxAccountConnectionsExceeded):
		return fmt.Sprintf("takes no more connections (%v)", err)
	case strings.Contains(err.Error(), "malformed HTTP"):
		return "is no WebSocket port: use nats:// or tls:// in --nats-url"
	case errors.Is(err, nats.ErrSecureConnWanted):
		return "does not offer TLS: turn it on there, or use nats:// in --nats-url and no --nats-tls flag"
	case otherName:
		return fmt.Sprintf("has a certificate for another name (%v): use that name in --nats-url", err)
	case unverified:
		return fmt.Sprintf("has a certificate that jetbus does not trust (%v): give its authority as --nats-tls-ca", err)
	case errors.Is(err, nats.ErrTLS), network != nil && network.Op == "remote error":
		return fmt.Sprintf("broke off TLS (%v): if it verifies clients, check --nats-tls-cert and --nats-tls-key", err)
	case errors.Is(err, nats.ErrNoInfoReceived), errors.Is(err, io.EOF), network != nil && network.Op == "read":
		return fmt.Sprintf("does not greet as a NATS server does (%v): --nats-url needs the port for clients, and --nats-tls-first if that has handshake_first", err)
	}
	return fmt.Sprintf("does not let jetbus in (%v): check --nats-url", err)
}

// awaitJetStream waits for a cluster that has no leader at the moment.
func (s *Substrate) awaitJetStream(ctx context.Context) error {
	waiting := s.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: patience})
	return persist(ctx, answerTimeout, func(ctx context.Context) error {
		err := s.checkJetStream(ctx)
		if passing(err) {
			waiting.Warn().Err(err).Msg("waiting for JetStream, which needs most of its servers")
		}
		return err
	})
}

// checkJetStream asks the servers that will hold the streams, which may be beyond a leaf link.
func (s *Substrate) checkJetStream(ctx context.Context) error {
	account, err := ask(ctx, s, s.js.AccountInfo)
	enabled, _ := s.conn.ConnectedServerJetStream()
	s.single.Store(enabled && !s.remote() && !inCluster(s.conn.ConnectedClusterName(), s.conn.ConnectedServerName()))
	switch silent := errors.Is(err, jetstream.ErrJetStreamNotEnabled); {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("JetStream is not enabled for the NATS account: enable it there, or log in to another account")
	case silent && s.remote():
		return fmt.Errorf("no JetStream answers in the domain %q, and the server's own domain is %q: correct --nats-domain, or check the leaf link to that domain",
			s.domain, s.conn.ConnectedDomain())
	case silent && !enabled:
		return errors.New("JetStream is turned off on the NATS server: turn it on (nats-server -js), or name a domain that has it with --nats-domain")
	case silent:
		return ErrUnavailable
	case err != nil:
		return fmt.Errorf("asking JetStream about the account: %w", err)
	case account.API.Level < minAPILevel:
		return fmt.Errorf("the NATS server is too old: its JetStream has API level %d, and a journal needs %d; upgrade to nats-server 2.15, or join it with --nats-leaf",
			account.API.Level, minAPILevel)
	case s.conn.MaxPayload() < minPayload: // an account's own limit is known only after a round trip
		return fmt.Errorf("the max_payload of the NATS server or account is %d bytes: raise it to %d or more", s.conn.MaxPayload(), minPayload)
	}
	return nil
}

// remote reports whether JetStream is in another domain than the server that jetbus is connected to.
func (s *Substrate) remote() bool { return s.domain != "" && s.domain != s.conn.ConnectedDomain() }
