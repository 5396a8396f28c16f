package jetbus_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/internal/natstest"
)

func backupOf(t *testing.T, b *jetbus.Broker) []byte {
	t.Helper()
	file, err := operator("http://" + b.HTTPAddr()).get(api.Prefix + "/backup")
	check(t, err)
	return file
}

// tryRestore returns the status and the text of the answer.
func tryRestore(b *jetbus.Broker, query string, file io.Reader) (status int, answer string) {
	response, err := http.Post("http://"+b.HTTPAddr()+"/api/v1/restore"+query, "application/octet-stream", file)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func restoreTo(t *testing.T, b *jetbus.Broker, query string, file []byte) (r api.Restored) {
	t.Helper()
	status, answer := tryRestore(b, query, bytes.NewReader(file))
	if status != http.StatusOK {
		t.Fatal(status, answer)
	}
	check(t, json.Unmarshal([]byte(answer), &r))
	return r
}

func sendTexts(t *testing.T, b *jetbus.Broker, address string, texts ...string) {
	t.Helper()
	sender := must(sessionIn(t, b, "default").NewSender(t.Context(), address, nil))
	for _, text := range texts {
		check(t, sender.Send(t.Context(), amqp.NewMessage([]byte(text)), nil))
	}
}

// textsIn takes all that a queue or subscription has, up to a mark that it sends there by way of sendTo.
func textsIn(t *testing.T, b *jetbus.Broker, address, sendTo string) (texts []string) {
	t.Helper()
	sendTexts(t, b, sendTo, "the end")
	receiver := must(sessionIn(t, b, "default").NewReceiver(t.Context(), address,
		&amqp.ReceiverOptions{Credit: 1000, RequestedSenderSettleMode: amqp.SenderSettleModeSettled.Ptr()}))
	for {
		text := string(must(receiver.Receive(t.Context(), nil)).GetData())
		if text == "the end" {
			check(t, receiver.Close(t.Context()))
			return texts
		}
		texts = append(texts, text)
	}
}

func wantTextsIn(t *testing.T, b *jetbus.Broker, queue string, want ...string) {
	t.Helper()
	if got := textsIn(t, b, queue, queue); !slices.Equal(got, want) {
		t.Errorf("%s has %.20q, want %.20q", queue, got, want)
	}
}

func TestABackupUnderTrafficHasAllThatWasConfirmedAndWholeFanOuts(t *testing.T) {
	t.Parallel()
	cfg := testConfig(t)
	cfg.Queues = map[string]jetbus.Settings{"express": {Express: true}}
	cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: map[string]jetbus.Subscription{"a": {}, "b": {}}}}
	b := start(t, cfg)
	var (
		confirmed atomic.Int64
		sending   sync.WaitGroup
	)
	ctx, stop := context.WithCancel(t.Context())
	sender := must(sessionIn(t, b, "default").NewSender(ctx, "topic://t", nil))
	sending.Go(func() {
		for sender.Send(ctx, amqp.NewMessage(fmt.Append(nil, confirmed.Load())), nil) == nil {
			confirmed.Add(1)
		}
	})
	natstest.Await(t, "traffic flows", func() bool { return confirmed.Load() > 20 })
	sendTexts(t, b, "express", "only in memory")
	before := confirmed.Load()
	file := backupOf(t, b)
	stop()
	sending.Wait()

	fresh := start(t, testConfig(t))
	r := restoreTo(t, fresh, "", file)
	wantTextsIn(t, fresh, "express", "only in memory")
	texts := textsIn(t, fresh, "t/Subscriptions/a", "topic://t")
	if other := textsIn(t, fresh, "t/Subscriptions/b", "topic://t"); !slices.Equal(texts, other) || len(texts) < int(before) {
		t.Errorf("the subscriptions have %d and %d of the %d that were confirmed", len(texts), len(other), before)
	}
	for i, text := range texts {
		if text != strconv.Itoa(i) {
			t.Fatalf("message %d is %q", i, text)
		}
	}
	if r.Queues != 1 || r.Topics != 1 || r.Subscriptions != 2 || r.Messages != 2*len(texts)+1 {
		t.Errorf("the answer is %+v", r)
	}
}

