package jetbus_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3/frame"

	"jetbus"
	"jetbus/internal/natstest"
)

type starter = func(testing.TB, jetbus.Config) *jetbus.Broker

// directAndRelayed runs a test on a broker that is alone, and on a node that relays every client.
func directAndRelayed(t *testing.T, test func(*testing.T, starter)) {
	t.Run("direct", func(t *testing.T) { test(t, start) })
	t.Run("relayed", func(t *testing.T) {
		var front *jetbus.Broker
		test(t, func(t testing.TB, cfg jetbus.Config) *jetbus.Broker {
			front, _ = startPair(t, cfg)
			return front
		})
		if namespaces, _ := owned(t, front); len(namespaces) > 0 {
			t.Errorf("the front owns %v, and so may have relayed nothing", namespaces)
		}
	})
}

// startPair starts two nodes on a NATS server. If there is one namespace, the first to start keeps it.
func startPair(t testing.TB, cfg jetbus.Config) (front, owner *jetbus.Broker) {
	cfg.NATS.URL, cfg.Cluster.Node = natstest.Start(t, "").ClientURL(), "owner"
	owner = start(t, cfg)
	cfg.Data, cfg.Cluster.Node = t.TempDir(), "front"
	return start(t, cfg), owner
}

func TestALargeAMQPMessageComesBackWhole(t *testing.T) {
	directAndRelayed(t, func(t *testing.T, start starter) {
		s, body := session(t, start(t, testConfig(t))), make([]byte, 20<<20)
		must(rand.NewChaCha8([32]byte{}).Read(body))
		check(t, must(s.NewSender(t.Context(), "q", nil)).Send(t.Context(), amqp.NewMessage(body), nil))
		if got := must(must(s.NewReceiver(t.Context(), "q", nil)).Receive(t.Context(), nil)).GetData(); !bytes.Equal(got, body) {
			t.Errorf("it came back changed, with %d of %d bytes", len(got), len(body))
		}
	})
}

func TestAnOwnersStopTellsEachRelayedClientWhy(t *testing.T) {
	cfg, trust := secureConfig(t)
	front, owner := startPair(t, cfg)
	conns := map[string]io.Reader{}
	for _, url := range stompURLs(front) {
		conn := dialSTOMP(t, url, trust)
		must(io.WriteString(conn, connectFrame))
		must(frame.NewReader(conn).Read())
		conns[url] = conn
	}
	check(t, owner.Close())
	for url, conn := range conns {
		t.Run(url, func(t *testing.T) { endsWith(t, conn, frame.ERROR, frame.Message, "shutting down") })
	}
}

func TestARelayingNodesStopTellsItsClientsWhyAndUsesUpNoDelivery(t *testing.T) {
	cfg := testConfig(t)
	cfg.MaxDeliveries = 1
	front, owner := startPair(t, cfg)
	conn := dialSTOMP(t, "stomp://"+front.STOMPAddr(), nil)
	must(io.WriteString(conn, connectFrame+"SEND\ndestination:q\n\nheld\x00SUBSCRIBE\nid:1\ndestination:q\nack:client-individual\n\n\x00"))
	for frames := frame.NewReader(conn); ; {
		if f := must(frames.Read()); f != nil && f.Command == frame.MESSAGE {
			break
		}
	}
	check(t, front.Close())
	endsWith(t, conn, frame.ERROR, frame.Message, "shutting down")
	s := session(t, owner)
	check(t, must(s.NewSender(t.Context(), "q", nil)).Send(t.Context(), amqp.NewMessage([]byte("later")), nil))
	if next := must(must(s.NewReceiver(t.Context(), "q", nil)).Receive(t.Context(), nil)); string(next.GetData()) == "later" {
		t.Error("the message that was held has left the queue")
	}
}

func TestARelayedClientIsToldOfEachNodeInItsOwnScheme(t *testing.T) {
	cfg, trust := secureConfig(t)
	front, owner := startPair(t, cfg)
	for scheme, address := range map[string]func(*jetbus.Broker) string{"amqp": (*jetbus.Broker).AMQPAddr, "amqps": (*jetbus.Broker).AMQPSAddr} {
		conn := must(amqp.Dial(t.Context(), scheme+"://"+address(front), &amqp.ConnOptions{TLSConfig: trust}))
		list := fmt.Sprint(conn.Properties()["failover-server-list"])
		for _, b := range []*jetbus.Broker{front, owner} {
			entry := "network-host:" + strings.Replace(address(b), ":", " port:", 1) + " scheme:" + scheme + "]"
			if !strings.Contains(list, entry) || strings.Count(list, "network-host") != 2 {
				t.Errorf("the list is %s, want two entries with %s", list, entry)
			}
		}
		check(t, conn.Close())
	}
}

func TestTheAdminAPIPicksTheNamespaceByHostAndAnswersWithTheClientsURL(t *testing.T) {
	t.Parallel()
	cfg, trust := secureConfig(t)
	cfg.Namespaces = map[string]jetbus.Namespace{"billing": {Queues: map[string]jetbus.Settings{"invoices": {}}}}
	front, owner := startPair(t, cfg)
	natstest.Await(t, "each node owns a namespace", func() bool {
		namespaces, healthy := owned(t, front)
		return healthy && len(namespaces) == 1
	})
	for _, b := range []*jetbus.Broker{front, owner} { // whichever owns it, the other relays
		for _, scheme := range []string{"http", "https"} {
			for host, want := range map[string]bool{"billing:5300": true, "billing": true, "other": false} {
				request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, scheme+"://"+b.HTTPAddr()+"/$Resources/queues?api-version=2021-05", nil))
				request.Host = host
				response, err := httpClient(t, trust).Do(request)
				check(t, err)
				feed := string(must(io.ReadAll(response.Body)))
				response.Body.Close()
				if response.StatusCode != http.StatusOK || strings.Contains(feed, "<id>"+scheme+"://"+host+"/invoices<") != want {
					t.Errorf("%s://%s: %s %.500s", scheme, host, response.Status, feed)
				}
			}
		}
	}
}
