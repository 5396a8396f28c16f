package jetbus_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"jetbus"
	"jetbus/internal/natstest"
)

func found(pattern, text string) (groups [][]string) {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

// documented grants what the docs list and nothing else, less the rows whose purpose has one of these words.
func documented(without ...string) func(*jwt.UserClaims) {
	return func(user *jwt.UserClaims) {
		for _, page := range []string{"nats-server", "nats", "nats-streams"} {
			for _, row := range found(`(?m)^\| (publish|subscribe|publish, subscribe) \|(.*)\|(.*)\|$`, string(must(os.ReadFile("docs/"+page+".md")))) {
				if slices.ContainsFunc(without, func(word string) bool { return strings.Contains(row[3], word) }) {
					continue
				}
				for _, subject := range found("`(.*?)`", row[2]) {
					if strings.Contains(row[1], "publish") {
						user.Pub.Allow.Add(subject[1])
					}
					if strings.Contains(row[1], "subscribe") {
						user.Sub.Allow.Add(subject[1])
					}
				}
			}
		}
	}
}

// natsClient is somebody else's application.
func natsClient(t *testing.T, url string, options ...nats.Option) (*nats.Conn, jetstream.JetStream) {
	conn := must(nats.Connect(url, options...))
	t.Cleanup(conn.Close)
	return conn, must(jetstream.New(conn))
}

func toQueue(name, body string) *nats.Msg {
	return &nats.Msg{Subject: "jetbus.send.queue." + name, Header: nats.Header{"Content-Type": {"application/octet-stream"}}, Data: []byte(body)}
}

func externalConfig(t *testing.T, url string) jetbus.Config {
	cfg := testConfig(t)
	cfg.NATS.URL, cfg.MaxDisk = url, 32<<20
	return cfg
}

// restricted is a server in operator mode, with an account that has limits.
type restricted struct {
	natstest.Account
	*server.Server
	conn *nats.Conn
	js   jetstream.JetStream
}

func startRestricted(t *testing.T) *restricted {
	r := &restricted{Account: natstest.NewAccount(func(l *jwt.OperatorLimits) {
		l.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: 128 << 20, Streams: 6, Consumer: 4, MaxBytesRequired: true}
	})}
	r.Server = natstest.Start(t, r.Conf)
	r.conn, r.js = natsClient(t, r.ClientURL(), nats.UserCredentials(r.User(t)))
	return r
}

// config is for a broker whose test fails if NATS denies it anything.
func (r *restricted) config(t *testing.T, without ...string) jetbus.Config {
	cfg := externalConfig(t, r.ClientURL())
	cfg.MaxDisk, cfg.NATS.Creds = 0, r.User(t, documented(without...))
	cfg.Log = zerolog.New(noDenial{t}).Level(zerolog.WarnLevel)
	return cfg
}

type noDenial struct{ t *testing.T }

func (n noDenial) Write(line []byte) (int, error) {
	if strings.Contains(strings.ToLower(string(line)), "violation") {
		n.t.Errorf("%s", line)
	}
	return len(line), nil
}

func (r *restricted) stream(t *testing.T, name string) *jetstream.StreamInfo {
	return must(r.js.Stream(t.Context(), name)).CachedInfo()
}

func (r *restricted) makeStream(t *testing.T, name, subject string) {
	must(r.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{subject}, MaxBytes: 1 << 20}))
}

func TestTheDocumentedPermissionsAreEnoughForTwoNodes(t *testing.T) {
	t.Parallel()
	r := startRestricted(t)
	r.makeStream(t, "BYSTANDER", "others.>")
	must(r.js.Publish(t.Context(), "others.news", nil))
	bystander := r.stream(t, "BYSTANDER")

	cfg := r.config(t, "optional")
	owner := start(t, cfg)
	standby := start(t, r.config(t, "optional"))
	send(t, session(t, standby), "relayed", "there")
	expect(t, session(t, owner), "relayed", "there")
	must(r.js.PublishMsg(t.Context(), toQueue("kept", "from NATS")))

	s := session(t, owner)
	sender, receiver := must(s.NewSender(t.Context(), "churn", nil)), must(s.NewReceiver(t.Context(), "churn", nil))
	natstest.Await(t, "a purge", func() bool {
		check(t, sender.Send(t.Context(), amqp.NewMessage(make([]byte, 2<<20)), nil))
		check(t, receiver.AcceptMessage(t.Context(), receive(t, receiver)))
		return r.stream(t, "JETBUS_default").State.FirstSeq > 1
	})

	check(t, owner.Close())
	send(t, session(t, standby), "kept", "after the takeover")
	check(t, standby.Close())
	expectAll(t, session(t, start(t, cfg)), "kept", "from NATS", "after the takeover")

	if now := r.stream(t, "BYSTANDER"); !reflect.DeepEqual(now.Config, bystander.Config) || !reflect.DeepEqual(now.State, bystander.State) {
		t.Errorf("the bystander went from %+v to %+v", bystander, now)
	}
}

