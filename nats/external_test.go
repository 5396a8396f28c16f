package nats

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/text/encoding/unicode"

	"jetbus/internal/natstest"
)

// secret is each password and token, which no message may repeat.
const secret = "hunter2"

// logBook keeps a log for a test to read.
type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) count(words string) int { return strings.Count(l.String(), words) }

func tryConnect(t *testing.T, e External) (*Substrate, error) {
	e.Dir = t.TempDir()
	s, err := Connect(t.Context(), e)
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func connected(t *testing.T, e External) (*Substrate, *logBook) {
	t.Helper()
	log := &logBook{}
	e.Log = zerolog.New(log)
	s, err := tryConnect(t, e)
	must(t, err)
	return s, log
}

// mistaken checks that err has these words, keeps the secret, and will not be tried again.
func mistaken(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), secret) || passing(err) {
		t.Errorf("got %v, want a mistake that says %q", err, words)
	}
}

func unlimited(limits *jwt.OperatorLimits) { limits.DiskStorage = -1 }

func withUser(address, user string) string { return strings.Replace(address, "://", "://"+user+"@", 1) }

// login is a way in. top has the server's settings, and port those of the port that is joined.
type login struct {
	top, port, inURL string
	Credentials
}

func logins(t *testing.T) map[string]login {
	account := natstest.NewAccount(unlimited)
	public, seed := natstest.NKey(t)
	serverCert, serverKey := natstest.Certificate(t, "127.0.0.1")
	cert, key := natstest.Certificate(t, "127.0.0.1")
	password := "authorization {user: ann, password: " + secret + "}"
	return map[string]login{
		"password": {port: password, Credentials: Credentials{User: "ann", Password: secret}},
		"URL":      {port: password, inURL: "ann:" + secret},
		"token":    {top: "authorization {token: " + secret + "}", Credentials: Credentials{Token: secret}},
		"nkey":     {top: "authorization {users: [{nkey: " + public + "}]}", Credentials: Credentials{NKey: seed}},
		"creds":    {top: account.Conf, Credentials: Credentials{Creds: account.User(t)}},
		"TLS": {
			port:        fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30, handshake_first: auto}", serverCert, serverKey, cert),
			Credentials: Credentials{TLSCA: serverCert, TLSCert: cert, TLSKey: key},
		},
		"TLS first": {
			port:        fmt.Sprintf("tls {cert_file: %q, key_file: %q, timeout: 30, handshake_first: true}", serverCert, serverKey),
			Credentials: Credentials{TLSCA: serverCert, TLSFirst: true},
		},
	}
}

func (l login) url(address string) string {
	if l.inURL != "" {
		return withUser("nats://"+address, l.inURL)
	}
	return "nats://" + address
}

func TestEachLoginOpensAServerThatIsShutWithoutIt(t *testing.T) {
	for name, l := range logins(t) {
		t.Run(name, func(t *testing.T) {
			address := natstest.Start(t, l.top+"\n"+l.port).Addr().String()
			s, _ := connected(t, External{URL: l.url(natstest.FreeAddr()) + "," + l.url(address), Credentials: l.Credentials})
			client, err := s.Dial("test")
			must(t, err)
			client.Close()
			_, err = tryConnect(t, External{URL: "nats://" + address})
			mistaken(t, err, "--nats-")
		})
	}
}

func startLeaf(t *testing.T, hub string, c Credentials) *logBook {
	log := &logBook{}
	s, err := StartEmbedded(Embedded{Dir: t.TempDir(), Name: DefaultPrefix, ClientDisk: mib, Leaf: hub, Credentials: c, Log: zerolog.New(log)})
	must(t, err)
	t.Cleanup(s.Close)
	return log
}

func TestEachMistakeInALeafLinkIsLoggedWithItsFlag(t *testing.T) {
	all := logins(t)
	hub := func(conf string) string {
		address := natstest.FreeAddr()
		natstest.Start(t, fmt.Sprintf("leafnodes {listen: %q\n%s\n}", address, conf))
		return address
	}
	for words, address := range map[string]string{
		"correct --nats-leaf":   natstest.FreeAddr(),
		"port for leaf nodes":   natstest.Start(t, "").Addr().String(),
		"hub refuses the login": hub(all["password"].port),
		"check --nats-tls-ca":   hub(all["TLS"].port),
	} {
		log := startLeaf(t, "nats://"+address, Credentials{User: "bob", Password: secret})
		natstest.Await(t, words, func() bool { return log.count(words) > 0 })
		if log.count(secret) > 0 {
			t.Errorf("the log has %s", log)
		}
	}
}

func TestEachLoginOpensAHub(t *testing.T) {
	for name, l := range logins(t) {
		t.Run(name, func(t *testing.T) {
			address := natstest.FreeAddr()
			hub := natstest.Start(t, fmt.Sprintf("%s\nleafnodes {listen: %q\n%s\n}", l.top, address, l.port))
			startLeaf(t, l.url(address), l.Credentials)
			natstest.Await(t, "the link", func() bool { return hub.NumLeafNodes() == 1 })
		})
	}
}

