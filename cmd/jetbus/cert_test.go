package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jetbus"
)

func certify(t *testing.T, dir string, args ...string) (code int, said string) {
	var output strings.Builder
	code = run(t.Context(), append([]string{"cert", "--dir", dir}, args...), &streams{out: &output, err: &output})
	return code, output.String()
}

func readIn(t *testing.T, dir, name string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheCertificateIsValidForItsHostsAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's new")
	code, said := certify(t, dir, "--host=Broker.example.", "--host=192.0.2.1,service_bus", "--host=bücher.example", "--host=[::1]")
	if code != 0 || !strings.Contains(said, `it'\''s new`) {
		t.Fatal(said)
	}
	pair, err := tls.X509KeyPair(readIn(t, dir, "cert.pem"), readIn(t, dir, "key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	block, _ := pem.Decode(readIn(t, dir, "ca.pem"))
	ca, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	for _, host := range []string{"localhost", "127.0.0.1", "::1", "broker.example", "192.0.2.1", "service_bus", "xn--bcher-kva.example", "other.example"} {
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); (err != nil) != (host == "other.example") {
			t.Errorf("%s: %v", host, err)
		}
	}
	// Python's strict verification needs these.
	if len(ca.SubjectKeyId) == 0 || !bytes.Equal(pair.Leaf.AuthorityKeyId, ca.SubjectKeyId) || ca.KeyUsage != x509.KeyUsageCertSign {
		t.Errorf("the authority has the id %x and the usage %v, and the certificate names %x", ca.SubjectKeyId, ca.KeyUsage, pair.Leaf.AuthorityKeyId)
	}
}

func TestCertReplacesAFileOnlyByForce(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, "key.pem")
	if err := os.WriteFile(key, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	code, said := certify(t, dir)
	if files, _ := os.ReadDir(dir); code != exitFailure || !strings.Contains(said, "--force") || len(files) != 1 || string(readIn(t, dir, "key.pem")) != "mine" {
		t.Errorf("ended with %d, left %v and said %q", code, files, said)
	}
	if code, said = certify(t, dir, "--force"); code != 0 || !bytes.Contains(readIn(t, dir, "key.pem"), []byte("PRIVATE KEY")) {
		t.Fatal(said)
	}
	if info, err := os.Stat(key); err != nil || info.Mode() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
}

func TestSendAndReceiveTrustTheAuthorityThatTheyAreGiven(t *testing.T) {
	dir := t.TempDir()
	certify(t, dir)
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = t.TempDir(), "", "", ""
	cfg.AMQPS, cfg.STOMPS = "127.0.0.1:0", "127.0.0.1:0"
	cfg.TLSCert, cfg.TLSKey = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	b, err := jetbus.Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	for protocol, address := range map[string]string{"amqp": b.AMQPSAddr(), "stomp": b.STOMPSAddr()} {
		s, ca := shell{T: t, url: protocol + "s://" + address}, "--tls-ca="+filepath.Join(dir, "ca.pem")
		s.fails("give its authority with --tls-ca", "", "send", "q", "lost")
		s.fails("has no CERTIFICATE", "", "send", "q", "lost", "--tls-ca", cfg.TLSKey)
		s.run("", "send", "q", "hello", ca)
		s.equal(s.run("", "receive", "q", "--count=1", ca), "hello\n")
		s.url = protocol + "://" + address
		s.fails("needs an amqps:// or stomps:// URL", "", "send", "q", "lost", ca)
	}
}

func TestCertRefusesWhatIsNoHost(t *testing.T) {
	for _, host := range []string{"broker:5671", "https://broker", "two words", "a..b"} {
		if code, said := certify(t, t.TempDir(), "--host", host); code != exitUsage || !strings.Contains(said, "is not a name") {
			t.Errorf("%q: ended with %d and said %q", host, code, said)
		}
	}
}
