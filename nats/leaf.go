package nats

import (
	"net/url"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// leafFaults pairs what the server says at each attempt to reach the hub with what to do about it.
var leafFaults = []struct{ words, advice string }{
	{"Error trying to connect as leafnode", "the hub cannot be reached: start it, or correct --nats-leaf"},
	{"attempted to connect to wrong port", "--nats-leaf needs the hub's port for leaf nodes, not the one for clients"},
	{"Leafnode Error 'Authorization Violation'", "the hub refuses the login: check --nats-creds, --nats-nkey, --nats-token, or --nats-user and --nats-password"},
	{"TLS leafnode handshake error", "TLS with the hub fails: check --nats-tls-ca, --nats-tls-cert and --nats-tls-key"},
}

// leafAdvice returns "" unless a line of the server's log says that the link failed.
func leafAdvice(line string) string {
	for _, fault := range leafFaults {
		if strings.Contains(line, fault.words) {
			return fault.advice
		}
	}
	return ""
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
