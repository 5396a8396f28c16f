package jetbus_test

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"github.com/Azure/go-amqp"
	"github.com/coder/websocket"
	"github.com/go-stomp/stomp/v3/frame"
	"golang.org/x/crypto/bcrypt"

	"jetbus"
)

// account is all that a user can log in with.
type account struct {
	name, password, key string
	// tls has its certificate, which is its own authority.
	tls *tls.Config
}

func newAccount(name string, trust *tls.Config) account {
	_, private, _ := ed25519.GenerateKey(nil) // it cannot fail without a reader
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	a := account{name, "pw-" + rand.Text(), rand.Text() + rand.Text(), trust.Clone()}
	a.tls.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}
	return a
}

func (a account) authority() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.tls.Certificates[0].Certificate[0]}))
}

// entry is its line in a users file.
func (a account) entry(rights string) string {
	hash := must(bcrypt.GenerateFromPassword([]byte(a.password), bcrypt.MinCost))
	return fmt.Sprintf("  %s: {password: %q, secondary-key: %s, certificate: CN=%[1]s, %[4]s}\n", a.name, hash, a.key, rights)
}

func (a account) signature(resource string, lifetime time.Duration) string {
	resource, expiry := url.QueryEscape(resource), time.Now().Add(lifetime).Unix()
	mac := hmac.New(sha256.New, []byte(a.key))
	must(fmt.Fprintf(mac, "%s\n%d", resource, expiry))
	return fmt.Sprintf("SharedAccessSignature sr=%s&sig=%s&se=%d&skn=%s", resource, url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil))), expiry, a.name)
}

func (a account) connectionString(b *jetbus.Broker) string {
	return "Endpoint=sb://" + b.AMQPAddr() + ";SharedAccessKeyName=" + a.name + ";SharedAccessKey=" + a.key + emulatorFlag
}

func (a account) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(a.name+":"+a.password))
}

// What a protocol's own refusals are turned into. Any other error is a failure of the test.
var (
	errDenied  = errors.New("denied")
	errNoLogin = errors.New("the login was refused")
)

// deed is something to do with the queue or the topics whose names begin with a word.
type deed struct {
	name, right string
	do          func(word string) error
}

// wayIn logs in, if it has to before the first deed.
type wayIn func(*testing.T, account) ([]deed, error)

func amqpRefusal(err error) error {
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Condition == amqp.ErrCondUnauthorizedAccess {
		return errDenied
	}
	if err != nil && (strings.Contains(err.Error(), "auth failed with code 0x1") || strings.Contains(err.Error(), "no supported auth mechanism")) {
		return errNoLogin
	}
	return err
}

func overAMQP(dial func(context.Context, account) (*amqp.Conn, error)) wayIn {
	return func(t *testing.T, a account) ([]deed, error) {
		ctx := t.Context()
		conn, err := dial(ctx, a)
		if err != nil {
			return nil, amqpRefusal(err)
		}
		t.Cleanup(func() { conn.Close() })
		s := must(conn.NewSession(ctx, nil))
		send := func(address, to string) error {
			sender, err := s.NewSender(ctx, address, nil)
			if err == nil {
				err = sender.Send(ctx, &amqp.Message{Properties: &amqp.MessageProperties{To: &to}, Value: "text"}, nil)
			}
			return amqpRefusal(err)
		}
		attach := func(address string) error {
			r, err := s.NewReceiver(ctx, address, nil)
			if err == nil {
				err = r.Close(ctx)
			}
			return amqpRefusal(err)
		}
		return []deed{
			{"send", "send", func(word string) error { return send(word+".q", "") }},
			{"anonymous relay", "send", func(word string) error { return send("", word+".q") }},
			{"receive", "listen", func(word string) error { return attach(word + ".q") }},
			{"dead letters", "listen", func(word string) error { return attach(word + ".q/$DeadLetterQueue") }},
			{"wildcard", "listen", func(word string) error { return attach(strings.Replace(word, "other", "*", 1) + ".>") }},
		}, nil
	}
}

