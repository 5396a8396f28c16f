package nats

import (
	"net/url"

	"github.com/nats-io/nats-server/v2/server"
)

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
