package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

func TestEveryCommandLogsInAlike(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	certify(t, dir, "--client=bob")
	hash, _ := bcrypt.GenerateFromPassword([]byte("secret/1"), bcrypt.MinCost)
	users := "users:\n  ann: {password: '" + string(hash) + "', send: [q], manage: [q]}\n  bob: {certificate: CN=bob, send: [q], manage: [q]}\n"
	if err := os.WriteFile(in("users.yaml"), []byte(users), 0o600); err != nil {
		t.Fatal(err)
	}
	o := newOperator(t, func(cfg *jetbus.Config) {
		cfg.Users, cfg.TLSCert, cfg.TLSKey, cfg.TLSClientCA = in("users.yaml"), in("cert.pem"), in("key.pem"), in("ca.pem")
	})
	const ann = " --user ann --password secret/1"
	o.do("queue create q" + ann)
	o.refuses(exit.NotAllowed, "other", "queue create other"+ann)
	o.refuses(exit.NotAllowed, "other", "send other a"+ann)

	stomp := o
	stomp.shell = o.over("stomp")
	for _, c := range []struct {
		operator
		line string
	}{{o, "queue show q"}, {o, "send q a"}, {stomp, "send q a"}} {
		c.do(c.line + ann)
		c.refuses(exit.NotAllowed, "", c.line)
		c.refuses(exit.Usage, "this one has no TLS", c.line, "--client-cert", in("client-bob.pem"))

		secure := c.operator
		secure.url, secure.httpURL = strings.Replace(c.url, "://", "s://", 1), strings.Replace(c.httpURL, "://", "s://", 1)
		secure.do(c.line, "--tls-ca", in("ca.pem"), "--client-cert", in("client-bob.pem"))
		secure.refuses(exit.Unreachable, "give its authority with --tls-ca", c.line+ann)
		secure.refuses(exit.Usage, "its unencrypted key", c.line, "--client-cert", in("cert.pem"), "--client-key", in("client-bob.pem"))

		c.url, c.httpURL = strings.Replace(c.url, "//", "//ann:secret%2F1@", 1), strings.Replace(c.httpURL, "//", "//ann:secret%2F1@", 1)
		c.do(c.line)
		c.refuses(exit.NotAllowed, "", c.line+" --password secret/2")
	}
}

func TestEveryCommandSaysWhyItCannotLogIn(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	certify(t, dir, "--client=bob")
	certify(t, other, "--client=bob")
	if err := os.WriteFile(in("users.yaml"), []byte("users: {ann: }"), 0o600); err != nil {
		t.Fatal(err)
	}
	o := newOperator(t, func(cfg *jetbus.Config) {
		cfg.Users, cfg.TLSCert, cfg.TLSKey, cfg.TLSClientCA, cfg.TLSOnly = in("users.yaml"), in("cert.pem"), in("key.pem"), in("ca.pem"), true
	})
	amqp, http := o.broker.AMQPAddr(), o.broker.HTTPAddr()
	commands := []struct{ line, prefix string }{
		{"status --url=http%s://" + http, "--"},
		{"send q a --url=amqp%s://" + amqp, "--"},
		{"move amqp%s://" + amqp + "/a amqp://" + amqp + "/b", "--from-"},
	}
	for i, c := range commands {
		words := func(s string, flags ...string) []string {
			args := strings.Fields(fmt.Sprintf(c.line, s))
			for _, flag := range flags {
				args = append(args, c.prefix+flag)
			}
			return args
		}
		trust := "tls-ca=" + in("ca.pem")
		ends(t, exit.Unreachable, "requires TLS: use an", nil, words("")...)
		ends(t, exit.NotAllowed, "does not take the client certificate", nil, words("s", trust, "client-cert="+filepath.Join(other, "client-bob.pem"))...)

		wrong := words("s", trust, fmt.Sprint("user=u", i), "password=secret")
		for said, tries := "", 0; !strings.Contains(said, "try again in"); tries++ {
			var stderr strings.Builder
			code := run(t.Context(), wrong, &streams{err: &stderr})
			if said = stderr.String(); code != int(exit.NotAllowed) || tries == 100 {
				t.Fatalf("%q ended with %d and said %q", wrong, code, said)
			}
		}
	}
	ends(t, exit.NotAllowed, `no user has the certificate's subject, "CN=bob"`, nil,
		"status", "--url=https://"+http, "--tls-ca", in("ca.pem"), "--client-cert", in("client-bob.pem"))
}

func TestAPasswordInTheWrongPlaceIsNotRepeated(t *testing.T) {
	o := newOperator(t, nil)
	for _, login := range []string{"ann:secret", `ann:a "secret"@\`} {
		url := "amqp://" + login + "@there/q"
		o.refuses(exit.Usage, `"amqp://there/q"`, "send", url, "a")
		o.refuses(exit.Usage, `"amqp://there/q"`, "queue create", url)
		o.refuses(exit.Usage, "open amqp://there/q", "status --tls-ca", url)
		ends(t, exit.Usage, `"amqp://there/q"`, nil, "move", "--count", url, url)
	}
	for _, command := range []string{"add", "passwd"} {
		ends(t, exit.Usage, "from standard input", nil, "user", command, "ann", "secret")
	}
}

func TestSendAndTheOtherCommandsFailWithTheSameCodes(t *testing.T) {
	o := newOperator(t, func(cfg *jetbus.Config) { cfg.NoAutoCreate = true })
	o.refuses(exit.NotFound, `"q"`, "send q a")
	o.refuses(exit.NotFound, `"q"`, "receive q")

	swapped := o
	swapped.url, swapped.httpURL = o.httpURL, o.url
	swapped.refuses(exit.Usage, "JETBUS_URL", "send q a")
	swapped.refuses(exit.Usage, "JETBUS_ADMIN_URL", "status")
	swapped.httpURL = "http://" + o.broker.AMQPAddr()
	swapped.refuses(exit.Unreachable, "the broker's HTTP port", "status")

	o.broker.Close()
	o.refuses(exit.Unreachable, `start one with "jetbus serve"`, "send q a")
	o.refuses(exit.Unreachable, `start one with "jetbus serve"`, "status")
}