// sayOverSTOMP sends CONNECT and one more frame, and waits for that one's receipt.
func sayOverSTOMP(conn io.ReadWriteCloser, login string, f *frame.Frame) error {
	defer conn.Close()
	f.Header.Add("receipt", "done")
	must(io.WriteString(conn, "CONNECT\naccept-version:1.2\n"+login+"\n\x00"))
	for frames, connected := frame.NewReader(conn), false; ; connected = true {
		switch answer := must(frames.Read()); {
		case answer == nil: // the newline after a frame
		case answer.Command == frame.CONNECTED:
			if err := frame.NewWriter(conn).Write(f); err != nil {
				return err
			}
		case answer.Command == frame.RECEIPT:
			return nil
		case answer.Command == frame.ERROR && !connected:
			return errNoLogin
		case answer.Command == frame.ERROR && strings.Contains(answer.Header.Get("message"), "lacks the"):
			return errDenied
		case answer.Command == frame.ERROR:
			return errors.New(answer.Header.Get("message"))
		}
	}
}

func (a account) stompLogin() string { return "login:" + a.name + "\npasscode:" + a.password + "\n" }

// overSTOMP logs in by certificate if the URL has TLS.
func overSTOMP(address string) wayIn {
	return func(t *testing.T, a account) ([]deed, error) {
		login := a.stompLogin()
		if strings.Contains(address, "s://") && !strings.HasPrefix(address, "ws://") {
			login = ""
		}
		say := func(command, destination string) error {
			return sayOverSTOMP(dialSTOMP(t, address, a.tls), login, frame.New(command, "destination", destination, "id", "1", "ack", "client"))
		}
		return []deed{
			{"SEND", "send", func(word string) error { return say(frame.SEND, "/queue/"+word+".q") }},
			{"SUBSCRIBE", "listen", func(word string) error { return say(frame.SUBSCRIBE, word+".t/Subscriptions/s") }},
			{"wildcard", "listen", func(word string) error {
				return say(frame.SUBSCRIBE, "/topic/"+strings.Replace(word, "other", "#", 1)+".t.*")
			}},
		}, nil
	}
}

func serviceBusRefusal(err error) error {
	data, isData := errors.AsType[*azservicebus.Error](err)
	web, isWeb := errors.AsType[*azcore.ResponseError](err)
	if isData && data.Code == azservicebus.CodeUnauthorizedAccess || isWeb && web.StatusCode == http.StatusUnauthorized {
		if strings.Contains(err.Error(), "lacks the") {
			return errDenied
		}
		return errNoLogin
	}
	return err
}

func overServiceBus(b *jetbus.Broker) wayIn {
	return func(t *testing.T, a account) ([]deed, error) {
		ctx, client := t.Context(), dataClient(t, a.connectionString(b), azservicebus.ClientOptions{})
		return []deed{
			{"send", "send", func(word string) error {
				return serviceBusRefusal(must(client.NewSender(word+".q", nil)).SendMessage(ctx, &azservicebus.Message{}, nil))
			}},
			{"schedule", "send", func(word string) error {
				_, err := must(client.NewSender(word+".t", nil)).ScheduleMessages(ctx, []*azservicebus.Message{{}}, time.Now(), nil)
				return serviceBusRefusal(err)
			}},
			{"peek", "listen", func(word string) error {
				_, err := must(client.NewReceiverForSubscription(word+".t", "s", nil)).PeekMessages(ctx, 1, nil)
				return serviceBusRefusal(err)
			}},
		}, nil
	}
}

