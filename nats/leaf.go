package nats

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// linkPoll is how often the link is looked at, since the server tells nobody of it.
	linkPoll = 100 * time.Millisecond
	// linkSettling is how long a new link gets to bring the hub's subscriptions.
	linkSettling = time.Second
	// linkPing finds a silent hub within three of these.
	linkPing = 5 * time.Second
)

// Linked reports whether what is published now would reach the hub's subscribers.
func (s *Substrate) Linked() bool { return s.linked.Load() && s.server.NumLeafNodes() > 0 }

func (s *Substrate) watchLink(ctx context.Context) {
	for down := time.Now(); pause(ctx, linkPoll) == nil; {
		if s.server.NumLeafNodes() == 0 {
			down = time.Now()
		}
		switch up := time.Since(down) >= linkSettling; {
		case s.linked.Swap(up) == up:
		case up:
			s.log.Info().Msg("the link to the hub is up")
		default:
			s.log.Warn().Msg("the link to the hub is lost")
		}
	}
}

// hubPayload returns the max_payload in the greeting of a hub that is up, or zero. Either
// end of a link hangs up on a message that is over its own, so the two must agree.
func hubPayload(remote *server.RemoteLeafOpts) int64 {
	for _, u := range remote.URLs {
		if remote.TLSHandshakeFirst || strings.HasPrefix(u.Scheme, "ws") {
			continue // it does not greet in plain text
		}
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), strconv.Itoa(server.DEFAULT_LEAFNODE_PORT))), time.Second)
		if err != nil {
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(time.Second)) // if conn is dead, the read says so
		line, _ := bufio.NewReader(io.LimitReader(conn, maxMessage)).ReadString('\n')
		conn.Close()
		var info server.Info
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "INFO")), &info) == nil && info.MaxPayload > 0 {
			return min(int64(info.MaxPayload), MaxPayload)
		}
	}
	return 0
}

// leafRemote describes the link to a hub.
func leafRemote(list string, c Credentials) (*server.RemoteLeafOpts, error) {
	urls, err := parseURLs("--nats-leaf", list)
	if err != nil {
		return nil, err
	}
	remote := &server.RemoteLeafOpts{URLs: urls, TLS: c.TLSFirst, TLSHandshakeFirst: c.TLSFirst}
	for _, u := range urls {
		// A leaf takes these from its URL alone.
		if c.User != "" {
			u.User = url.UserPassword(c.User, c.Password)
		} else if c.Token != "" {
			u.User = url.User(c.Token)
		}
		remote.TLS = remote.TLS || u.Scheme == "tls"
	}
	if c.Creds != "" {
		if _, _, err := c.userJWT(nil); err != nil {
			return nil, err
		}
		remote.SignatureCB = c.userJWT
	}
	if c.NKey != "" {
		key, err := c.userKey()
		if err != nil {
			return nil, err
		}
		seed, err := key.Seed()
		if err != nil {
			return nil, err
		}
		remote.Nkey = string(seed)
	}
	if remote.TLSConfig, err = c.tlsConfig(); err != nil {
		return nil, err
	}
	remote.TLS = remote.TLS || remote.TLSConfig != nil
	return remote, nil
}