func TestTheDocumentedPermissionsAreEnoughForStreamsAndForResizing(t *testing.T) {
	t.Parallel()
	r := startRestricted(t)
	r.makeStream(t, "ORDERS", "orders.>")
	r.makeStream(t, "AUDIT", "audit.>")
	cfg := r.config(t)
	cfg.Topics = map[string]jetbus.Topic{"prices": {Stream: true}}
	cfg.Routes = map[string]jetbus.Route{
		"in":  {From: jetbus.RouteEnd{Stream: "ORDERS"}, To: jetbus.RouteEnd{Topic: "prices"}},
		"out": {From: jetbus.RouteEnd{Topic: "prices"}, To: jetbus.RouteEnd{Stream: "AUDIT", Subject: "audit.prices"}},
	}
	for sent, maxDisk := range []int64{0, 32 << 20} {
		cfg.MaxDisk = maxDisk
		b := start(t, cfg)
		must(r.js.Publish(t.Context(), "orders.new", []byte("order")))
		natstest.Await(t, "the order", func() bool {
			return r.stream(t, "AUDIT").State.Msgs > uint64(sent) && r.stream(t, "JETBUS_TOPIC_prices").State.Msgs > uint64(sent)
		})
		check(t, b.Close())
	}
	if size := r.stream(t, "JETBUS_default").Config.MaxBytes; size != cfg.MaxDisk {
		t.Errorf("the journal may have %d bytes", size)
	}
}

func TestTheDocumentedStreamsNeedNoRightToCreateOrUpdate(t *testing.T) {
	t.Parallel()
	r := startRestricted(t)
	cfg := r.config(t, "optional", "beforehand")
	unprepared := cfg
	unprepared.Log = zerolog.Nop()
	if _, err := jetbus.Start(t.Context(), unprepared); err == nil || !strings.Contains(err.Error(), "$JS.API.STREAM.CREATE.JETBUS_") {
		t.Fatalf("without the streams: %v", err)
	}
	for _, block := range found("(?s)```json(.*?)```", string(must(os.ReadFile("docs/nats-server.md")))) {
		var config jetstream.StreamConfig
		check(t, json.Unmarshal([]byte(block[1]), &config))
		must(r.js.CreateStream(t.Context(), config))
	}
	b := start(t, cfg)
	send(t, session(t, b), "q", "kept")
	check(t, b.Close())
	expect(t, session(t, start(t, cfg)), "q", "kept")
}

func TestAWaitingSendIsConfirmedOnlyOnceNATSIsBack(t *testing.T) {
	t.Parallel()
	estate := natstest.Start(t, "")
	b := start(t, externalConfig(t, estate.ClientURL()))
	s := session(t, b)
	send(t, s, "q", "before")
	sender := must(s.NewSender(t.Context(), "q", nil))

	restart := natstest.Stop(t, estate, "")
	receipt := must(sender.SendWithReceipt(t.Context(), amqp.NewMessage([]byte("meanwhile")), nil))
	away, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if state, err := receipt.Wait(away); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("without NATS the send got %v, %v", state, err)
	}
	restart()
	if state, err := receipt.Wait(t.Context()); !reflect.DeepEqual(state, &amqp.StateAccepted{}) {
		t.Fatalf("with NATS back the send got %v, %v", state, err)
	}
	send(t, s, "q", "after")
	expectAll(t, s, "q", "before", "meanwhile", "after")
	check(t, b.Close()) // before the restarted server goes
}

func TestServiceReturnsAfterAnOutageThatOutlastsTheLease(t *testing.T) {
	t.Parallel()
	estate := natstest.Start(t, "")
	b := start(t, externalConfig(t, estate.ClientURL()))
	s := session(t, b)
	send(t, s, "q", "before")
	sender := must(s.NewSender(t.Context(), "q", nil))

	restart := natstest.Stop(t, estate, "")
	if err := sender.Send(t.Context(), amqp.NewMessage([]byte("meanwhile")), nil); err == nil {
		t.Fatal("a send was confirmed without NATS")
	}
	conn, _ := natsClient(t, restart().ClientURL())
	natstest.Await(t, "the bridge", func() bool {
		_, err := conn.RequestMsg(toQueue("q", "after"), time.Minute)
		return err == nil
	})
	expectAll(t, session(t, b), "q", "before", "after")
	check(t, b.Close())
}