func overATOM(b *jetbus.Broker, trust *tls.Config) wayIn {
	return func(t *testing.T, a account) ([]deed, error) {
		ctx, client := t.Context(), adminClient(t, a.connectionString(b), trust)
		return []deed{
			{"create and delete", "manage", func(word string) error {
				forward := &admin.QueueProperties{ForwardTo: new("sb://" + b.AMQPAddr() + "/app.q")}
				_, err := client.CreateQueue(ctx, word+".new", &admin.CreateQueueOptions{Properties: forward})
				if err == nil {
					_, err = client.DeleteQueue(ctx, word+".new", nil)
				}
				return serviceBusRefusal(err)
			}},
			{"get", "monitor", func(word string) error {
				_, err := client.GetQueue(ctx, word+".q", nil)
				return serviceBusRefusal(err)
			}},
			{"list subscriptions", "monitor", func(word string) error {
				_, err := client.NewListSubscriptionsPager(word+".t", nil).NextPage(ctx)
				return serviceBusRefusal(err)
			}},
		}, nil
	}
}

func askHTTP(t *testing.T, client *http.Client, authorization, method, address, body string) error {
	request := must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body)))
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "application/json")
	answer, err := client.Do(request)
	check(t, err)
	defer answer.Body.Close()
	switch text := must(io.ReadAll(answer.Body)); {
	case answer.StatusCode == http.StatusForbidden:
		return errDenied
	case answer.StatusCode == http.StatusUnauthorized:
		return errNoLogin
	case answer.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s: %s", answer.Status, text)
	}
	return nil
}

func overREST(site string, authorization func(account) string) wayIn {
	return func(t *testing.T, a account) ([]deed, error) {
		client := httpClient(t, a.tls)
		ask := func(method, path, body string) func(string) error {
			return func(word string) error {
				return askHTTP(t, client, authorization(a), method, site+strings.Replace(path, "Q", "/api/v1/queues/"+word+".q", 1), body)
			}
		}
		return []deed{
			{"send", "send", ask(http.MethodPost, "Q/messages", `{"text":"text"}`)},
			{"peek", "listen", ask(http.MethodGet, "Q/messages", "")},
			{"update", "manage", ask(http.MethodPatch, "Q", `{"settings":{"max-deliveries":99}}`)},
			{"purge", "manage", ask(http.MethodPost, "Q/dead-letters/purge", `{}`)},
			{"show", "monitor", ask(http.MethodGet, "Q", "")},
			{"connections", "monitor all", ask(http.MethodGet, "/api/v1/connections", "")},
			{"metrics", "monitor all", ask(http.MethodGet, "/metrics", "")},
			{"export", "manage all", ask(http.MethodGet, "/api/v1/definitions", "")},
			{"profiles", "manage all", ask(http.MethodGet, "/debug/pprof/", "")},
		}, nil
	}
}

func waysIn(t *testing.T, b *jetbus.Broker, trust *tls.Config) map[string]wayIn {
	plain := func(a account) *amqp.ConnOptions {
		return &amqp.ConnOptions{SASLType: amqp.SASLTypePlain(a.name, a.password)}
	}
	inWebSocket := func(ctx context.Context, scheme string, a account, options *amqp.ConnOptions) (*amqp.Conn, error) {
		socket := must(dialWebSocket(ctx, scheme+b.HTTPAddr()+webSocketPath, &websocket.DialOptions{HTTPClient: httpClient(t, a.tls)}))
		return amqp.NewConn(ctx, socket, options)
	}
	return map[string]wayIn{
		"AMQP": overAMQP(func(ctx context.Context, a account) (*amqp.Conn, error) {
			return amqp.Dial(ctx, "amqp://"+b.AMQPAddr(), plain(a))
		}),
		"AMQP with a key": overAMQP(func(ctx context.Context, a account) (*amqp.Conn, error) {
			return amqp.Dial(ctx, "amqp://"+b.AMQPAddr(), &amqp.ConnOptions{SASLType: amqp.SASLTypePlain(a.name, a.key)})
		}),
		"AMQP with a certificate": overAMQP(func(ctx context.Context, a account) (*amqp.Conn, error) {
			return amqp.Dial(ctx, "amqps://"+b.AMQPSAddr(), &amqp.ConnOptions{TLSConfig: a.tls.Clone(), SASLType: amqp.SASLTypeExternal("")})
		}),
		"AMQP in a WebSocket": overAMQP(func(ctx context.Context, a account) (*amqp.Conn, error) {
			return inWebSocket(ctx, "ws://", a, plain(a))
		}),
		"AMQP in a WebSocket with a certificate": overAMQP(func(ctx context.Context, a account) (*amqp.Conn, error) {
			return inWebSocket(ctx, "wss://", a, &amqp.ConnOptions{SASLType: amqp.SASLTypeExternal("")})
		}),
		"Service Bus":              overServiceBus(b),
		"STOMP":                    overSTOMP("stomp://" + b.STOMPAddr()),
		"STOMP with a certificate": overSTOMP("stomps://" + b.STOMPSAddr()),
		"STOMP in a WebSocket":     overSTOMP("ws://" + b.HTTPAddr() + "/ws"),
		"STOMP in a WebSocket with a certificate": overSTOMP("wss://" + b.HTTPAddr() + "/ws"),
		"ATOM":                    overATOM(b, trust),
		"REST":                    overREST("http://"+b.HTTPAddr(), account.basic),
		"REST with a signature":   overREST("http://"+b.HTTPAddr(), func(a account) string { return a.signature("sb://localhost/", time.Hour) }),
		"REST with a certificate": overREST("https://"+b.HTTPAddr(), func(account) string { return "" }),
	}
}

