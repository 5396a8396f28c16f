package jetbus

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPEMSize = 1 << 20

// loadTLS returns nil if there is no certificate.
func (c *Config) loadTLS(now time.Time) (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	chain, err := readPEM("tls-cert", c.TLSCert, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	key, err := readPEM("tls-key", c.TLSKey, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	switch {
	case err != nil && bytes.Contains(key, []byte("ENCRYPTED")):
		return nil, mistake("tls-key", `%s is encrypted: write it out without its passphrase, with "openssl pkey"`, c.TLSKey)
	case err != nil:
		return nil, mistake("tls-cert", "%s and --tls-key %s are not a certificate and its key: %v", c.TLSCert, c.TLSKey, err)
	case now.After(pair.Leaf.NotAfter):
		return nil, mistake("tls-cert", `%s expired at %s: renew it, or make a local one with "jetbus cert"`, c.TLSCert, pair.Leaf.NotAfter.Format(time.RFC3339))
	case now.Before(pair.Leaf.NotBefore):
		return nil, mistake("tls-cert", "%s is not valid until %s: check this machine's clock", c.TLSCert, pair.Leaf.NotBefore.Format(time.RFC3339))
	}
	secure := &tls.Config{Certificates: []tls.Certificate{pair}}
	if c.TLSClientCA == "" {
		return secure, nil
	}
	authorities, err := readPEM("tls-client-ca", c.TLSClientCA, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	// A resumed session would not show its certificate to the authorities of a later reading.
	secure.ClientAuth, secure.ClientCAs, secure.SessionTicketsDisabled = tls.VerifyClientCertIfGiven, x509.NewCertPool(), true
	if !secure.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, mistake("tls-client-ca", "%s has no certificate that can be read", c.TLSClientCA)
	}
	return secure, nil
}

// currentTLS follows [Broker.Reload]. It returns nil if there is no certificate.
func (b *Broker) currentTLS() *tls.Config {
	if b.secure.Load() == nil {
		return nil
	}
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return b.secure.Load(), nil }}
}

func readPEM(setting, path, kind string) ([]byte, error) {
	text, err := readFile(setting, path, maxPEMSize)
	if err != nil {
		return nil, err
	}
	// Windows tools add a byte-order mark, or write UTF-16.
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || !bytes.Contains(text, []byte(kind+"-----")) {
		return nil, mistake(setting, "%s has no %s in PEM form", path, kind)
	}
	return text, nil
}

// readFile reads the file that a setting names.
func readFile(setting, path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, mistake(setting, "cannot be read: %v", err)
	}
	defer f.Close()
	switch data, err := io.ReadAll(io.LimitReader(f, limit+1)); {
	case err != nil:
		return nil, mistake(setting, "cannot be read: %v", err)
	case int64(len(data)) > limit:
		return nil, mistake(setting, "%s is larger than %s", path, size(limit))
	default:
		return data, nil
	}
}
