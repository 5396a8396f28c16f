package jetbus_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3/frame"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus"
)

// withAnn returns a configuration in which ann is the only user.
func withAnn(t *testing.T, rights string) (cfg jetbus.Config, ann account, trust *tls.Config) {
	cfg, trust = secureConfig(t)
	ann = newAccount("ann", trust)
	cfg.Users, cfg.TLSClientCA = writeFile(t, "users.yaml", "users:\n"+ann.entry(rights)), writeFile(t, "ca.pem", ann.authority())
	cfg.Queues = map[string]jetbus.Settings{"a": {}, "b": {}}
	return cfg, ann, trust
}

func rewrite(t *testing.T, path, text string) { check(t, os.WriteFile(path, []byte(text), 0o600)) }

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestUsersSettingsThatMakeNoSenseAreRefused(t *testing.T) {
	for want, change := range map[string]func(*jetbus.Config){
		"--tls-client-ca needs --users":              func(c *jetbus.Config) { c.Users = "" },
		"--allow-anonymous cannot stand beside":      func(c *jetbus.Config) { c.AllowAnonymous = true },
		"no such file":                               func(c *jetbus.Config) { c.Users += "x" },
		"has no CERTIFICATE in PEM form":             func(c *jetbus.Config) { c.TLSClientCA = c.TLSKey },
		"users.yaml: line 2: sned is not a key of a": func(c *jetbus.Config) { rewrite(t, c.Users, "users:\n  ann: {sned: q}") },
	} {
		cfg, _, _ := withAnn(t, "")
		change(&cfg)
		refused(t, cfg, want)
	}
	cfg, _, _ := withAnn(t, "")
	cfg.AMQP, cfg.NATS.Listen = "0.0.0.0:0", "0.0.0.0:0"
	check(t, cfg.Validate())
}

func TestAnEmptyFileLetsNobodyInUntilAnonymousHasRights(t *testing.T) {
	cfg, _, _ := withAnn(t, "")
	rewrite(t, cfg.Users, "")
	b, client := start(t, cfg), httpClient(t, nil)
	try := func(queue string) (overAMQP, overSTOMP, overREST error) {
		_, err := session(t, b).NewSender(t.Context(), queue, nil)
		return amqpRefusal(err), sayOverSTOMP(dialSTOMP(t, "stomp://"+b.STOMPAddr(), nil), "", frame.New(frame.SEND, "destination", queue)),
			askHTTP(t, client, "", http.MethodPost, "http://"+b.HTTPAddr()+"/api/v1/queues/"+queue+"/messages", `{"text":""}`)
	}
	want := func(queue string, ofAMQP, ofOthers error) {
		t.Helper()
		overAMQP, overSTOMP, overREST := try(queue)
		wantError(t, "AMQP", overAMQP, ofAMQP)
		wantError(t, "STOMP", overSTOMP, ofOthers)
		wantError(t, "REST", overREST, ofOthers)
	}
	want("a", errDenied, errNoLogin)
	for _, path := range []string{"/healthz", "/readyz"} {
		check(t, askHTTP(t, client, "", http.MethodGet, "http://"+b.HTTPAddr()+path, ""))
	}
	rewrite(t, cfg.Users, "users: {anonymous: {send: a}}")
	check(t, b.Reload(t.Context()))
	want("a", nil, nil)
	want("b", errDenied, errDenied)
}

func TestASignatureCountsOnlyWhereAndWhileItSays(t *testing.T) {
	cfg, ann, _ := withAnn(t, "namespaces: {'*': {manage: '#'}}")
	cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}}
	b, client := start(t, cfg), httpClient(t, nil)
	for _, c := range []struct {
		token string
		valid bool
	}{
		{ann.signature("sb://localhost/A", time.Hour), true},
		{ann.signature("localhost:5672", time.Hour), true},
		{ann.signature("sb://localhost/b", time.Hour), false},
		{ann.signature("sb://localhost/a/Subscriptions/s", time.Hour), false},
		{ann.signature("sb://billing/a", time.Hour), false},
		{ann.signature("sb://localhost/a", -time.Second), false},
		{strings.Replace(ann.signature("sb://localhost/b", time.Hour), "%2Fb", "%2Fa", 1), false},
	} {
		sdk := dataClient(t, "Endpoint=sb://"+b.AMQPAddr()+";SharedAccessSignature="+c.token+emulatorFlag, azservicebus.ClientOptions{})
		for way, err := range map[string]error{
			"$cbs": serviceBusRefusal(must(sdk.NewSender("a", nil)).SendMessage(t.Context(), &azservicebus.Message{}, nil)),
			"ATOM": askHTTP(t, client, c.token, http.MethodGet, "http://"+b.HTTPAddr()+"/a?api-version=2021-05", ""),
			"REST": askHTTP(t, client, c.token, http.MethodGet, "http://"+b.HTTPAddr()+"/api/v1/queues/a", ""),
		} {
			if refused := errors.Is(err, errDenied) || errors.Is(err, errNoLogin); c.valid && err != nil || !c.valid && !refused {
				t.Errorf("%s over %s: got %v", c.token, way, err)
			}
		}
	}
}