func TestAWebSocketCarriesTheJournal(t *testing.T) {
	address := natstest.FreeAddr()
	natstest.Start(t, fmt.Sprintf("websocket {listen: %q, no_tls: true}", address))
	s, _ := connected(t, External{URL: "ws://" + address})
	ensured(t, s, "test", 16*mib, 1)
}

func TestARenewedCredsFileCountsAtTheNextConnection(t *testing.T) {
	account := natstest.NewAccount(unlimited)
	creds := account.User(t)
	s, _ := connected(t, External{URL: natstest.Start(t, account.Conf).ClientURL(), Credentials: Credentials{Creds: creds}})
	must(t, os.Rename(account.User(t, func(u *jwt.UserClaims) { u.Limits.Payload = 2 * minPayload }), creds))
	must(t, s.conn.ForceReconnect())
	natstest.Await(t, "the new user's limit", func() bool { return s.conn.MaxPayload() == 2*minPayload })
}

func contentOf(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func TestFilesAreReadAsWindowsSavesThemAndTerminalsPadThem(t *testing.T) {
	for name, l := range logins(t) {
		address := natstest.Start(t, l.top+"\n"+l.port).Addr().String()
		for _, path := range []*string{&l.NKey, &l.Creds, &l.TLSCA, &l.TLSCert, &l.TLSKey} {
			if *path != "" {
				text := bytes.ReplaceAll(append(contentOf(t, *path), '\n'), []byte("\n"), []byte(" \r\n"))
				text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
				must(t, err)
				*path = natstest.File(t, text)
			}
		}
		if _, err := tryConnect(t, External{URL: l.url(address), Credentials: l.Credentials}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAWrongFileIsNamedBeforeAnyServerIsAsked(t *testing.T) {
	account := natstest.NewAccount(unlimited)
	public, seed := natstest.NKey(t)
	cert, key := natstest.Certificate(t, "127.0.0.1")
	_, otherKey := natstest.Certificate(t, "127.0.0.1")
	for words, c := range map[string]Credentials{
		"--nats-nkey must name a file that jetbus can read":  {NKey: secret},
		"--nats-creds must name a file that jetbus can read": {Creds: t.TempDir()},
		"give it as --nats-creds":                            {NKey: account.User(t)},
		"has no seed of a user":                              {NKey: natstest.File(t, []byte(public))},
		"give a bare seed as --nats-nkey":                    {Creds: seed},
		"is not a creds file":                                {Creds: natstest.File(t, []byte(secret))},
		"expired at 1970":                                    {Creds: account.User(t, func(u *jwt.UserClaims) { u.Expires = 1 })},
		"has no certificate in PEM form":                     {TLSCA: key},
		"--nats-tls-key must name a file":                    {TLSCert: cert, TLSKey: secret},
		"private key does not match":                         {TLSCert: cert, TLSKey: otherKey},
	} {
		address := "nats://" + natstest.FreeAddr()
		_, err := tryConnect(t, External{URL: address, Credentials: c})
		mistaken(t, err, words)
		_, err = leafRemote(address, c)
		mistaken(t, err, words)
	}
}

// oldServer stands in for a JetStream of version 2.12.
func oldServer(t *testing.T) string {
	address := natstest.Start(t, "jetstream: false").ClientURL()
	conn, err := nats.Connect(address)
	must(t, err)
	t.Cleanup(conn.Close)
	_, err = conn.Subscribe("$JS.API.INFO", func(m *nats.Msg) { _ = m.Respond([]byte(`{"api":{"level":2}}`)) })
	must(t, errors.Join(err, conn.Flush()))
	return address
}

// greeter is a server of another protocol, which speaks first.
func greeter(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			fmt.Fprint(conn, "220 mail ready\r\n")
			conn.Close()
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestEachMistakeInConnectingHasItsOwnMessage(t *testing.T) {
	t.Parallel()
	at := func(conf string) string { return "nats://" + natstest.Start(t, conf).Addr().String() }
	all, stranger := logins(t), logins(t)
	plain, guarded, secure := at(""), at(all["password"].port), at(all["TLS"].port)
	elsewhere, elsewhereKey := natstest.Certificate(t, "127.0.0.2")
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	noJetStream := natstest.NewAccount(func(*jwt.OperatorLimits) {})
	smallPayload := natstest.NewAccount(func(l *jwt.OperatorLimits) { l.DiskStorage, l.Payload = -1, 4096 })
	permitted := func(permissions string) External {
		return External{URL: withUser(at("authorization {users: [{user: ann, password: "+secret+", permissions: {"+permissions+"}}]}"), "ann:"+secret)}
	}
	for words, e := range map[string]External{
		"--nats-url has something that is no URL":    {URL: "nats://ann:" + secret + "/@" + natstest.FreeAddr()},
		"has nothing listening":                      {URL: withUser("nats://"+natstest.FreeAddr(), secret)},
		"as a NATS server does (nats: protocol":      {URL: greeter(t)},
		"i/o timeout): --nats-url needs the port":    {URL: "nats://" + web.Listener.Addr().String()},
		"wants a login":                              {URL: guarded + ",nats://" + natstest.FreeAddr()},
		"check --nats-user and --nats-password":      {URL: guarded, Credentials: Credentials{User: "bob", Password: secret}},
		"check the credentials in --nats-url":        {URL: withUser(guarded, "bob:"+secret)},
		"check --nats-token":                         {URL: guarded, Credentials: all["token"].Credentials},
		"check --nats-nkey":                          {URL: at(all["nkey"].top), Credentials: stranger["nkey"].Credentials},
		"check --nats-creds":                         {URL: at(all["creds"].top), Credentials: stranger["creds"].Credentials},
		"does not offer TLS":                         {URL: plain, Credentials: all["TLS"].Credentials},
		"give its authority as --nats-tls-ca":        {URL: secure, Credentials: stranger["TLS"].Credentials},
		"check --nats-tls-cert":                      {URL: secure, Credentials: Credentials{TLSCA: all["TLS"].TLSCA}},
		"has a certificate for another name":         {URL: at(fmt.Sprintf("tls {cert_file: %q, key_file: %q}", elsewhere, elsewhereKey)), Credentials: Credentials{TLSCA: elsewhere}},
		"JetStream is turned off":                    {URL: at("jetstream: false")},
		"not enabled for the NATS account":           {URL: at(noJetStream.Conf), Credentials: Credentials{Creds: noJetStream.User(t)}},
		`"hbu", and the server's own domain is "hub`: {URL: at("jetstream {domain: hub}"), Domain: "hbu"},
		"upgrade to nats-server 2.15":                {URL: oldServer(t)},
		"server or account is 8192 bytes":            {URL: at("max_payload: 8192")},
		"server or account is 4096 bytes":            {URL: at(smallPayload.Conf), Credentials: Credentials{Creds: smallPayload.User(t)}},
		`Publish to "$JS.API.INFO"`:                  permitted("publish: other"),
		`Subscription to "$JETBUS.inbox.`:            permitted(`subscribe: "_INBOX.>"`),
	} {
		_, err := tryConnect(t, e)
		t.Log(err)
		mistaken(t, err, words)
	}
}

func TestAClusterWithoutALeaderIsWaitedFor(t *testing.T) {
	t.Parallel()
	routes := []string{natstest.FreeAddr(), natstest.FreeAddr()}
	member := func(i int) *server.Server {
		return natstest.Start(t, fmt.Sprintf(`server_name: n%d, cluster {name: estate, listen: %q, routes: ["nats://%s"]}`, i, routes[i], routes[1-i]))
	}
	first, log, result := member(0), &logBook{}, make(chan error, 1)
	go func() {
		_, err := tryConnect(t, External{URL: first.ClientURL(), Log: zerolog.New(log)})
		result <- err
	}()
	natstest.Await(t, "the warning", func() bool { return log.count("waiting for JetStream") == 1 })
	member(1)
	must(t, <-result)
}

func TestTheLossAndTheReturnOfTheServerAreLoggedOnceEach(t *testing.T) {
	estate := natstest.Start(t, "")
	s, log := connected(t, External{URL: estate.ClientURL()})
	client, err := s.Dial("test")
	must(t, err)
	defer client.Close()
	restart := natstest.Stop(t, estate, "")
	natstest.Await(t, "the loss", func() bool { return log.count("lost the connection") > 0 })
	restart()
	natstest.Await(t, "the return", func() bool { return log.count("NATS is back") > 0 && client.Stats().Reconnects > 0 })
	if log.count("\n") != 2 {
		t.Errorf("the log has %s", log)
	}
}

func TestALeafTakesItsHubsMaxPayloadAndKnowsWhetherTheLinkIsUp(t *testing.T) {
	for _, payload := range []int64{32 << 10, 8 * mib} {
		address := natstest.FreeAddr()
		hub := natstest.Start(t, fmt.Sprintf("max_payload: %d\nleafnodes {listen: %q}", payload, address))
		s, err := StartEmbedded(Embedded{Dir: t.TempDir(), Name: DefaultPrefix, ClientDisk: mib, Leaf: "nats://" + address})
		must(t, err)
		t.Cleanup(s.Close)
		client, err := s.Dial("test")
		must(t, err)
		t.Cleanup(client.Close)
		if must(t, client.Flush()); client.MaxPayload() != payload || s.conn.MaxPayload() < maxMessage {
			t.Errorf("at a hub with %d, clients have %d and the journal %d", payload, client.MaxPayload(), s.conn.MaxPayload())
		}
		natstest.Await(t, "the link is up", s.Linked)
		hub.Shutdown()
		natstest.Await(t, "the link is down", func() bool { return !s.Linked() })
	}
}
