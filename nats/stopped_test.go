package nats

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// stoppedFiles is a data directory whose journal "test" has the records one, two and three.
type stoppedFiles struct {
	*testing.T
	dir    string
	stream streamDir
}

func (f stoppedFiles) edit(path string, change func([]byte) []byte) {
	content, err := os.ReadFile(path)
	must(f.T, err)
	must(f.T, os.WriteFile(path, change(content), 0o600))
}

func (f stoppedFiles) editBlock(change func([]byte) []byte) { f.edit(f.stream.block(1), change) }

func (f stoppedFiles) witnessPath() string { return filepath.Join(f.dir, "JETBUS_test.last") }

// crashAfter leaves the files as they are when no more than that record was confirmed.
func (f stoppedFiles) crashAfter(seq uint64) {
	must(f.T, os.WriteFile(f.witnessPath(), binary.BigEndian.AppendUint64(nil, seq), 0o600))
	must(f.T, os.Remove(f.stream.index()))
}

func (f stoppedFiles) markAs(m mode) {
	marks, _ := filepath.Glob(filepath.Join(f.dir, markPrefix+"*"))
	must(f.T, os.Rename(marks[0], filepath.Join(f.dir, markPrefix+string(m)+".ID")))
}

func (f stoppedFiles) describe() string {
	s, err := OpenStopped(f.dir)
	if err != nil {
		return err.Error()
	}
	defer s.Close()
	j, err := s.OpenJournal(f.Context(), "test", func([]byte) (uint64, bool) { return 0, false })
	must(f.T, err)
	_, last, err := j.Bounds(f.Context())
	must(f.T, err)
	var records []string
	must(f.T, j.Each(f.Context(), 1, last, func(_ uint64, _ time.Time, record []byte) error {
		records = append(records, string(record))
		return nil
	}))
	return fmt.Sprintf("%s of %d, torn %t, behind %d, flaws %d", records, last, j.Torn > 0, j.Behind, len(j.Flaws))
}

func spoil(text string) func([]byte) []byte {
	return func(b []byte) []byte { return bytes.Replace(b, []byte(text), bytes.ToUpper([]byte(text)), 1) }
}

func cutEnd(b []byte) []byte { return b[:len(b)-5] }