func TestARefusedRestoreDisturbsNobodyAndAGoodOneOutlivesARestart(t *testing.T) {
	t.Parallel()
	cfg := testConfig(t)
	b := start(t, cfg)
	sendTexts(t, b, "q", "saved")
	file := backupOf(t, b)
	sender := must(sessionIn(t, b, "default").NewSender(t.Context(), "q", nil))
	for _, c := range []struct {
		query  string
		file   []byte
		status int
		says   string
	}{
		{"", file, http.StatusConflict, "--replace"},
		{"?replace=true", file[:len(file)-9], http.StatusBadRequest, "cut short"},
		{"?replace=true", []byte("queues: {}"), http.StatusBadRequest, "not a jetbus backup"},
		{"?replace=true&dry-run=true", file, http.StatusOK, `"messages"`},
	} {
		if status, answer := tryRestore(b, c.query, bytes.NewReader(c.file)); status != c.status || !strings.Contains(answer, c.says) {
			t.Errorf("got %d %s, want %d and %q", status, answer, c.status, c.says)
		}
		check(t, sender.Send(t.Context(), amqp.NewMessage([]byte("later")), nil))
	}

	// A sender that vanishes half-way holds up other restores only until then.
	half, rest := io.Pipe()
	var cut sync.WaitGroup
	cut.Go(func() { tryRestore(b, "?replace=true", io.MultiReader(bytes.NewReader(file[:len(file)/2]), half)) })
	spooled := func() bool { return len(must(filepath.Glob(filepath.Join(cfg.Data, "*.restore")))) > 0 }
	natstest.Await(t, "the restore has begun", spooled)
	if status, answer := tryRestore(b, "?replace=true", bytes.NewReader(file)); status != http.StatusConflict {
		t.Errorf("a second restore got %d %s", status, answer)
	}
	rest.CloseWithError(io.ErrClosedPipe)
	cut.Wait()
	natstest.Await(t, "the restore has ended", func() bool {
		status, _ := tryRestore(b, "?replace=true&dry-run=true", bytes.NewReader(file))
		return status == http.StatusOK
	})
	wantTextsIn(t, b, "q", "saved", "later", "later", "later", "later")

	restoreTo(t, b, "?replace=true", file)
	sendTexts(t, b, "q", "after")
	if check(t, b.Close()); spooled() {
		t.Error("a copy of the backup is left in the data directory")
	}
	wantTextsIn(t, start(t, cfg), "q", "saved", "after")
}

// embeddedBackup has a message that is larger than any record.
func embeddedBackup(t *testing.T) (file []byte, texts []string) {
	b, texts := start(t, testConfig(t)), []string{"first", strings.Repeat("0123456789", 120_000), "last"}
	sendTexts(t, b, "q", texts...)
	return backupOf(t, b), texts
}

func TestAnEmbeddedBackupRestoresOntoAClusterThroughAStandby(t *testing.T) {
	t.Parallel()
	file, texts := embeddedBackup(t)
	peers := []string{natstest.FreeAddr(), natstest.FreeAddr(), natstest.FreeAddr()}
	nodes := make([]*jetbus.Broker, len(peers))
	var all sync.WaitGroup
	for i, address := range peers {
		cfg := testConfig(t)
		cfg.Cluster = jetbus.Cluster{Node: fmt.Sprint("n", i), Listen: address, Peers: peers, Secret: "the secret of this test"}
		all.Go(func() { nodes[i] = must(jetbus.Start(t.Context(), cfg)) })
	}
	all.Wait()
	defer func() {
		for _, b := range nodes {
			all.Go(func() { _ = b.Close() })
		}
		all.Wait()
	}()
	owner := slices.IndexFunc(nodes, func(b *jetbus.Broker) bool {
		namespaces, _ := owned(t, b)
		return len(namespaces) > 0
	})
	standby := nodes[(owner+1)%len(nodes)]

	restoreTo(t, standby, "", file)
	if status, answer := tryRestore(standby, "", bytes.NewReader(file)); status != http.StatusConflict {
		t.Errorf("a second restore got %d %s", status, answer)
	}
	restoreTo(t, standby, "?replace=true", backupOf(t, standby))
	check(t, nodes[owner].Close())
	wantTextsIn(t, standby, "q", texts...)
}

func TestAnEmbeddedBackupRestoresOntoAServerWithASmallPayload(t *testing.T) {
	t.Parallel()
	file, texts := embeddedBackup(t)
	b := start(t, externalConfig(t, natstest.Start(t, "max_payload: 65536").ClientURL()))
	restoreTo(t, b, "", file)
	wantTextsIn(t, b, "q", texts...)
}

// A restore takes sequence numbers back, so a new message has the number of one that the stream has.
func TestAfterARestoreAStreamTakesNewMessagesForNew(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, "").ClientURL()
	cfg := externalConfig(t, url)
	cfg.Topics = map[string]jetbus.Topic{"t": {Stream: true}}
	b := start(t, cfg)
	_, js := natsClient(t, url)
	var stream jetstream.Stream
	publish := func(text string) {
		sendTexts(t, b, "topic://t", text)
		natstest.Await(t, "the stream has "+text, func() bool {
			m, err := stream.GetLastMsgForSubject(t.Context(), "jetbus.stream.t")
			return err == nil && string(m.Data) == text
		})
	}
	natstest.Await(t, "the topic has its stream", func() bool {
		var err error
		stream, err = js.Stream(t.Context(), "JETBUS_TOPIC_t")
		return err == nil
	})
	file := backupOf(t, b)
	publish("before the restore")
	restoreTo(t, b, "?replace=true", file)
	publish("after it")
}
