package nats

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) (*Substrate, *Journal) {
	t.Helper()
	s, err := StartEmbedded(Embedded{Dir: dir})
	must(t, err)
	t.Cleanup(s.Close)
	j, err := s.OpenJournal(t.Context(), "test", 0, 1)
	must(t, err)
	return s, j
}

func appendNumbered(t *testing.T, j *Journal, count uint64) {
	t.Helper()
	for seq := uint64(1); seq <= count; seq++ {
		must(t, j.Append(t.Context(), seq, fmt.Append(nil, seq)))
	}
}

func read(t *testing.T, j *Journal, first, last uint64) (records []string, err error) {
	t.Helper()
	err = j.Read(t.Context(), first, last, func(_ uint64, record []byte) error {
		records = append(records, string(record))
		return nil
	})
	return records, err
}

func TestTheServerSyncsEveryWriteAndOpensNoPort(t *testing.T) {
	s, _ := open(t, t.TempDir())
	if !s.server.JetStreamConfig().SyncAlways || s.server.Addr() != nil {
		t.Errorf("sync always is %v, and the address %v", s.server.JetStreamConfig().SyncAlways, s.server.Addr())
	}
}

func TestADataDirectoryServesOneBroker(t *testing.T) {
	dir := t.TempDir()
	first, _ := open(t, dir)
	if _, err := StartEmbedded(Embedded{Dir: dir}); err == nil || !strings.Contains(err.Error(), "in use by another jetbus") {
		t.Fatalf("a second server got %v", err)
	}
	first.Close()
	open(t, dir)
}

func TestAStoreThatJetStreamCannotUseIsReported(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "jetstream"), nil, 0o600))
	if _, err := StartEmbedded(Embedded{Dir: dir}); err == nil || !strings.Contains(err.Error(), "not a directory") {
		t.Fatalf("got %v", err)
	}
}

func TestRecordsOutliveARestartAndAPurgeOfEarlierOnes(t *testing.T) {
	dir, count := t.TempDir(), uint64(readRecords+50)
	s, j := open(t, dir)
	appendNumbered(t, j, count)
	must(t, j.Purge(t.Context(), 0))
	must(t, j.Purge(t.Context(), 10))
	s.Close()

	_, j = open(t, dir)
	if first, last, err := j.Bounds(t.Context()); first != 10 || last != count || err != nil {
		t.Fatalf("the bounds are %d and %d, %v", first, last, err)
	}
	var want []string
	for seq := uint64(10); seq < count; seq++ {
		want = append(want, fmt.Sprint(seq))
	}
	if got, err := read(t, j, 10, count-1); !slices.Equal(got, want) || err != nil {
		t.Errorf("read %v, %v", got, err)
	}
}

func TestTheLargestRecordsFit(t *testing.T) {
	_, j := open(t, t.TempDir())
	largest := bytes.Repeat([]byte("x"), j.MaxRecord())
	for seq := range uint64(5) {
		must(t, j.Append(t.Context(), seq+1, largest))
	}
	if got, err := read(t, j, 1, 5); !slices.Equal(got, slices.Repeat([]string{string(largest)}, 5)) || err != nil {
		t.Errorf("read %d records, %v", len(got), err)
	}
}

func TestAHoleIsNeverSteppedOver(t *testing.T) {
	_, j := open(t, t.TempDir())
	appendNumbered(t, j, 6)
	must(t, j.Purge(t.Context(), 2))
	must(t, j.stream.DeleteMsg(t.Context(), 4))
	for _, test := range []struct{ first, last, missing uint64 }{{1, 3, 1}, {2, 6, 4}, {5, 8, 7}} {
		_, err := read(t, j, test.first, test.last)
		if !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), fmt.Sprintf("record %d:", test.missing)) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

// After a crash JetStream has no index of its newest block, and cuts it at the damage.
func TestAJournalThatDamageHasShortenedIsRefusedUntilTheOperatorAgrees(t *testing.T) {
	dir := t.TempDir()
	s, j := open(t, dir)
	appendNumbered(t, j, 20)
	s.Close()
	messages := filepath.Join(dir, "jetstream", journalAccount, "streams", j.name, "msgs")
	block, err := os.ReadFile(filepath.Join(messages, "1.blk"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(messages, "1.blk"), block[:len(block)/2], 0o600))
	must(t, os.Remove(filepath.Join(messages, "index.db")))

	s, err = StartEmbedded(Embedded{Dir: dir})
	must(t, err)
	defer s.Close()
	witness := filepath.Join(dir, j.name+".last")
	bounds := func() error {
		j, err := s.OpenJournal(t.Context(), "test", 0, 1)
		must(t, err)
		_, _, err = j.Bounds(t.Context())
		return err
	}
	if err = bounds(); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), witness) {
		t.Fatalf("got %v", err)
	}
	must(t, os.Remove(witness))
	must(t, bounds())
}

func TestARecordThatCannotBeReadForAWhileIsNoHole(t *testing.T) {
	_, j := open(t, t.TempDir())
	appendNumbered(t, j, 1)
	if err := j.whyUnread(t.Context(), 1, 0); !passing(err) {
		t.Errorf("got %v", err)
	}
}