func TestAStoppedJournalTellsATornWriteFromDamage(t *testing.T) {
	original := t.TempDir()
	s, j := open(t, original)
	for i, record := range []string{"one", "two", "three"} {
		must(t, j.Append(t.Context(), uint64(i+1), []byte(record)))
	}
	if _, err := OpenStopped(original); !errors.Is(err, ErrInUse) {
		t.Errorf("beside a broker, got %v", err)
	}
	s.Close()
	const (
		torn     = "[one two] of 2, torn true, behind 0, flaws 0"
		lostLast = "[one two] of 3, torn false, behind 0, flaws 1"
		flawed   = "[one two three] of 3, torn false, behind 0, flaws 1"
	)
	for name, c := range map[string]struct {
		change func(stoppedFiles)
		want   string
	}{
		"nothing":                  {func(stoppedFiles) {}, "[one two three] of 3, torn false, behind 0, flaws 0"},
		"the middle":               {func(f stoppedFiles) { f.editBlock(spoil("two")) }, "[one three] of 3, torn false, behind 0, flaws 1"},
		"an unconfirmed end, cut":  {func(f stoppedFiles) { f.crashAfter(2); f.editBlock(cutEnd) }, torn},
		"an unconfirmed end, torn": {func(f stoppedFiles) { f.crashAfter(2); f.editBlock(spoil("three")) }, torn},
		"a confirmed end, cut":     {func(f stoppedFiles) { f.crashAfter(3); f.editBlock(cutEnd) }, lostLast},
		"a confirmed end, torn":    {func(f stoppedFiles) { f.crashAfter(3); f.editBlock(spoil("three")) }, lostLast},
		"zeros after the end": {func(f stoppedFiles) {
			f.crashAfter(3)
			f.editBlock(func(b []byte) []byte { return append(b, make([]byte, 4096)...) })
		}, "[one two three] of 3, torn true, behind 0, flaws 0"},
		"the end, with no witness": {func(f stoppedFiles) { f.crashAfter(0); f.editBlock(spoil("three")) }, lostLast},
		"the end, after a clean stop and with a witness that lags": {func(f stoppedFiles) {
			f.edit(f.witnessPath(), func(b []byte) []byte { b[7]--; return b })
			f.editBlock(spoil("three"))
		}, lostLast},
		"the end and the witness, after a clean stop": {func(f stoppedFiles) {
			f.edit(f.witnessPath(), func([]byte) []byte { return nil })
			f.editBlock(cutEnd)
		}, lostLast},
		"every block and the witness, after a clean stop": {func(f stoppedFiles) {
			f.edit(f.witnessPath(), func([]byte) []byte { return nil })
			must(f.T, os.Remove(f.stream.block(1)))
		}, "[] of 3, torn false, behind 0, flaws 0"},
		"more after the end than one write has": {func(f stoppedFiles) {
			f.crashAfter(3)
			f.editBlock(func(b []byte) []byte { return append(b, make([]byte, 2*maxMessage)...) })
		}, "[one two three] of 4, torn false, behind 0, flaws 1"},
		"the index": {func(f stoppedFiles) {
			f.edit(f.stream.index(), func(b []byte) []byte { return bytes.ReplaceAll(b, []byte{3}, []byte{9}) })
		}, "[one two three] of 3, torn false, behind 0, flaws 0"},
		"a cut end and no witness, after a crash": {func(f stoppedFiles) {
			f.crashAfter(3)
			must(f.T, os.Remove(f.witnessPath()))
			f.editBlock(cutEnd)
		}, "[one two] of 3, torn false, behind 0, flaws 2"},
		"no witness":        {func(f stoppedFiles) { must(f.T, os.Remove(f.witnessPath())) }, flawed},
		"the witness":       {func(f stoppedFiles) { f.edit(f.witnessPath(), cutEnd) }, flawed},
		"the configuration": {func(f stoppedFiles) { f.edit(filepath.Join(string(f.stream), "meta.inf"), spoil("limits")) }, flawed},
		"the whole stream":  {func(f stoppedFiles) { must(f.T, os.RemoveAll(string(f.stream))) }, "[] of 3, torn false, behind 0, flaws 1"},
		"a replica's end":   {func(f stoppedFiles) { f.markAs(clustered + "a"); f.crashAfter(5) }, "[one two three] of 3, torn false, behind 2, flaws 0"},
		"an external store": {func(f stoppedFiles) { f.markAs(external) }, "the journals are on that NATS server"},
	} {
		t.Run(name, func(t *testing.T) {
			f := stoppedFiles{T: t, dir: t.TempDir()}
			must(t, os.CopyFS(f.dir, os.DirFS(original)))
			f.stream = streamDir(filepath.Join(streamsOf(f.dir, journalAccount), "JETBUS_test"))
			c.change(f)
			if got := f.describe(); !strings.HasSuffix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestTheClientsStreamsAreCheckedAndCopied(t *testing.T) {
	dir, salvage := t.TempDir(), t.TempDir()
	inClients := func(dir string, work func(jetstream.JetStream)) {
		s, err := StartEmbedded(Embedded{Dir: dir, ClientDisk: 1 << 30})
		must(t, err)
		defer s.Close()
		_, err = s.OpenJournal(t.Context(), "test", 0, 1)
		must(t, err)
		conn, err := s.Dial("test")
		must(t, err)
		defer conn.Close()
		js, err := jetstream.New(conn)
		must(t, err)
		work(js)
	}
	inClients(dir, func(js jetstream.JetStream) {
		for _, name := range []string{"CUT", "EMPTIED", "LINKED", "PACKED", "SPOILT"} {
			// So small a stream has small blocks, and those that are full get compressed.
			cfg := jetstream.StreamConfig{Name: name, MaxBytes: 100_000}
			if name == "PACKED" {
				cfg.Compression = jetstream.S2Compression
			}
			stream, err := js.CreateStream(t.Context(), cfg)
			must(t, err)
			for range 4 {
				_, err = js.Publish(t.Context(), name, bytes.Repeat([]byte("some text "), 2000))
				must(t, err)
			}
			if name == "EMPTIED" {
				must(t, stream.DeleteMsg(t.Context(), 4))
				must(t, stream.Purge(t.Context()))
			}
		}
	})
	files := func(name string) stoppedFiles {
		return stoppedFiles{T: t, stream: streamDir(filepath.Join(streamsOf(dir, clientAccount), name))}
	}
	files("SPOILT").editBlock(spoil("some"))
	files("CUT").edit(files("CUT").stream.block(4), cutEnd)
	elsewhere := filepath.Join(t.TempDir(), "elsewhere")
	must(t, errors.Join(os.Rename(string(files("LINKED").stream), elsewhere), os.Symlink(elsewhere, string(files("LINKED").stream))))

	s, err := OpenStopped(dir)
	must(t, err)
	defer s.Close()
	all, err := s.CheckClientStreams(t.Context())
	var flaws []int
	for _, stream := range all {
		flaws = append(flaws, len(stream.Flaws))
	}
	if err != nil || !slices.Equal(flaws, []int{1, 0, 0, 0, 1}) {
		t.Errorf("got %q, %v", all, err)
	}
	must(t, s.Salvage(salvage, func(*Substrate) error { return nil }))
	must(t, os.RemoveAll(elsewhere))
	inClients(salvage, func(js jetstream.JetStream) {
		for _, name := range []string{"LINKED", "PACKED"} {
			stream, err := js.Stream(t.Context(), name)
			if must(t, err); stream.CachedInfo().State.Msgs != 4 {
				t.Errorf("the copy of %s has %d messages", name, stream.CachedInfo().State.Msgs)
			}
		}
	})
}

func TestNoBrokerStartsOnHalfASalvage(t *testing.T) {
	dir, salvage, broken := t.TempDir(), t.TempDir(), errors.New("the disk broke")
	running, _ := open(t, dir)
	running.Close()
	s, err := OpenStopped(dir)
	must(t, err)
	defer s.Close()
	err = s.Salvage(salvage, func(*Substrate) error {
		for path, want := range map[string]string{salvage: "a salvage that did not finish", dir: "is in use"} {
			if _, err := StartEmbedded(Embedded{Dir: path}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		return broken
	})
	if left, _ := os.ReadDir(salvage); !errors.Is(err, broken) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}
