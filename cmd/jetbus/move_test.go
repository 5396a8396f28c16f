package main

import (
	"context"
	"path/filepath"
	"testing"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

func TestMoveOverTLS(t *testing.T) {
	t.Parallel()
	dir, old := t.TempDir(), newKeeper(t)
	certify(t, dir)
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP, cfg.AMQPS, cfg.STOMPS = t.TempDir(), "", "", "", "127.0.0.1:0", ""
	cfg.TLSCert, cfg.TLSKey = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	b, err := jetbus.Start(context.Background(), cfg)
	old.equal(err, nil)
	defer b.Close()
	from, to, ca := old.url+"/q", "amqps://me:secret@"+b.AMQPSAddr()+"/new%20q", filepath.Join(dir, "ca.pem")

	old.run("one\ntwo\nthree\n", "send", "q", "--lines")
	ends(t, exit.Unreachable, "--to-tls-ca", nil, "move", from, to)
	ends(t, exit.Usage, "need an amqps:// URL", nil, "move", from, to, "--from-tls-ca", ca)
	ends(t, 0, "Moved 1 message (", nil, "move", from, to, "--to-tls-ca", ca, "--count=1")
	ends(t, 0, `"moved": 2`, nil, "move", from, to, "--to-tls-ca", ca, "--wait=100ms", "--json")
	fresh := shell{T: t, url: "amqps://" + b.AMQPSAddr()}
	fresh.equal(fresh.run("", "receive", "new q", "--count=3", "--tls-ca", ca), "one\ntwo\nthree\n")
}

func TestMoveDoesNotEchoABadURL(t *testing.T) {
	const good = "amqp://127.0.0.1:0/q"
	for _, bad := range []string{
		"q", "amqp://me:secret@127.0.0.1:0", "stomp://me:secret@127.0.0.1:0/q", "amqp://me:secret%@127.0.0.1:0/q",
		"amqp://me:1/secret@127.0.0.1:0/q", "amqp://me:1/a secret@127.0.0.1:0/q", "amqp://me:1#secret@127.0.0.1:0/q", "amqp://127.0.0.1:0/q?password=secret",
	} {
		ends(t, exit.Usage, "the source must be amqp://", nil, "move", bad, good)
		ends(t, exit.Usage, "the target must be amqp://", nil, "move", good, bad)
	}
}
