package server

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// MustCertify runs `jetbus cert`. It returns the file that clients must trust,
// and the flags that serve TLS with the certificate.
func MustCertify(t testing.TB) (ca string, flags []string) {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), path, "cert", "--dir", dir).CombinedOutput(); err != nil {
		t.Fatalf("jetbus cert: %v\n%s", err, output)
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	return in("ca.pem"), []string{"--amqps", anyPort, "--stomps", anyPort, "--tls-cert", in("cert.pem"), "--tls-key", in("key.pem")}
}