func TestTheFenceLetsOnlyOneWriterHaveANumber(t *testing.T) {
	_, j := open(t, t.TempDir())
	appendNumbered(t, j, 2)
	for _, seq := range []uint64{1, 2, 4} {
		if err := j.Append(t.Context(), seq, []byte("another's")); !errors.Is(err, ErrFenced) {
			t.Errorf("appending as %d got %v", seq, err)
		}
	}
	if _, last, _ := j.Bounds(t.Context()); last != 2 {
		t.Errorf("the journal ends at %d", last)
	}
}

func TestARecordWhoseAnswerIsLostIsStoredOnce(t *testing.T) {
	s, j := open(t, t.TempDir())
	// A relay in front of the stream loses the first answer.
	var attempts atomic.Int32
	stream := j.subject
	_, err := s.conn.Subscribe("relay", func(m *nats.Msg) {
		relayed := &nats.Msg{Subject: stream, Header: m.Header, Data: m.Data, Reply: m.Reply}
		if attempts.Add(1) == 1 {
			relayed.Reply = ""
		}
		_ = s.conn.PublishMsg(relayed)
	})
	must(t, err)
	j.subject, j.timeout = "relay", 500*time.Millisecond

	appendNumbered(t, j, 1)
	if _, last, _ := j.Bounds(t.Context()); last != 1 || attempts.Load() < 2 {
		t.Errorf("the journal ends at %d after %d attempts", last, attempts.Load())
	}
}

func TestAnAppendOutlastsARestartOfAnExternalServer(t *testing.T) {
	server := natstest.Start(t, "")
	s, err := Connect(t.Context(), External{Dir: t.TempDir(), URL: server.ClientURL()})
	must(t, err)
	defer s.Close()
	j, err := s.OpenJournal(t.Context(), "test", 0, 1)
	must(t, err)
	appendNumbered(t, j, 1)

	restart, stored := natstest.Stop(t, server, ""), make(chan error, 1)
	natstest.Await(t, "the connection is lost", s.conn.IsReconnecting)
	go func() { stored <- j.Append(t.Context(), 2, []byte("2")) }()
	restart()
	must(t, <-stored)
	if got, err := read(t, j, 1, 2); !slices.Equal(got, []string{"1", "2"}) || err != nil {
		t.Errorf("read %v, %v", got, err)
	}
}

func TestTheLeadersCopyOfTheLargestRecordFitsALeafLink(t *testing.T) {
	s, err := Connect(t.Context(), External{Dir: t.TempDir(), URL: natstest.Start(t, "").ClientURL()})
	must(t, err)
	defer s.Close()
	j, err := s.OpenJournal(t.Context(), strings.Repeat("n", 63), 0, 1)
	must(t, err)
	must(t, j.Append(t.Context(), 1, make([]byte, j.MaxRecord())))
	reply, err := s.conn.RequestWithContext(t.Context(), s.api("STREAM.MSG.GET."+j.name), []byte(`{"seq":1}`))
	must(t, err)
	if size := len(reply.Data); size < j.MaxRecord() || size > int(s.conn.MaxPayload()) {
		t.Errorf("the answer has %d bytes", size)
	}
}

func TestALeaderThatIsBehindFencesNobodyAtFirst(t *testing.T) {
	s, j := open(t, t.TempDir())
	appendNumbered(t, j, 1)
	s.shared = true
	if err := j.checkStored(t.Context(), 5, nil, 0); !passing(err) {
		t.Errorf("at first it got %v", err)
	}
	if err := j.checkStored(t.Context(), 5, nil, answerTimeout); !errors.Is(err, ErrFenced) {
		t.Errorf("at last it got %v", err)
	}
}

// breakable fails the next write, as a connection does that breaks under a large one.
type breakable struct {
	net.Conn
	armed *atomic.Bool
}

func (b breakable) Write(p []byte) (int, error) {
	if b.armed.CompareAndSwap(true, false) {
		b.Close()
	}
	return b.Conn.Write(p)
}

type breakableServer struct {
	nats.InProcessConnProvider
	armed atomic.Bool
}

func (b *breakableServer) InProcessConn() (net.Conn, error) {
	conn, err := b.InProcessConnProvider.InProcessConn()
	return breakable{conn, &b.armed}, err
}

func TestAConnectionThatBreaksUnderARecordIsNoFailureOfTheStore(t *testing.T) {
	s, j := open(t, t.TempDir())
	server := &breakableServer{InProcessConnProvider: s.server}
	conn, err := s.dial("test", append(s.own, nats.InProcessServer(server))...)
	must(t, err)
	defer conn.Close()
	s.js, err = jetstream.New(conn)
	must(t, err)
	appendNumbered(t, j, 1)
	server.armed.Store(true)
	must(t, j.Append(t.Context(), 2, make([]byte, j.MaxRecord())))
	if conn.Stats().Reconnects == 0 {
		t.Error("the connection did not break")
	}
}
