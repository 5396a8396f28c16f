//go:build interop && linux

package limits

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"golang.org/x/sys/unix"

	"jetbus/interop/internal/machine"
	"jetbus/interop/internal/server"
)

var (
	timed = flag.Bool("timed", false, "fail if a refusal takes over a second; for a quiet machine")
	// Unlike a cgroup's, this cap needs no privilege. It also counts the pages that Go has given back, so a trial of large messages can fail by chance.
	capped = flag.Bool("capped", false, "have the kernel refuse the broker more than 1 GiB of data (RLIMIT_DATA)")
)

const (
	kib, mib  = 1 << 10, 1 << 20
	memoryCap = 1024 * mib
	// patience ends a trial that hangs.
	patience = 2 * time.Minute
	// roundsAfter is how many messages the bystander must pass once the others have done their worst.
	roundsAfter = 5
)

// trial is one broker under one kind of abuse.
type trial struct {
	*testing.T
	broker *server.Server
	// refusal is the time from crossing the limit to hearing why.
	refusal time.Duration
}

// run returns the trial's line of the report.
func run(t *testing.T, name string, abuse func(*trial), flags ...string) (line string) {
	t.Run(name, func(t *testing.T) {
		tr := &trial{T: t, broker: server.MustStart(t, t.TempDir(), flags...)}
		if *capped {
			if err := unix.Prlimit(tr.broker.Pid(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
				t.Fatal(err)
			}
		}
		finish := tr.startBystander()
		abuse(tr)
		rounds, slowest := finish()
		peak, err := machine.PeakResident(tr.broker.Pid())
		if err != nil || peak >= memoryCap {
			t.Errorf("the broker had %d MiB resident, error %v", peak/mib, err)
		}
		if *timed && tr.refusal > time.Second {
			t.Errorf("the refusal took %v", tr.refusal)
		}
		refusal := "-"
		if tr.refusal != 0 {
			refusal = tr.refusal.Round(100 * time.Microsecond).String()
		}
		line = fmt.Sprintf("%-32s %10s %6d MiB %8d %10v\n", name, refusal, peak/mib, rounds, slowest.Round(time.Millisecond))
	})
	return line
}

func report(t *testing.T, lines []string) {
	t.Logf("\n%-32s %10s %10s %8s %10s\n%s", "", "refused in", "peak", "rounds", "slowest", strings.Join(lines, ""))
}

// startBystander passes numbered messages through a queue, one at a time, until finish.
func (t *trial) startBystander() (finish func() (rounds int64, slowest time.Duration)) {
	sender, receiver := t.broker.Sender(t, "bystander"), t.broker.Receiver(t, "bystander", 1)
	var (
		rounds, last atomic.Int64
		slowest      time.Duration
		done         = make(chan error, 1)
	)
	go func() {
		var err error
		for pace := time.Tick(10 * time.Millisecond); err == nil && (last.Load() == 0 || rounds.Load() < last.Load()); <-pace {
			began := time.Now()
			err = roundTrip(t.Context(), sender, receiver, rounds.Add(1))
			slowest = max(slowest, time.Since(began))
		}
		done <- err
	}()
	return func() (int64, time.Duration) {
		last.Store(rounds.Load() + roundsAfter)
		if err := <-done; err != nil {
			t.Errorf("the bystander's message %d: %v", rounds.Load(), err)
		}
		return rounds.Load(), slowest
	}
}

func roundTrip(ctx context.Context, sender *amqp.Sender, receiver *amqp.Receiver, number int64) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := sender.Send(ctx, &amqp.Message{Value: number}, nil); err != nil {
		return err
	}
	m, err := receiver.Receive(ctx, nil)
	if err != nil {
		return err
	}
	if m.Value != number {
		return fmt.Errorf("got %v", m.Value)
	}
	return receiver.AcceptMessage(ctx, m)
}
