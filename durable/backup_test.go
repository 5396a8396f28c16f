package durable_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"jetbus/durable"
	"jetbus/internal/backupfile"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// site is a broker on a tiny store.
type site struct {
	*brokertest.Client
	t       *testing.T
	broker  *broker.Broker
	store   *durable.Store
	journal *memjournal.Journal
	// recovered is the state that it started with.
	recovered []string
}

func openSite(t *testing.T, j *memjournal.Journal) *site {
	s, audited := &site{t: t, journal: j}, &recoveryWitness{}
	s.broker = brokertest.New(t, func(cfg *broker.Config) {
		*cfg = tinyStore(j)
		s.store, audited.DurableStore, cfg.Durable = cfg.Durable.(*durable.Store), cfg.Durable, audited
	})
	s.Client, s.recovered = brokertest.Connect(t, s.broker), audited.image
	return s
}

type recoveryWitness struct {
	broker.DurableStore
	image []string
}

func (w *recoveryWitness) Recover(ctx context.Context, state broker.State) error {
	err := w.DurableStore.Recover(ctx, state)
	w.image = imageOf(state)
	return err
}

// beginBackup returns one that goes only as fast as it is read.
func beginBackup(ctx context.Context, store *durable.Store) *io.PipeReader {
	r, w := io.Pipe()
	go func() {
		file := backupfile.NewWriter(w)
		err := store.Backup(ctx, file, backupfile.Head{})
		if err == nil {
			err = file.End()
		}
		w.CloseWithError(err)
	}()
	synctest.Wait()
	return r
}

func (s *site) backup() []byte {
	file, err := io.ReadAll(beginBackup(s.t.Context(), s.store))
	if err != nil {
		s.t.Fatal(err)
	}
	return file
}

// restore stops the broker, unless the backup is refused first. It calls between before it does.
func (s *site) restore(r durable.Restore, file []byte, between func()) error {
	if r.Listed == nil {
		r.Listed = func(jms.Address) bool { return false }
	}
	if err := s.store.Vet(&r, bytes.NewReader(file)); err != nil {
		return err
	}
	if between != nil {
		between()
	}
	if err := s.broker.Close(); err != nil {
		return err
	}
	return s.store.Replace(s.t.Context(), &r, bytes.NewReader(file))
}

// restored returns a new broker that has been given the backup.
func restored(t *testing.T, file []byte, maxRecord int) *site {
	j := memjournal.New(maxRecord)
	if err := openSite(t, j).restore(durable.Restore{}, file, nil); err != nil {
		t.Fatal(err)
	}
	return openSite(t, j)
}

// instants is a journal that keeps itself as it is at the end of each checkpoint.
type instants struct {
	*memjournal.Journal
	manifest string
	all      chan *memjournal.Journal
}

func (j *instants) Append(ctx context.Context, seq uint64, record []byte) error {
	err := j.Journal.Append(ctx, seq, record)
	if manifest := string(record[22:30]); manifest != j.manifest {
		j.manifest = manifest
		j.all <- j.Clone()
	}
	return err
}

// TestABackupIsWhatACrashAtOneInstantWouldLeave takes one amid every kind of
// request, and reads it only after many more.
func TestABackupIsWhatACrashAtOneInstantWouldLeave(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := &instants{Journal: memjournal.New(recordSize), all: make(chan *memjournal.Journal, 1000)}
				c := &chaos{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), journal: j.Journal, watched: j, live: map[int]int{}, resume: func() {}}
				c.start()
				for range 700 {
					c.step()
				}
				for len(j.all) > 0 {
					<-j.all
				}
				// With the disk stalled, each of the checkpoint's steps has requests before and after it.
				c.resume()
				c.resume = j.Stall()
				reader := beginBackup(t.Context(), c.durable.DurableStore.(*durable.Store))
				for range 500 {
					c.step()
				}
				c.hangUp()
				file, err := io.ReadAll(reader)
				if err != nil {
					t.Fatal(err)
				}
				got := restored(t, file, []int{100, 4 * recordSize}[seed%2])
				for len(j.all) > 0 {
					if want := openSite(t, <-j.all); slices.Equal(got.recovered, want.recovered) {
						wantSameBodies(t, got, want)
						return
					}
				}
				t.Errorf("no checkpoint since the backup began had its state:\n%s", strings.Join(got.recovered, "\n"))
			})
		})
	}
}

func wantSameBodies(t *testing.T, got, want *site) {
	bodies := func(s *site) (all []string) {
		synctest.Wait()
		for _, d := range entities(s.Client) {
			for _, m := range peekAll(s.Client, d.Address) {
				all = append(all, fmt.Sprint(d.Address, m.Sequence, brokertest.Text(broker.Event{Delivery: m})))
			}
		}
		return all
	}
	if got, want := bodies(got), bodies(want); !slices.Equal(got, want) {
		t.Errorf("got the messages %.40q, want %.40q", got, want)
	}
}

func TestABackupOutlastsTheConsumingOfWhatItHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, texts := openSite(t, memjournal.New(recordSize)), numbered(100, 500)
		s.SendAll("q", texts...)
		reader := beginBackup(t.Context(), s.store)
		s.Answer(broker.Delete{Address: jms.Address{Kind: jms.Queue, Name: "q"}})
		passThrough(t, s.Client, s.journal, 6*step)
		file, err := io.ReadAll(reader)
		if err != nil {
			t.Fatal(err)
		}
		wantTexts(t, restored(t, file, recordSize).Client, "q", texts)
		if synctest.Wait(); s.journal.Size() > 2*step {
			t.Errorf("the journal still has %d bytes after the backup", s.journal.Size())
		}
	})
}

func TestAStalledBackupGivesWayToTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSite(t, memjournal.New(16*recordSize))
		s.SendAll("q", numbered(100, 500)...)
		reader := beginBackup(t.Context(), s.store)
		if peak, _ := passThrough(t, s.Client, s.journal, 3*capacity/2); peak > capacity {
			t.Errorf("the journal took %d bytes of the %d allowed", peak, capacity)
		}
		if _, err := io.ReadAll(reader); jms.CodeOf(err) != jms.LimitExceeded {
			t.Errorf("got %v", err)
		}
	})
}

func TestFewBackupsRunAtOnceAndNoneOutlivesItsReaderOrTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSite(t, memjournal.New(recordSize))
		s.SendAll("q", "a")
		var readers []*io.PipeReader
		for range 5 {
			readers = append(readers, beginBackup(t.Context(), s.store))
		}
		if _, err := io.ReadAll(readers[4]); jms.CodeOf(err) != jms.InUse {
			t.Errorf("the fifth got %v", err)
		}
		readers[0].Close()
		synctest.Wait()
		s.backup()
		_ = s.broker.Close()
		synctest.Wait()
		for _, r := range readers[1:4] {
			if _, err := io.ReadAll(r); jms.CodeOf(err) != jms.Stopping {
				t.Errorf("at a stop one got %v", err)
			}
		}
	})
}
