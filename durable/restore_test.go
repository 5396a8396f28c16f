package durable_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"jetbus/durable"
	"jetbus/internal/backupfile"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// backupOf returns one whose queue q has the texts.
func backupOf(t *testing.T, texts []string) []byte {
	s := openSite(t, memjournal.New(16*recordSize))
	s.SendAll("q", texts...)
	return s.backup()
}

// TestARestoreThatCrashesAtAnyStepLeavesTheOldOrTheNew goes on with the journal
// of each crash, so later restores lie behind unfinished ones.
func TestARestoreThatCrashesAtAnyStepLeavesTheOldOrTheNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The two have the same entity and body ids. The last text spans records, as does the manifest.
		old, fresh := numbered(30, 200), append(numbered(8, 20), strings.Repeat("x", 200))
		file, s := backupOf(t, fresh), openSite(t, memjournal.New(60))
		s.SendAll("q", old...)
		for steps, overshot := 0, 0; ; steps++ {
			synctest.Wait()
			before := s.journal.Clone()
			err := s.restore(durable.Restore{Replace: true}, file, func() { s.journal.CrashAfter(steps) })
			if err == nil && overshot < 10 { // reclaiming has shortened the manifest, so the last step came sooner
				s, steps, overshot = openSite(t, before), steps-2, overshot+1
				continue
			}
			if !errors.Is(err, memjournal.ErrCrashed) {
				t.Fatalf("after %d steps: %v, and no crash had left the new state", steps, err)
			}
			s = openSite(t, s.journal.Clone())
			if slices.Equal(s.Texts("q"), fresh) {
				break
			}
			wantTexts(t, s.Client, "q", old)
			old = append(old, "after a crash")
			s.SendAll("q", "after a crash")
		}
		// The new state holds through crashes before, in and after its first checkpoint.
		for steps := range 12 {
			s.journal.CrashAfter(steps)
			reader := beginBackup(t.Context(), s.store)
			reader.Close()
			s = openSite(t, s.journal.Clone())
			wantTexts(t, s.Client, "q", fresh)
		}
	})
}

func TestWhatARestoreReplacedIsReclaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fresh, s := numbered(20, 400), openSite(t, memjournal.New(recordSize))
		s.SendAll("old", numbered(600, 500)...)
		if err := s.restore(durable.Restore{Replace: true}, backupOf(t, fresh), nil); err != nil {
			t.Fatal(err)
		}
		s = openSite(t, s.journal)
		if synctest.Wait(); s.journal.Size() > 2*step {
			t.Errorf("the journal has %d bytes", s.journal.Size())
		}
		s.Refusal(broker.Describe{Address: jms.Address{Kind: jms.Queue, Name: "old"}}, jms.NotFound)
		passThrough(t, s.Client, s.journal, 4*step)
		wantTexts(t, openSite(t, s.journal.Clone()).Client, "q", fresh)
	})
}

// forged returns a file with good checksums around the given operations.
func forged(format int, operations string) []byte {
	var file bytes.Buffer
	w := backupfile.NewWriter(&file)
	_ = w.Begin(backupfile.Head{Format: format})
	_, _ = w.Write(append(binary.AppendUvarint(nil, uint64(len(operations))), operations...))
	_ = w.End()
	return file.Bytes()
}

func TestARefusedRestoreWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const queue = "\x01\x02\x01\x01q\x00\x00\x00"
		good, kept := backupOf(t, numbered(3, 10)), numbered(900, 500)
		s := openSite(t, memjournal.New(16*recordSize))
		s.SendAll("kept", kept...)
		synctest.Wait()
		_, before, _ := s.journal.Bounds(t.Context())
		for cause, file := range map[string][]byte{
			"cut short":               good[:len(good)-1],
			"run a newer jetbus":      forged(2, queue),
			"unknown kind 60":         forged(1, "\x3c"),
			"no operation":            forged(1, "\x42\x00"),
			"has no body":             forged(1, queue+"\x04\x02\x01\x07\x01\x04\x00\x00"),
			"the stored subscription": forged(1, "\x01\x02\x02\x01t\x01s\x00\x03\x00\x00\x01("), // with the selector (
			// A message of a session that its queue does not have.
			"does not make a namespace": forged(1, "\x01\x02\x01\x01q\x00\x01\x80\x02\x00"+"\x03\x07\x00"+"\x04\x02\x01\x07\x01\x04\x00\x10\x09"),
			"too large for a store":     forged(1, strings.Repeat(queue, capacity/8)),
			"does not fit beside":       backupOf(t, kept),
		} {
			if err := s.restore(durable.Restore{Replace: true}, file, nil); jms.CodeOf(err) == jms.Internal || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %q", err, cause)
			}
		}
		if _, after, _ := s.journal.Bounds(t.Context()); after != before {
			t.Errorf("%d records were written", after-before)
		}
	})
}

func TestOnlyReplaceLosesAnything(t *testing.T) {
	create := func(name string) func(*site) {
		return func(s *site) {
			s.Answer(broker.Create{Declaration: jms.Declaration{Address: jms.Address{Kind: jms.Queue, Name: name}}})
		}
	}
	for name, c := range map[string]struct {
		use   func(*site)
		cause string
	}{
		"a message":               {func(s *site) { s.SendAll("q", "mine") }, "holds messages"},
		"another entity":          {create("other"), `has "other"`},
		"an entity of its own":    {create("q"), ""},
		"a configured entity":     {create("listed"), ""},
		"one in a page by itself": {func(s *site) { create("other")(s); s.backup() }, `has "other"`},
	} {
		for _, when := range []string{"before", "while the backup is read"} {
			t.Run(name+" "+when, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					file, s := backupOf(t, []string{"restored"}), openSite(t, memjournal.New(recordSize))
					between := func() { c.use(s) }
					if when == "before" {
						between()
						between = nil
					}
					err := s.restore(durable.Restore{Listed: func(a jms.Address) bool { return a.Name == "listed" }}, file, between)
					if (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
						t.Fatalf("got %v, want %q", err, c.cause)
					}
					if got := openSite(t, s.journal.Clone()).Texts("q"); slices.Contains(got, "restored") != (err == nil) {
						t.Errorf("q has %q", got)
					}
				})
			})
		}
	}
}

func TestARestoreDoesNotOverwriteALaterOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, s := backupOf(t, []string{"restored"}), openSite(t, memjournal.New(recordSize))
		var next *site
		err := s.restore(durable.Restore{}, file, func() { next = openSite(t, s.journal) })
		if !errors.Is(err, durable.ErrTakenOver) {
			t.Errorf("got %v", err)
		}
		next.SendAll("q", "it was not fenced out")
	})
}

// lateJournal stores a record whose writer gave up on it, just before the next.
type lateJournal struct {
	*memjournal.Journal
	late []byte
}

func (j *lateJournal) Append(ctx context.Context, seq uint64, record []byte) error {
	if j.late != nil {
		_, j.late = j.Journal.Append(ctx, seq, j.late), nil
	}
	err := j.Journal.Append(ctx, seq, record)
	if ctx.Err() != nil {
		j.late = slices.Clone(record)
	}
	return err
}

func TestARestoreOutlastsTheLastRecordOfTheUpkeep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, j := backupOf(t, []string{"restored"}), memjournal.New(recordSize)
		cfg := tinyStore(&lateJournal{Journal: j})
		b, err := broker.Start(t.Context(), cfg)
		if err != nil {
			t.Fatal(err)
		}
		resume := j.Stall()
		s := &site{t: t, broker: b, store: cfg.Durable.(*durable.Store)}
		err = s.restore(durable.Restore{}, file, func() {
			beginBackup(t.Context(), s.store) // for its checkpoint
			_ = b.Close()
			resume()
		})
		if err != nil {
			t.Fatal(err)
		}
		wantTexts(t, openSite(t, j).Client, "q", []string{"restored"})
	})
}
