package jetbus_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"jetbus"
)

// keyPair returns a self-signed certificate for 127.0.0.1 and its key. It is valid for two hours around now + shift.
func keyPair(shift time.Duration) (cert, key string) {
	private := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	middle := time.Now().Add(shift)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: middle.Add(-time.Hour), NotAfter: middle.Add(time.Hour)}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func writeFile(t *testing.T, name, text string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func configWith(t *testing.T, cert, key string) jetbus.Config {
	cfg := testConfig(t)
	cfg.AMQPS, cfg.STOMPS = "127.0.0.1:0", "127.0.0.1:0"
	cfg.TLSCert, cfg.TLSKey = writeFile(t, "cert.pem", cert), writeFile(t, "key.pem", key)
	return cfg
}

func trusting(cert string) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(cert))
	return &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
}

// secureConfig returns a broker's configuration with a certificate, and that of its clients.
func secureConfig(t *testing.T) (jetbus.Config, *tls.Config) {
	cert, key := keyPair(0)
	return configWith(t, cert, key), trusting(cert)
}

// refused checks that Start reports a mistake with each of these words.
func refused(t *testing.T, cfg jetbus.Config, words ...string) {
	t.Helper()
	b, err := jetbus.Start(t.Context(), cfg)
	if err == nil {
		check(t, b.Close())
	}
	for _, want := range words {
		if _, mistake := errors.AsType[*jetbus.ConfigError](err); !mistake || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mistake that says %q", err, want)
		}
	}
}

func TestABadCertificateStopsTheStartBeforeTheStoreIsTouched(t *testing.T) {
	cert, key := keyPair(0)
	_, otherKey := keyPair(0)
	expired, expiredKey := keyPair(-2 * time.Hour)
	early, earlyKey := keyPair(2 * time.Hour)
	changed := func(change func(*jetbus.Config)) jetbus.Config {
		cfg := configWith(t, cert, key)
		change(&cfg)
		return cfg
	}
	for want, cfg := range map[string]jetbus.Config{
		"private key does not match":     configWith(t, cert, otherKey),
		"cert.pem expired at":            configWith(t, expired, expiredKey),
		"cert.pem is not valid until":    configWith(t, early, earlyKey),
		"cert.pem has no CERTIFICATE":    configWith(t, key, cert),
		"key.pem has no PRIVATE KEY":     configWith(t, cert, cert),
		"are not a certificate and its":  configWith(t, cert[:len(cert)/2], key),
		"key.pem is encrypted":           configWith(t, cert, strings.ReplaceAll(key[:28]+"AAAA"+key[32:], "PRIVATE", "ENCRYPTED PRIVATE")),
		"cert.pem is larger than":        configWith(t, cert+strings.Repeat("\n", 1<<20), key),
		"--tls-key cannot be read":       changed(func(c *jetbus.Config) { c.TLSKey += ".missing" }),
		"--tls-cert cannot be read":      changed(func(c *jetbus.Config) { c.TLSCert = c.Data }),
		"--tls-cert needs --tls-key":     changed(func(c *jetbus.Config) { c.TLSKey = "" }),
		"--tls-key needs --tls-cert":     changed(func(c *jetbus.Config) { c.TLSCert = "" }),
		"--amqps needs --tls-cert":       changed(func(c *jetbus.Config) { c.TLSCert, c.TLSKey = "", "" }),
		"--amqps :0 can be reached from": changed(func(c *jetbus.Config) { c.AMQPS = ":0" }),
		"--stomps needs --tls-cert":      changed(func(c *jetbus.Config) { c.AMQPS, c.TLSCert, c.TLSKey = "", "", "" }),
		"--stomps :0 can be reached":     changed(func(c *jetbus.Config) { c.STOMPS = ":0" }),
	} {
		refused(t, cfg, want)
		if files := must(os.ReadDir(cfg.Data)); len(files) > 0 {
			t.Errorf("%s: the store has %v", want, files)
		}
	}
}

func TestAKeyPairServesHoweverItWasSaved(t *testing.T) {
	cert, key := keyPair(0)
	for name, save := range map[string]func(string) string{
		"both in one file": func(string) string { return key + cert },
		"a mark and CRLF":  func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"notes from a tool": func(s string) string { return "Bag Attributes\n    friendlyName: caf\xe9\n" + strings.TrimSpace(s) },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := configWith(t, save(cert), save(key))
			cfg.AMQP, cfg.STOMP = "", ""
			must(tls.Dial("tcp", start(t, cfg).AMQPSAddr(), trusting(cert))).Close()
		})
	}
}
