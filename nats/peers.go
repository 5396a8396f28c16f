package nats

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// A route that misses routePings, each routePing apart, is closed and made again.
	routePing  = 2 * time.Second
	routePings = 3
	// keyRounds makes a secret dear to guess from a recorded handshake.
	keyRounds = 100_000
	// peerName is in the certificate that all peers share.
	peerName = "jetbus-peer"
)

// Cluster joins an embedded server to those of the other nodes.
type Cluster struct {
	// Node is the server's name, by which Raft knows it.
	Node   string
	Listen *net.TCPAddr
	// Advertise is where the others reach Listen, if that is not plain from it.
	Advertise string
	// Peers has the host:port of every node, this one too.
	Peers  []string
	Secret string
	// Replicas is zero for the default.
	Replicas int
}

// usualReplicas lets five nodes or more outlast the loss of any two.
func (c *Cluster) usualReplicas() int {
	if len(c.Peers) >= server.StreamMaxReplicas {
		return server.StreamMaxReplicas
	}
	return clusterReplicas
}

func (c *Cluster) configure(o *server.Options, name string) error {
	secure, err := peerTLS(c.Secret)
	if err != nil {
		return err
	}
	o.ServerName = c.Node
	o.Cluster = server.ClusterOpts{
		Name: name, Host: hostOf(c.Listen), Port: c.Listen.Port, Advertise: c.Advertise,
		NoAdvertise:  true, // of client ports, which some nodes may not have opened
		TLSConfig:    secure,
		PingInterval: routePing, MaxPingsOut: routePings,
	}
	for _, peer := range c.Peers {
		o.Routes = append(o.Routes, &url.URL{Scheme: "nats", Host: peer})
	}
	return nil
}

// peerTLS derives a key from the secret. Each side trusts that key alone, so a
// cluster needs no certificates from its operator.
func peerTLS(secret string) (*tls.Config, error) {
	seed, err := pbkdf2.Key(sha256.New, secret, []byte(peerName), keyRounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key, forever := ed25519.NewKeyFromSeed(seed), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	authority := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "jetbus cluster"},
		PublicKey: key.Public(), NotAfter: forever, IsCA: true, BasicConstraintsValid: true,
	}
	root, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{DNSNames: []string{peerName}, NotAfter: forever}, authority, key.Public(), key)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root}))
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		RootCAs:      trusted, ServerName: peerName,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		MinVersion: tls.VersionTLS13,
	}, nil
}
