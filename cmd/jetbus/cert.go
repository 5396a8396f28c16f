package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

// certLifetime is under the 825 days that macOS accepts.
const certLifetime = 820 * 24 * time.Hour

type certCommand struct {
	Dir    string   `default:"jetbus-tls" placeholder:"DIR" help:"Where to write ca.pem, cert.pem and key.pem (default ${default})."`
	Host   []host   `placeholder:"NAME" help:"A name or IP address of the broker, besides localhost, 127.0.0.1 and ::1. May be repeated."`
	Client []string `placeholder:"NAME" help:"Also write client-NAME.pem: a client's certificate for the subject CN=NAME, and its key. May be repeated."`
	Force  bool     `help:"Replace those files if they exist. Clients must then trust the new ca.pem."`
}

// host is a flag with an IP address or a DNS name, as a certificate has it.
type host string

var dnsName = regexp.MustCompile(`^(\*\.)?[\w-]{1,63}(\.[\w-]{1,63})*$`)

func (h *host) UnmarshalText(text []byte) error {
	if ip, err := netip.ParseAddr(strings.Trim(string(text), "[]")); err == nil {
		*h = host(ip.WithZone("").String())
		return nil
	}
	name, err := idna.ToASCII(strings.ToLower(strings.TrimSuffix(string(text), ".")))
	if err != nil || !dnsName.MatchString(name) {
		return fmt.Errorf("%q is not a name such as broker.example.com or an IP address, without a port", text)
	}
	*h = host(name)
	return nil
}

// Run writes the files, and says how to use them.
func (c *certCommand) Run(stdio *streams) error {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for _, h := range c.Host {
		if !slices.Contains(hosts, string(h)) {
			hosts = append(hosts, string(h))
		}
	}
	now := time.Now()
	files, err := issue(dir, hosts, c.Client, now)
	if err != nil {
		return err
	}
	if err := c.write(files); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdio.out, certAdvice, strings.Join(hosts, ", "), now.Add(certLifetime).Format(time.DateOnly),
		shellWord(files[0].path), shellWord(files[1].path), shellWord(files[2].path))
	if err == nil && len(c.Client) > 0 {
		_, err = fmt.Fprintf(stdio.out, clientAdvice, shellWord(files[0].path), c.Client[0], shellWord(files[3].path))
	}
	return err
}

const certAdvice = `Wrote a certificate for %[1]s, valid until %[2]s. Serve with it:
  jetbus serve --tls-cert %[4]s --tls-key %[5]s
Have clients trust its authority, which can sign nothing else, since its key was not kept:
  jetbus  JETBUS_TLS_CA=%[3]s, with an amqps://, stomps:// or https:// --url
  Go      SSL_CERT_FILE=%[3]s (on Linux; elsewhere set RootCAs in a tls.Config)
  Node    NODE_EXTRA_CA_CERTS=%[3]s
  Python  pass that file to each Service Bus client as connection_verify
  Java    keytool -importcert -noprompt -alias jetbus -file %[3]s -keystore jetbus.p12 -storepass changeit
          java -Djavax.net.ssl.trustStore=jetbus.p12 -Djavax.net.ssl.trustStorePassword=changeit ...
  .NET    SSL_CERT_FILE as for Go on Linux; elsewhere add that file to the system's trusted roots
`

const clientAdvice = `To log in by certificate, serve with --users FILE --tls-client-ca %[1]s, and for each client:
  jetbus user add %[2]s --users FILE --certificate CN=%[2]s
  give it %[3]s, which has its key too
`

var plainWord = regexp.MustCompile(`^[\w/.:-]+$`)

// shellWord quotes a path for pasting into a shell.
func shellWord(path string) string {
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// issue makes an authority and has it sign the certificates. The files are its
// own, the server's, the server's key, and then one for each client.
func issue(dir string, hosts, clients []string, now time.Time) ([]pemFile, error) {
	// The name is its own, so that a client can trust several of these.
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "jetbus local CA " + rand.Text()[:8]},
		IsCA:    true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	ca, authorityKey, err := sign(authority, authority, nil, now)
	if err != nil {
		return nil, err
	}
	leaf := func(subject *x509.Certificate) (cert, key []byte, err error) {
		subject.KeyUsage = x509.KeyUsageDigitalSignature
		cert, private, err := sign(subject, authority, authorityKey, now)
		if err == nil {
			key, err = x509.MarshalPKCS8PrivateKey(private)
		}
		return encodePEM("CERTIFICATE", cert), encodePEM("PRIVATE KEY", key), err
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, h := range hosts {
		if ip, err := netip.ParseAddr(h); err == nil {
			server.IPAddresses = append(server.IPAddresses, ip.AsSlice())
		} else {
			server.DNSNames = append(server.DNSNames, h)
		}
	}
	cert, key, err := leaf(server)
	if err != nil {
		return nil, err
	}
	files := []pemFile{
		{filepath.Join(dir, "ca.pem"), 0o644, encodePEM("CERTIFICATE", ca)},
		{filepath.Join(dir, "cert.pem"), 0o644, cert},
		{filepath.Join(dir, "key.pem"), 0o600, key},
	}
	for _, name := range clients {
		if err := users.CheckName(name); err != nil {
			return nil, exit.Errorf(exit.Usage, "--client: %w", err)
		}
		if cert, key, err = leaf(&x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
			return nil, err
		}
		files = append(files, pemFile{filepath.Join(dir, "client-"+name+".pem"), 0o600, append(cert, key...)})
	}
	return files, nil
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// sign completes a certificate for a new key. With no issuerKey it signs itself.
func sign(subject, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey, now time.Time) ([]byte, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	public, err := key.PublicKey.Bytes()
	if err != nil {
		return nil, nil, err
	}
	id := sha256.Sum256(public)
	subject.SubjectKeyId, subject.BasicConstraintsValid = id[:20], true
	subject.NotBefore, subject.NotAfter = now.Add(-24*time.Hour), now.Add(certLifetime) // a client's clock may be behind
	if issuerKey == nil {
		issuerKey = key
	}
	der, err := x509.CreateCertificate(rand.Reader, subject, issuer, &key.PublicKey, issuerKey)
	return der, key, err
}

type pemFile struct {
	path string
	mode fs.FileMode
	text []byte
}

// write looks at all the files before it writes one.
func (c *certCommand) write(files []pemFile) error {
	for _, f := range files {
		if _, err := os.Lstat(f.path); err == nil && !c.Force {
			return fmt.Errorf("%s exists: choose another --dir, or replace it with --force", f.path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(files[0].path), 0o755); err != nil {
		return err
	}
	for _, f := range files {
		// Writing over an old file would keep its mode.
		if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.WriteFile(f.path, f.text, f.mode); err != nil {
			return err
		}
	}
	return nil
}
