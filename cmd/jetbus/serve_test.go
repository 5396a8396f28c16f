package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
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

func TestTheBannerSaysHowToGetPastUsersAndTLS(t *testing.T) {
	dir := t.TempDir()
	users := filepath.Join(dir, "users.yaml")
	if err := os.WriteFile(users, []byte("users: {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	certify(t, dir)
	got := banner(t, t.TempDir(), "--users", users, "--tls-only", "--amqps=off", "--stomps=off",
		"--tls-cert", filepath.Join(dir, "cert.pem"), "--tls-key", filepath.Join(dir, "key.pem"))
	if !regexp.MustCompile(`(?s)AMQP   amqps://.*HTTP   https://.*;SharedAccessKeyName=USER;SharedAccessKey=KEY\n$`).MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}

func TestDevTakesFreePortsAndLeavesNothingBehind(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Chdir(scratch)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out := writerFunc(func(printed []byte) error {
		defer stop()
		if stores, _ := filepath.Glob("jetbus-dev-*"); len(stores) != 1 {
			t.Errorf("the stores are %q", stores)
		}
		if text := string(printed); strings.Count(text, "://127.0.0.1:") != 4 || regexp.MustCompile(`:(0|5672|61613|5300)\b`).MatchString(text) {
			t.Errorf("got:\n%s", text)
		}
		return nil
	})
	if code := run(ctx, []string{"serve", "--dev"}, &streams{out: out, err: t.Output()}); code != 0 {
		t.Fatalf("it ended with %d", code)
	}
	if left, _ := filepath.Glob("*"); left != nil {
		t.Errorf("it left %q", left)
	}
}

func TestAJSONLogHasTheErrorThatEndsTheBroker(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	var log strings.Builder
	code := run(t.Context(), []string{"serve", "--dev", "--log-format=json", "--log-level=error", "--amqp", taken.Addr().String()}, &streams{out: io.Discard, err: &log})
	var entry struct{ Level, Message string }
	if err := json.Unmarshal([]byte(log.String()), &entry); err != nil || code != 1 || entry.Level != "fatal" || !strings.Contains(entry.Message, "is in use") {
		t.Errorf("it ended with %d, and logged %s (%v)", code, &log, err)
	}
}

// systemd does not restart a broker that exits with 2.
func TestABadCredentialsFileIsAMistakeLikeAnyOther(t *testing.T) {
	empty := natstest.File(t, nil)
	for _, way := range []string{"--nats-url", "--nats-leaf"} {
		for _, flag := range []string{"--nats-creds", "--nats-nkey", "--nats-tls-ca"} {
			var said strings.Builder
			args := []string{"serve", "--data", t.TempDir(), "--amqp=127.0.0.1:0", "--stomp=off", "--http=off", way, "nats://" + natstest.FreeAddr(), flag, empty}
			if code := run(t.Context(), args, &streams{out: io.Discard, err: &said}); code != 2 || !strings.Contains(said.String(), flag+" "+empty) {
				t.Errorf("%s with %s: it ended with %d, and said %s", flag, way, code, &said)
			}
		}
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
