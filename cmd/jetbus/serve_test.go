package main

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"jetbus"
	"jetbus/internal/natstest"
)

// banner returns what serve prints, and stops it.
func banner(t *testing.T, data string, flags ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var printed strings.Builder
	out := io.MultiWriter(&printed, writerFunc(func([]byte) error {
		stop()
		return nil
	}))
	args := append([]string{"serve", "--data", data, "--amqp=127.0.0.1:0", "--stomp=off", "--http=127.0.0.1:0"}, flags...)
	if code := run(ctx, args, &streams{out: out, err: t.Output()}); code != 0 {
		t.Fatalf("%q ended with %d", flags, code)
	}
	return printed.String()
}

func TestTheBannerHasTheNATSPortBeforeHTTP(t *testing.T) {
	data := t.TempDir()
	want := `^jetbus is serving; data in ` + regexp.QuoteMeta(data) + `\n  AMQP .*\n  NATS   nats://127\.0\.0\.1:[1-9]\d*\n  HTTP `
	if got := banner(t, data, "--nats-listen=127.0.0.1:0"); !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheBannerNamesAnExternalServerWithoutItsCredentials(t *testing.T) {
	address := natstest.Start(t, "authorization { token: "+hush+" }").Addr().String()
	got := banner(t, t.TempDir(), "--nats-url=nats://"+hush+"@"+address)
	if !strings.HasPrefix(got, "jetbus is serving; data in JetStream at "+address+"\n") || strings.Contains(got, "nats://") {
		t.Errorf("got:\n%s", got)
	}
}

func TestSendAndReceivePickANamespace(t *testing.T) {
	overEachProtocol(t, func(cfg *jetbus.Config) { cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}} }, func(s shell) {
		s.run("", "send", "q", "in billing", "--namespace=billing")
		s.run("", "send", "q", "in the default")
		s.equal(s.run("", "receive", "q", "--count=1"), "in the default\n")
		s.equal(s.run("", "receive", "q", "--count=1", "--namespace=billing"), "in billing\n")
	})
}