func TestAJournalIsKeptInADomainBeyondALeafLink(t *testing.T) {
	t.Parallel()
	port := natstest.FreeAddr()
	natstest.Start(t, fmt.Sprintf("server_name: hub, jetstream {domain: hub}, leafnodes {listen: %q}", port))
	edge := natstest.Start(t, fmt.Sprintf(`server_name: edge, jetstream: false, leafnodes {remotes: [{url: "nats://%s"}]}`, port))
	natstest.Await(t, "the link", func() bool { return edge.GlobalAccount().SubscriptionInterest("$JS.hub.API.INFO") })
	cfg := externalConfig(t, edge.ClientURL())
	cfg.NATS.Domain, cfg.NATS.StreamPrefix = "hub", "EDGE"
	b := start(t, cfg)
	send(t, session(t, b), "q", "kept")
	check(t, b.Close())
	expect(t, session(t, start(t, cfg)), "q", "kept")
}

// checkJournalHidden has a client look for the journal of a running broker, and try to change it.
func checkJournalHidden(t *testing.T, b *jetbus.Broker, conn *nats.Conn, js jetstream.JetStream) {
	overheard := must(conn.SubscribeSync("$JETBUS.>"))
	check(t, conn.Flush())
	send(t, session(t, b), "private", "secret")
	if _, err := js.Stream(t.Context(), "JETBUS_default"); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("looking for the journal: %v", err)
	}
	if err := js.DeleteStream(t.Context(), "JETBUS_default"); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("deleting the journal: %v", err)
	}
	if count, _, _ := overheard.Pending(); count > 0 {
		t.Errorf("the client overheard %d messages", count)
	}
	check(t, overheard.Unsubscribe())
	for _, subject := range []string{"$JETBUS.journal.default", "$JS.API.DIRECT.GET.JETBUS_default"} {
		if _, err := conn.Request(subject, []byte(`{"seq":1}`), time.Minute); !errors.Is(err, nats.ErrNoResponders) {
			t.Errorf("asking %s: %v", subject, err)
		}
	}
	expect(t, session(t, b), "private", "secret")
}

func TestClientsOfTheEmbeddedServerCannotReachTheJournal(t *testing.T) {
	t.Parallel()
	cfg := testConfig(t)
	cfg.NATS.Listen = "127.0.0.1:0"
	b := start(t, cfg)
	conn, js := natsClient(t, b.NATSAddr())
	must(js.PublishMsg(t.Context(), toQueue("q", "welcome")))
	expect(t, session(t, b), "q", "welcome")
	checkJournalHidden(t, b, conn, js)
}

func TestALeafLinkCarriesTheEntitiesAndNotTheJournal(t *testing.T) {
	t.Parallel()
	account, port := natstest.NewAccount(func(l *jwt.OperatorLimits) { l.DiskStorage = -1 }), natstest.FreeAddr()
	hub := natstest.Start(t, account.Conf+fmt.Sprintf("server_name: hub, jetstream {domain: hub}, leafnodes {listen: %q}", port))
	conn, _ := natsClient(t, hub.ClientURL(), nats.UserCredentials(account.User(t)))
	news := must(conn.SubscribeSync("jetbus.topic.news"))
	check(t, conn.Flush())

	cfg := testConfig(t)
	cfg.NATS.Leaf, cfg.NATS.Creds = "nats://"+port, account.User(t)
	b := start(t, cfg)
	natstest.Await(t, "the link", func() bool {
		_, err := conn.RequestMsg(toQueue("q", "from the hub"), time.Minute)
		return err == nil
	})
	s := session(t, b)
	expect(t, s, "q", "from the hub")
	natstest.Await(t, "the hub's interest", func() bool {
		send(t, s, "topic://news", "to the hub")
		m, err := news.NextMsg(time.Second)
		return err == nil && string(m.Data) == "to the hub"
	})
	checkJournalHidden(t, b, conn, must(jetstream.NewWithDomain(conn, "jetbus")))
}

func TestARouteToASubjectKeepsItsMessagesUntilTheHubIsThere(t *testing.T) {
	t.Parallel()
	port := natstest.FreeAddr()
	conf := fmt.Sprintf("leafnodes {listen: %q}", port)
	hub := natstest.Start(t, conf)
	// A stream is a subscriber that is there as soon as the hub is.
	_, js := natsClient(t, hub.ClientURL())
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "HEARD", Subjects: []string{"svc"}}))
	restart := natstest.Stop(t, hub, conf)

	cfg := testConfig(t)
	cfg.NATS.Leaf = "nats://" + port
	cfg.Routes = map[string]jetbus.Route{"out": {From: jetbus.RouteEnd{Queue: "q"}, To: jetbus.RouteEnd{Subject: "svc"}}}
	send(t, session(t, start(t, cfg)), "q", "early")

	_, js = natsClient(t, restart().ClientURL())
	natstest.Await(t, "the hub has the message", func() bool { return must(js.Stream(t.Context(), "HEARD")).CachedInfo().State.Msgs == 1 })
}
