package jetbus_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/internal/natstest"
)

// owned returns the namespaces that a node owns, if it is healthy.
func owned(t *testing.T, b *jetbus.Broker) (namespaces []string, healthy bool) {
	response, err := http.Get("http://" + b.HTTPAddr() + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return strings.Fields(strings.ReplaceAll(response.Header.Get("Jetbus-Owns"), ",", " ")), response.StatusCode == http.StatusOK
}

func page(t *testing.T, b *jetbus.Broker, path string) string {
	response, err := http.Get("http://" + b.HTTPAddr() + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func sessionIn(t *testing.T, b *jetbus.Broker, namespace string) *amqp.Session {
	conn := must(amqp.Dial(t.Context(), "amqp://"+b.AMQPAddr(), &amqp.ConnOptions{HostName: namespace}))
	t.Cleanup(func() { conn.Close() })
	return must(conn.NewSession(t.Context(), nil))
}

// sendNames sends each namespace's name to its queue q.
func sendNames(t *testing.T, b *jetbus.Broker, namespaces []string) {
	t.Helper()
	for _, namespace := range namespaces {
		sender := must(sessionIn(t, b, namespace).NewSender(t.Context(), "q", nil))
		if err := sender.Send(t.Context(), amqp.NewMessage([]byte(namespace)), nil); err != nil {
			t.Fatal(err)
		}
	}
}

func receiveNames(t *testing.T, b *jetbus.Broker, namespaces []string) {
	t.Helper()
	for _, namespace := range slices.Backward(namespaces) {
		receiver := must(sessionIn(t, b, strings.ToUpper(namespace)).NewReceiver(t.Context(), "q", nil))
		if got := string(must(receiver.Receive(t.Context(), nil)).GetData()); got != namespace {
			t.Errorf("%s has the message of %s", namespace, got)
		}
	}
}

func TestNamespacesKeepTheirMessagesApartAcrossARestart(t *testing.T) {
	cfg, names := testConfig(t), []string{"billing", "orders", "some.host.example"}
	cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}, "orders": {}}
	b := start(t, cfg)
	sendNames(t, b, names)
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	receiveNames(t, start(t, cfg), names)
}

func TestThreeNodesSpreadTheNamespacesAndOutlastAReplacementAndAStop(t *testing.T) {
	t.Parallel()
	names, peers := []string{"default", "billing", "orders"}, []string{natstest.FreeAddr(), natstest.FreeAddr(), natstest.FreeAddr()}
	nodes, configs := make([]*jetbus.Broker, len(peers)), make([]jetbus.Config, len(peers))
	var starting sync.WaitGroup
	for i, address := range peers {
		cfg := testConfig(t)
		cfg.Namespaces = map[string]jetbus.Namespace{"billing": {}, "orders": {}}
		cfg.Cluster = jetbus.Cluster{Node: fmt.Sprint("n", i), Listen: address, Peers: peers, Secret: "the secret of this test"}
		configs[i] = cfg
		starting.Go(func() { nodes[i] = must(jetbus.Start(t.Context(), cfg)) })
	}
	starting.Wait()
	for _, b := range nodes {
		defer b.Close()
	}
	eachOwns := func(least int) func() bool {
		return func() bool {
			return !slices.ContainsFunc(nodes, func(b *jetbus.Broker) bool {
				namespaces, healthy := owned(t, b)
				return !healthy || len(namespaces) < least
			})
		}
	}
	natstest.Await(t, "each node owns one namespace", eachOwns(1))
	sendNames(t, nodes[0], names)
	for _, b := range nodes {
		for _, namespace := range names {
			body := `"bytes":"` + base64.StdEncoding.EncodeToString([]byte(namespace))
			if got := page(t, b, "/api/v1/queues/q/messages?namespace="+namespace); !strings.Contains(got, body) {
				t.Errorf("a peek into %s got %s", namespace, got)
			}
		}
		if got := page(t, b, "/readyz"); got != "ok\n" {
			t.Errorf("/readyz says %s", got)
		}
	}
	check(t, nodes[0].Close())
	nodes = nodes[1:]
	natstest.Await(t, "the others have taken over", eachOwns(1))

	configs[0].Data = t.TempDir()
	replacement := start(t, configs[0])
	check(t, nodes[0].Close())
	receiveNames(t, replacement, names)

	// The clients still hold their messages, so each owner has something to store as it stops.
	var stopping sync.WaitGroup
	for _, b := range []*jetbus.Broker{nodes[1], replacement} {
		stopping.Go(func() {
			if err := b.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	stopping.Wait()
}

func TestANodeThatLacksANamespaceDoesNotTakeItsClientsForTheDefaults(t *testing.T) {
	url := natstest.Start(t, "").ClientURL()
	with, without := testConfig(t), testConfig(t)
	with.NATS.URL, without.NATS.URL, with.Namespaces = url, url, map[string]jetbus.Namespace{"billing": {}}
	start(t, with)
	conn, err := amqp.Dial(t.Context(), "amqp://"+start(t, without).AMQPAddr(), &amqp.ConnOptions{HostName: "billing"})
	if err == nil {
		<-conn.Done()
		err = conn.Err()
	}
	if !strings.Contains(err.Error(), "configuration lacks it") {
		t.Errorf("got %v", err)
	}
}
