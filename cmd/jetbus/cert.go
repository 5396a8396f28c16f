package main

import (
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
)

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
