package nats

import (
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStoreIsNotOpenedInAnotherMode(t *testing.T) {
	dir := t.TempDir()
	reopen := func(m mode) (string, error) {
		d, err := openDataDir(dir, m)
		if err != nil {
			return "", err
		}
		d.close()
		return d.id, nil
	}
	id, err := reopen(external)
	must(t, err)
	s, _ := open(t, dir) // an external server left nothing here
	if s.Close(); s.NodeID() != id {
		t.Errorf("the id %q became %q", id, s.NodeID())
	}
	for _, m := range []mode{clustered + "a", external} {
		if _, err := reopen(m); err == nil || !strings.Contains(err.Error(), "do not carry over to one with "+m.flags()) {
			t.Errorf("%s: got %v", m, err)
		}
	}
	open(t, dir)
}

func TestADirectoryThatHasSeenAJournalKeepsItsModeAndName(t *testing.T) {
	for was, want := range map[mode]string{external: "runs with --nats-url,", clustered + "a": "runs with --cluster-listen and --node a,"} {
		d, err := openDataDir(t.TempDir(), was)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(d.path, "JETBUS_default"+witnessSuffix), nil, 0o600))
		d.close()
		if _, err := openDataDir(d.path, clustered+"b"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", was, err)
		}
	}
}

func TestPeersShakeHandsOnlyWithTheSameSecret(t *testing.T) {
	handshake := func(serverSecret, clientSecret string) error {
		ours, err := peerTLS(serverSecret)
		must(t, err)
		theirs, err := peerTLS(clientSecret)
		must(t, err)
		theirs.RootCAs = ours.RootCAs // it is the server's check that keeps a stranger out
		listener, err := tls.Listen("tcp", "127.0.0.1:0", ours)
		must(t, err)
		defer listener.Close()
		client, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		defer client.Close()
		go tls.Client(client, theirs).Handshake() //nolint:errcheck // the server's result counts
		conn, err := listener.Accept()
		must(t, err)
		defer conn.Close()
		return conn.(*tls.Conn).Handshake()
	}
	must(t, handshake("one secret", "one secret"))
	if handshake("one secret", "another") == nil {
		t.Error("a stranger was let in")
	}
}
