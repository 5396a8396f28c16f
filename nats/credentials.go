package nats

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSecretFile is the most that is read of a file. A bundle of all public authorities has a quarter of it.
const maxSecretFile = 1 << 20

// trailingSpace is what a key gains when it is copied from a terminal.
var trailingSpace = regexp.MustCompile(`(?m)[ \t\r]+$`)

// Credentials are what jetbus shows to another NATS server, and how it knows that server.
// NKey, Creds and those for TLS name files. No error repeats a secret.
type Credentials struct {
	User, Password, Token, NKey, Creds string
	TLSCA, TLSCert, TLSKey             string
	// TLSFirst starts TLS before the server's greeting.
	TLSFirst bool
}

// FileError is a mistake in a file that [Credentials] name.
type FileError struct {
	// Flag is the one that names the file, without its dashes.
	Flag, Problem string
}

func (e *FileError) Error() string { return "--" + e.Flag + " " + e.Problem }

func badFile(flag, format string, args ...any) error {
	return &FileError{flag, fmt.Sprintf(format, args...)}
}

// login names the flags that hold the login for a server, if there is one.
func (c Credentials) login(server *url.URL) string {
	switch {
	case server.User != nil:
		return "the credentials in --nats-url"
	case c.User != "":
		return "--nats-user and --nats-password"
	case c.Token != "":
		return "--nats-token"
	case c.NKey != "":
		return "--nats-nkey"
	case c.Creds != "":
		return "--nats-creds"
	}
	return ""
}

// parseURLs reads a flag's list. Its error does not repeat a URL, in which a password could be anywhere.
func parseURLs(flag, list string) (urls []*url.URL, err error) {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" {
			return nil, fmt.Errorf("%s has something that is no URL", flag)
		}
		urls = append(urls, u)
	}
	return urls, nil
}

// options returns what a client needs. It reads the creds and the certificate
// again for each connection, so that one that was renewed counts without a restart.
func (c Credentials) options() ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(c.User, c.Password), nats.Token(c.Token)}
	if c.NKey != "" {
		key, err := c.userKey()
		if err != nil {
			return nil, err
		}
		public, err := key.PublicKey()
		if err != nil {
			return nil, err
		}
		options = append(options, nats.Nkey(public, key.Sign))
	}
	if c.Creds != "" {
		if _, _, err := c.userJWT(nil); err != nil {
			return nil, err
		}
		options = append(options, nats.UserJWT(
			func() (token string, err error) { token, _, err = c.userJWT(nil); return token, err },
			func(nonce []byte) (signature []byte, err error) {
				_, signature, err = c.userJWT(nonce)
				return signature, err
			}))
	}
	if c.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	config, err := c.tlsConfig()
	if config != nil {
		options = append(options, nats.Secure(config))
	}
	return options, err
}

// userKey reads --nats-nkey.
func (c Credentials) userKey() (nkeys.KeyPair, error) {
	text, err := readSecret("nats-nkey", c.NKey)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("NATS USER JWT")) {
		return nil, badFile("nats-nkey", "%s is a creds file: give it as --nats-creds", c.NKey)
	}
	key, err := nkeys.ParseDecoratedUserNKey(text)
	if err != nil {
		return nil, badFile("nats-nkey", "%s has no seed of a user, which is a line of 58 characters that begins with SU", c.NKey)
	}
	return key, nil
}

// userJWT reads --nats-creds, and signs a server's nonce with its key.
func (c Credentials) userJWT(nonce []byte) (token string, signature []byte, err error) {
	text, err := readSecret("nats-creds", c.Creds)
	if err != nil {
		return "", nil, err
	}
	token, _ = nkeys.ParseDecoratedJWT(text) // if there is none, decoding fails
	claims, noJWT := jwt.DecodeUserClaims(token)
	key, noKey := nkeys.ParseDecoratedUserNKey(text)
	switch {
	case noJWT != nil && noKey == nil:
		return "", nil, badFile("nats-creds", "%s has a seed but no user's JWT: give a bare seed as --nats-nkey", c.Creds)
	case noJWT != nil || noKey != nil:
		return "", nil, badFile("nats-creds", "%s is not a creds file, which has a user's JWT and seed: `nsc generate creds` writes one", c.Creds)
	case claims.Expires > 0 && claims.Expires < time.Now().Unix():
		return "", nil, badFile("nats-creds", "%s has a user that expired at %s", c.Creds, time.Unix(claims.Expires, 0).UTC().Format(time.RFC3339))
	}
	signature, err = key.Sign(nonce)
	return token, signature, err
}

// tlsConfig returns nil if no file asks for TLS.
func (c Credentials) tlsConfig() (*tls.Config, error) {
	if c.TLSCA == "" && c.TLSCert == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLSCA != "" {
		text, err := readSecret("nats-tls-ca", c.TLSCA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, badFile("nats-tls-ca", "%s has no certificate in PEM form", c.TLSCA)
		}
	}
	if c.TLSCert != "" {
		if _, err := c.certificate(nil); err != nil {
			return nil, err
		}
		config.GetClientCertificate = c.certificate
	}
	return config, nil
}

func (c Credentials) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	chain, err := readSecret("nats-tls-cert", c.TLSCert)
	if err != nil {
		return nil, err
	}
	key, err := readSecret("nats-tls-key", c.TLSKey)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, badFile("nats-tls-cert", "and --nats-tls-key must be a certificate and its unencrypted key, in PEM form: %v", err)
	}
	return &pair, nil
}

// readSecret keeps the path out of its error, since that may be the secret itself, given by mistake.
func readSecret(flag, path string) (text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(transform.NewReader(io.LimitReader(file, maxSecretFile), unicode.BOMOverride(transform.Nop)))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, badFile(flag, "must name a file that jetbus can read: %v", err)
	}
	return trailingSpace.ReplaceAll(text, nil), nil
}
