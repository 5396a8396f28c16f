package durable_test

import (
	"bytes"
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"jetbus/durable"
	"jetbus/internal/memjournal"
	"jetbus/nats"
)

// tape is a journal in memory that also keeps what was purged, to be played into JetStream.
type tape struct {
	*memjournal.Journal
	records [][]byte
}

func (j *tape) Append(ctx context.Context, seq uint64, record []byte) error {
	err := j.Journal.Append(ctx, seq, record)
	if err == nil {
		j.records = append(j.records, slices.Clone(record))
	}
	return err
}

// inJetStream runs work on the default namespace's journal in a data directory.
func inJetStream(t *testing.T, dir string, work func(*nats.Journal)) {
	t.Helper()
	s, err := nats.StartEmbedded(nats.Embedded{Dir: dir})
	mustSucceed(t, err)
	defer s.Close()
	j, err := s.OpenJournal(t.Context(), "default", 0, 1)
	mustSucceed(t, err)
	work(j)
}

func (j *tape) playInto(t *testing.T, dir string) {
	inJetStream(t, dir, func(stream *nats.Journal) {
		for i, record := range j.records {
			mustSucceed(t, stream.Append(t.Context(), uint64(i+1), record))
		}
		first, _, _ := j.Bounds(t.Context())
		mustSucceed(t, stream.Purge(t.Context(), first))
	})
}

func copyOf(t *testing.T, dir string) string {
	to := t.TempDir()
	mustSucceed(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

func filesIn(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	mustSucceed(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

func openStopped(t *testing.T, dir string) *nats.StoppedJournal {
	t.Helper()
	store, err := nats.OpenStopped(dir)
	mustSucceed(t, err)
	defer store.Close()
	records, err := store.OpenJournal(t.Context(), "default", durable.Identify)
	mustSucceed(t, err)
	return records
}

// TestAChangedByteIsReportedOrChangesNothing changes one at a time, in any file of a real data directory.
func TestAChangedByteIsReportedOrChangesNothing(t *testing.T) {
	reported, harmless, lossless := 0, 0, 0
	for seed := range *verifySeeds {
		j, dir, random := &tape{Journal: memjournal.New(recordSize)}, t.TempDir(), rand.New(rand.NewPCG(seed, 1))
		liveIn(t, j, seed)
		j.playInto(t, dir)
		truth, files := served(t, j.Clone()), filesIn(t, dir)
		for path, content := range files {
			// The block gets most of them.
			for range min(len(content), 2+len(content)/1000) {
				changed, at := slices.Clone(content), random.IntN(len(content))
				changed[at] ^= byte(1 + random.IntN(255))
				mustSucceed(t, os.WriteFile(path, changed, 0o600))
				records := openStopped(t, dir)
				found, got := salvaged(t, records)
				wantAllNamed(t, truth, got, found)
				if len(records.Flaws)+len(found.Damage) == 0 {
					harmless++
					inJetStream(t, copyOf(t, dir), func(stream *nats.Journal) { got = served(t, stream) })
				} else if reported++; len(found.Damage) == 0 {
					lossless++
				}
				if len(found.Damage) == 0 && !reflect.DeepEqual(got, truth) || t.Failed() {
					t.Fatalf("seed %d, byte %d of %s: what is served has changed, and the findings are %q, %+v", seed, at, path, records.Flaws, found)
				}
				mustSucceed(t, os.WriteFile(path, content, 0o600))
			}
		}
	}
	if t.Logf("%d were reported, of which %d cost no record; %d were harmless", reported, lossless, harmless); harmless == 0 || lossless == 0 || lossless == reported {
		t.Error("some outcome never came")
	}
}

// TestAnyChangedByteOfAFrameIsFound also covers those that JetStream's own hash does not.
func TestAnyChangedByteOfAFrameIsFound(t *testing.T) {
	j, dir := &tape{Journal: memjournal.New(recordSize)}, t.TempDir()
	b, c, _ := smallStore(t, j)
	c.SendAll("q", "one")
	c.SendAll("q", "two")
	mustSucceed(t, b.Close())
	j.playInto(t, dir)
	path := filepath.Join(dir, "jetstream", "JOURNALS", "streams", "JETBUS_default", "msgs", "1.blk")
	block := filesIn(t, dir)[path]
	for at := range block {
		var want []durable.Range
		for i, record := range j.records {
			if start := bytes.Index(block, record); start <= at && at < start+len(record) {
				want = append(want, durable.Range{From: uint64(i + 1), To: uint64(i + 1)})
			}
		}
		changed := slices.Clone(block)
		changed[at] ^= 1 << (at % 8)
		mustSucceed(t, os.WriteFile(path, changed, 0o600))
		records := openStopped(t, dir)
		found, err := durable.Verify(t.Context(), records)
		mustSucceed(t, err)
		var got []durable.Range
		for _, d := range found.Damage {
			got = append(got, d.Records)
		}
		if len(records.Flaws) != 1 || records.Torn > 0 || !slices.Equal(got, want) {
			t.Fatalf("byte %d: the flaws are %q, and the lost records %v, want %v", at, records.Flaws, got, want)
		}
	}
}
