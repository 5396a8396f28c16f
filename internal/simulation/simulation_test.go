package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

var (
	firstSeed  = flag.Uint64("seed", 0, "the first seed")
	seeds      = flag.Uint64("seeds", 60, "how many seeds to run")
	shownSteps = flag.Int("steps", 100, "how many of a failed seed's last steps to print")
)

// lives is how many owners a seed goes through.
const lives = 6

// mustHappen keeps the simulation from passing because it has ceased to get anywhere.
var mustHappen = []string{
	"crash", "crash in a start", "lost reply", "clean stop", "the first owner is fenced out", "the second owner is fenced out",
	"unconfirmed steps are forgotten", "the clock is set back", "purge", "read", "commit", "roll back", "delivered",
	"confirmed", "refused: lock lost", "refused: full", "refused: no such message",
	"survived: the purge of its record", "survived: a dead letter", "survived: a deferred message", "survived: a message that is not due",
}

func TestSimulation(t *testing.T) {
	totals := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for _, step := range simulate(t, seed) {
					totals[step.what]++
				}
			})
		})
		if !passed {
			return
		}
	}
	for _, what := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%10d %s", totals[what], what)
	}
	for _, what := range mustHappen {
		if totals[what] == 0 && *seeds >= 50 {
			t.Errorf("no seed came to %q", what)
		}
	}
}

type simulation struct {
	*testing.T
	*rand.Rand
	history

	// clock is the model's time, for the brokers to read.
	clock    atomic.Int64
	journal  *memjournal.Journal
	capacity int64
	owner    *owner
	// clients give commands. listeners also has those that have hung up, until they have heard all.
	clients, listeners []*client
	held               []*held
	numbered           []numbered
	// serial numbers messages, locks and commands.
	serial int
	dues   map[jms.Time]bool
	// numbers has the message that was seen with each, and storedBy a record by which a message was in the journal.
	numbers  map[number]int
	storedBy map[int]uint64
	trace    []traced
}

type traced struct {
	version int
	what    string
	details []any
}

func simulate(t *testing.T, seed uint64) []traced {
	s := &simulation{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), dues: map[jms.Time]bool{}, numbers: map[number]int{}, storedBy: map[int]uint64{}}
	defer func() {
		if t.Failed() {
			t.Logf("Its last steps, each after the number of the next state:\n%s\nAgain: go test ./internal/simulation -seed %d -seeds 1", s.lastSteps(), seed)
		}
	}()
	// The store is so small that one life spans records, evicts, checkpoints, copies and purges.
	s.journal, s.capacity = memjournal.New(pick(s, 200, 1<<10, 16<<10)), pick[int64](s, 128<<10, 256<<10, 1<<20)
	s.history = newHistory(newModel())
	s.advance(time.Since(time.UnixMilli(0)))
	s.serve(s.start(), s.model)
	s.call(broker.Declare{Entities: declarations()})
	for range lives {
		if s.live(); s.oneIn(4) {
			s.stall()
		}
		s.fault()
	}
	return s.trace
}

// live runs an owner for a while, on a disk that may be far too slow for it.
func (s *simulation) live() {
	speed := pick(s, 2, 5, 12)
	for range s.IntN(200) {
		switch n := s.IntN(20); {
		case n == 0:
			s.linger()
		case n < 3:
			s.jump()
		default:
			s.command()
		}
		for range s.IntN(speed) {
			s.turnDisk(s.owner, nil)
		}
	}
}

// stall stops the disk under express senders. Each has a new connection, on which no other answer is in the way.
func (s *simulation) stall() {
	s.note("the disk stalls")
	for range 1 + s.IntN(6) {
		s.send(s.connect(), express)
		s.finishTurn()
		s.jump()
	}
}

func (s *simulation) note(what string, details ...any) {
	s.trace = append(s.trace, traced{s.version, what, details})
}

func (s *simulation) lastSteps() string {
	var b strings.Builder
	for _, step := range s.trace[max(len(s.trace)-*shownSteps, 0):] {
		fmt.Fprintf(&b, "%4d %s %s", step.version, step.what, fmt.Sprintln(step.details...))
	}
	return b.String()
}

func pick[T any](s *simulation, from ...T) T { return from[s.IntN(len(from))] }

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }
