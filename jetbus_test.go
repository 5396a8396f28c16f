package jetbus_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
)

func testConfig(t testing.TB) jetbus.Config {
	cfg := jetbus.DefaultConfig()
	cfg.Data = t.TempDir()
	cfg.AMQP, cfg.STOMP, cfg.HTTP = "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"
	return cfg
}

func start(t testing.TB, cfg jetbus.Config) *jetbus.Broker {
	t.Helper()
	b, err := jetbus.Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	})
	return b
}

func session(t testing.TB, b *jetbus.Broker) *amqp.Session {
	return must(must(amqp.Dial(t.Context(), "amqp://"+b.AMQPAddr(), nil)).NewSession(t.Context(), nil))
}

func TestStartSaysWhatToDo(t *testing.T) {
	runningConfig := testConfig(t)
	running := start(t, runningConfig)
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*jetbus.Config){
		"is in use: stop the program that has it, or choose another with --stomp": func(c *jetbus.Config) { c.STOMP = running.STOMPAddr() },
		"is in use by another jetbus":   func(c *jetbus.Config) { c.Data = runningConfig.Data },
		"choose another with --data":    func(c *jetbus.Config) { c.Data = file },
		"add --allow-anonymous":         func(c *jetbus.Config) { c.HTTP = ":0" },
		"--amqp must be HOST:PORT":      func(c *jetbus.Config) { c.AMQP = "5672" },
		"--memory must be at least":     func(c *jetbus.Config) { c.Memory = 512 },
		"--max-disk must be at least":   func(c *jetbus.Config) { c.MaxDisk = 100 },
		"--max-deliveries must be from": func(c *jetbus.Config) { c.MaxDeliveries = 1 << 16 },
		"--lock-duration must be":       func(c *jetbus.Config) { c.LockDuration = -time.Second },
	} {
		cfg := testConfig(t)
		change(&cfg)
		if _, err := jetbus.Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestABrokerIsHealthyUntilItsContextEndsAndThenFreesItsPorts(t *testing.T) {
	cfg := testConfig(t)
	ctx, cancel := context.WithCancel(t.Context())
	b := must(jetbus.Start(ctx, cfg))
	response, err := http.Get("http://" + b.HTTPAddr() + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("/healthz answers %s", response.Status)
	}
	cancel()
	if err := b.Wait(); err != nil {
		t.Fatal(err)
	}
	cfg.AMQP, cfg.STOMP, cfg.HTTP = b.AMQPAddr(), b.STOMPAddr(), b.HTTPAddr()
	start(t, cfg)
}

func TestMessagesLargerThanARecordAndTheCacheOutliveARestart(t *testing.T) {
	cfg := testConfig(t)
	cfg.Memory = 32 << 20
	first := start(t, cfg)
	sender := must(session(t, first).NewSender(t.Context(), "q", nil))
	var bodies [][]byte
	for i, size := range []int{10, 20 << 20, 0, 1 << 20, 3<<20 + 1} {
		bodies = append(bodies, make([]byte, size))
		must(rand.NewChaCha8([32]byte{byte(i)}).Read(bodies[i]))
		if err := sender.Send(t.Context(), amqp.NewMessage(bodies[i]), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	receiver := must(session(t, start(t, cfg)).NewReceiver(t.Context(), "q", &amqp.ReceiverOptions{Credit: 10}))
	for i, want := range bodies {
		if got := must(receiver.Receive(t.Context(), nil)).GetData(); !bytes.Equal(got, want) {
			t.Errorf("message %d came back changed, with %d of %d bytes", i, len(got), len(want))
		}
	}
}