func TestAClientWithNoRightsMaySendOnlySmallRequests(t *testing.T) {
	cfg, _, _ := withAnn(t, "")
	sender := must(session(t, start(t, cfg)).NewSender(t.Context(), "a/$management", nil))
	err := sender.Send(t.Context(), amqp.NewMessage(make([]byte, 1<<20)), nil)
	if e, ok := errors.AsType[*amqp.Error](err); !ok || e.Condition != amqp.ErrCondUnauthorizedAccess {
		t.Errorf("got %v", err)
	}
}

func TestAReloadReachesOpenConnectionsAndABadFileChangesNothing(t *testing.T) {
	cfg, ann, _ := withAnn(t, "listen: [a, b]")
	b, line := start(t, cfg), string(must(os.ReadFile(cfg.Users)))
	s := must(must(amqp.Dial(t.Context(), "amqp://"+b.AMQPAddr(), &amqp.ConnOptions{SASLType: amqp.SASLTypePlain(ann.name, ann.password)})).NewSession(t.Context(), nil))
	kept, lost := must(s.NewReceiver(t.Context(), "a", nil)), must(s.NewReceiver(t.Context(), "b", nil))
	stomp := dialSTOMP(t, "stomp://"+b.STOMPAddr(), nil)
	must(io.WriteString(stomp, "CONNECT\n"+ann.stompLogin()+"\n\x00"))
	must(frame.NewReader(stomp).Read())

	rewrite(t, cfg.Users, "users: [")
	if _, mistake := errors.AsType[*jetbus.ConfigError](b.Reload(t.Context())); !mistake {
		t.Error("a bad file was no mistake")
	}
	check(t, askHTTP(t, httpClient(t, nil), ann.basic(), http.MethodGet, "http://"+b.HTTPAddr()+"/api/v1/queues/b/messages", ""))

	rewrite(t, cfg.Users, strings.Replace(line, "listen: [a, b]", "manage: a", 1))
	check(t, b.Reload(t.Context()))
	_, err := lost.Receive(t.Context(), nil)
	wantError(t, "a lost right", amqpRefusal(err), errDenied)
	send(t, s, "a", "text")
	receive(t, kept)

	rewrite(t, cfg.Users, "users:")
	check(t, b.Reload(t.Context()))
	_, err = kept.Receive(t.Context(), nil)
	wantError(t, "a removed user", amqpRefusal(err), errDenied)
	endsWith(t, stomp, frame.ERROR, "message", "is no longer valid")
}

func TestAReloadRenewsTheCertificateAndTheClientsAuthorities(t *testing.T) {
	cfg, ann, _ := withAnn(t, "monitor: true, nats: true")
	cfg.NATS.Listen = "127.0.0.1:0"
	b := start(t, cfg)
	cert, key := keyPair(0)
	rewrite(t, cfg.TLSCert, cert)
	if err := b.Reload(t.Context()); err == nil {
		t.Error("a certificate with another's key was no mistake")
	}
	metrics := func() error {
		return askHTTP(t, httpClient(t, ann.tls), "", http.MethodGet, "https://"+b.HTTPAddr()+"/metrics", "")
	}
	check(t, metrics())

	rewrite(t, cfg.TLSKey, key)
	check(t, b.Reload(t.Context()))
	ann.tls.RootCAs = trusting(cert).RootCAs
	check(t, metrics())
	natsClient(t, "tls://"+b.NATSAddr(), nats.Secure(ann.tls.Clone()))

	rewrite(t, cfg.TLSClientCA, newAccount("other", ann.tls).authority())
	check(t, b.Reload(t.Context()))
	wantError(t, "a certificate that is no longer trusted", metrics(), errNoLogin)
}