func TestEachRightOverEachWayIn(t *testing.T) { directAndRelayed(t, tryEachRightOverEachWayIn) }

func tryEachRightOverEachWayIn(t *testing.T, start starter) {
	// Each holder has a line in the users file, and may do the deeds of these rights in app, and of those anywhere.
	holders := []struct {
		name, line      string
		inApp, anywhere []string
	}{
		{"none", "namespaces: {elsewhere: {manage: '#'}}", nil, nil},
		{"sender", "send: app.#", []string{"send"}, nil},
		{"listener", "listen: app.#", []string{"listen"}, nil},
		{"manager", "manage: app.#", []string{"send", "listen", "manage", "monitor"}, nil},
		{"monitor", "monitor: true", nil, []string{"monitor", "monitor all"}},
		{"admin", "manage: '#'", nil, []string{"send", "listen", "manage", "monitor", "monitor all", "manage all"}},
	}
	cfg, trust := secureConfig(t)
	impostor := newAccount("impostor", trust)
	accounts, file, authorities := map[string]account{}, "users:\n", impostor.authority()
	for _, h := range holders {
		accounts[h.name] = newAccount(h.name, trust)
		file, authorities = file+accounts[h.name].entry(h.line), authorities+accounts[h.name].authority()
	}
	cfg.Users, cfg.TLSClientCA, cfg.Pprof = writeFile(t, "users.yaml", file), writeFile(t, "ca.pem", authorities), true
	subscribed := jetbus.Topic{Subscriptions: map[string]jetbus.Subscription{"s": {}}}
	cfg.Queues, cfg.Topics = map[string]jetbus.Settings{"app.q": {}, "other.q": {}}, map[string]jetbus.Topic{"app.t": subscribed, "other.t": subscribed}
	ways := waysIn(t, start(t, cfg), trust)

	for way, enter := range ways {
		for _, h := range holders {
			t.Run(way+"/"+h.name, func(t *testing.T) {
				deeds, err := enter(t, accounts[h.name])
				check(t, err)
				for _, d := range deeds {
					for _, word := range []string{"app", "other"} {
						want := errDenied
						if slices.Contains(h.anywhere, d.right) || word == "app" && slices.Contains(h.inApp, d.right) {
							want = nil
						}
						if err := d.do(word); !errors.Is(err, want) {
							t.Errorf("%s in %s: got %v, want %v", d.name, word, err, want)
						}
					}
				}
			})
		}
	}
	// These come last, and are fewer than would be slowed.
	impostor.name = "admin"
	for way, enter := range ways {
		t.Run(way+"/impostor", func(t *testing.T) {
			deeds, err := enter(t, impostor)
			if err == nil {
				err = deeds[0].do("app")
			}
			if !errors.Is(err, errNoLogin) {
				t.Errorf("got %v, want %v", err, errNoLogin)
			}
		})
	}
}