func TestOnlyUsersWhoMayGetInAtTheNATSPort(t *testing.T) {
	cfg, ann, trust := withAnn(t, "nats: true")
	bob := newAccount("bob", trust)
	rewrite(t, cfg.Users, "users:\n  anonymous: {send: a}\n"+ann.entry("nats: true")+bob.entry("manage: '#'"))
	cfg.NATS.Listen = "127.0.0.1:0"
	b := start(t, cfg)
	for _, login := range []nats.Option{nats.UserInfo("", ""), nats.UserInfo(bob.name, bob.password), nats.UserInfo(ann.name, "wrong"), nats.UserInfo("JOURNALS", "")} {
		_, err := nats.Connect(b.NATSAddr(), login)
		wantError(t, "a login", err, nats.ErrAuthorization)
	}
	closed := make(chan struct{})
	conn, js := natsClient(t, b.NATSAddr(), nats.UserInfo(ann.name, ann.password), nats.NoReconnect(), nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	must(conn.RequestMsg(toQueue("a", "text"), time.Minute))
	for name := range js.StreamNames(t.Context()).Name() {
		t.Errorf("the client sees the stream %s", name)
	}
	rewrite(t, cfg.Users, "users:\n"+bob.entry("manage: '#'"))
	check(t, b.Reload(t.Context()))
	<-closed
	check(t, askHTTP(t, httpClient(t, nil), bob.basic(), http.MethodPost, "http://"+b.HTTPAddr()+"/api/v1/queues/a/messages", `{"text":""}`))
}

func TestWithTLSOnlyNoPortTakesAPlainClient(t *testing.T) {
	cfg, trust := secureConfig(t)
	cfg.TLSOnly, cfg.NATS.Listen = true, "127.0.0.1:0"
	b := start(t, cfg)
	for _, address := range []string{b.AMQPAddr(), b.STOMPAddr(), b.HTTPAddr()} {
		if err := askHTTP(t, httpClient(t, nil), "", http.MethodGet, "http://"+address, ""); err == nil || !strings.Contains(err.Error(), "requires HTTPS") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if conn, _ := natsClient(t, "tls://"+b.NATSAddr(), nats.Secure(trust)); !conn.TLSRequired() {
		t.Error("the NATS port does not require TLS")
	}
}

func TestFailedLoginsAreSlowedAndNoSecretIsLogged(t *testing.T) {
	cfg, ann, trust := withAnn(t, "manage: '#', nats: true")
	var log bytes.Buffer
	cfg.Log, cfg.NATS.Listen = zerolog.New(zerolog.SyncWriter(&log)).Level(zerolog.TraceLevel), "127.0.0.1:0"
	b := start(t, cfg)
	wrong, swapped := ann, ann
	wrong.password, wrong.key = "wrong-password", "wrong-key"
	swapped.name, swapped.password, swapped.key = ann.password, ann.name, wrong.key
	for _, a := range []account{ann, swapped, wrong} {
		for _, enter := range waysIn(t, b, trust) {
			if deeds, err := enter(t, a); err == nil {
				_ = deeds[0].do("app") // only the log matters
			}
		}
		if conn, err := nats.Connect(b.NATSAddr(), nats.UserInfo(a.name, a.password)); err == nil {
			conn.Close()
		}
	}
	for slowed, client := false, httpClient(t, nil); !slowed; {
		err := askHTTP(t, client, wrong.basic(), http.MethodGet, "http://"+b.HTTPAddr()+"/api/v1/status", "")
		if slowed = !errors.Is(err, errNoLogin); slowed && (err == nil || !strings.HasPrefix(err.Error(), "429")) {
			t.Fatalf("got %v, want 429", err)
		}
	}
	rewrite(t, cfg.Users, "users:\n  ann: {password: "+ann.password+"}")
	_ = b.Reload(t.Context()) // as above
	check(t, b.Close())

	for _, secret := range []string{ann.password, ann.key, wrong.password, wrong.key, ann.basic(), wrong.basic(), "sig=", url.QueryEscape("sig="), "$2a$"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log has %s:\n%s", secret, &log)
		}
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, `"warn"`) && strings.Contains(line, "password is wrong") && !strings.Contains(line, "a login failed") {
			t.Errorf("a failed login is logged again, with no limit: %s", line)
		}
	}
	for _, want := range []string{`"user":"ann","message":"a login failed"`, "cannot reload a file"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s", want)
		}
	}
}
