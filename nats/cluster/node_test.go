package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/natstest"
	"jetbus/nats"
)

// A lease of quick beats lapses within a test, and one of slow beats does not.
const (
	quick = 200 * time.Millisecond
	slow  = 2 * time.Second
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type testNode struct {
	*Node
	// crash leaves NATS without a word, and unlocks the directory.
	crash func()
}

func join(t *testing.T, url, dir string, cfg Config) testNode {
	t.Helper()
	if cfg.Namespaces == nil {
		cfg.Namespaces = []string{"a"}
	}
	s := must(nats.Connect(t.Context(), nats.External{Dir: dir, URL: url}))
	n := testNode{Node: must(Join(t.Context(), s, cfg))}
	n.crash = func() {
		n.stop()
		n.tunnels.Close()
		n.conn.Close()
		s.Close()
	}
	t.Cleanup(n.crash)
	return n
}

// campaign brings the tenure once the node has it.
func (n testNode) campaign(t *testing.T, namespace string) <-chan *Tenure {
	won := make(chan *Tenure, 1)
	go func() {
		if tenure, err := n.Campaign(t.Context(), namespace); err == nil {
			context.AfterFunc(t.Context(), func() { tenure.end(errReleased) })
			won <- tenure
		}
	}()
	return won
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline, tick := time.Now().Add(time.Minute), time.Tick(5*time.Millisecond); !condition(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func lapsed(tenure *Tenure) bool { return time.Until(*tenure.expires.Load()) <= 0 }

func TestAStandbyWaitsOutALeaseThatIsRenewedAndTakesOneThatHasLapsed(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, "").ClientURL()
	owner, standby := join(t, url, t.TempDir(), Config{Beat: quick}), join(t, url, t.TempDir(), Config{Beat: quick})
	first := <-owner.campaign(t, "a")
	won, outlived := standby.campaign(t, "a"), first.expires.Load().Add(owner.beats(takeoverBeats+deferBeats))
	await(t, "the first lease is long past", func() bool { return first.expires.Load().After(outlived) || len(won) > 0 })
	if len(won) > 0 {
		t.Fatalf("the standby took a lease that was renewed (%v)", first.Err())
	}

	owner.crash()
	if <-won; !lapsed(first) {
		t.Error("the standby took over while the owner still believed in its lease")
	}
	if <-first.Done(); !errors.Is(first.Err(), errLapsed) {
		t.Errorf("the tenure ended with %v", first.Err())
	}
	if _, err := owner.Dial(t.Context(), "a"); !errors.Is(err, ErrCutOff) {
		t.Errorf("a client of the node that is cut off got %v", err)
	}
}

func TestALeaseThatIsReleasedNeedNotLapse(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, "").ClientURL()
	owner, standby := join(t, url, t.TempDir(), Config{Beat: slow}), join(t, url, t.TempDir(), Config{Beat: slow})
	first := <-owner.campaign(t, "a")
	won := standby.campaign(t, "a")
	first.Release(true)
	if <-won; lapsed(first) || !errors.Is(first.Err(), errReleased) {
		t.Errorf("the standby waited for the lease to lapse (%v)", first.Err())
	}
}

func TestARestartTakesItsOwnLeaseAtOnce(t *testing.T) {
	t.Parallel()
	url, dir := natstest.Start(t, "").ClientURL(), t.TempDir()
	before := join(t, url, dir, Config{Beat: slow})
	first := <-before.campaign(t, "a")
	before.crash()
	if <-join(t, url, dir, Config{Beat: slow}).campaign(t, "a"); lapsed(first) {
		t.Error("it waited for the lease to lapse")
	}
}

func TestARenewalWhoseAnswerWasLostKeepsTheLeaseAndAnothersWriteEndsIt(t *testing.T) {
	t.Parallel()
	n := join(t, natstest.Start(t, "").ClientURL(), t.TempDir(), Config{Beat: quick})
	tenure := <-n.campaign(t, "a")
	rewrite := func(change func([]byte) []byte) {
		await(t, "the lease is written", func() bool {
			value, revision, err := n.leases.Get(t.Context(), "a")
			if err == nil {
				_, err = n.leases.Set(t.Context(), "a", change(value), revision)
			}
			return err == nil
		})
	}
	rewrite(slices.Clone)
	later := time.Now().Add(n.beats(leaseBeats))
	await(t, "it is renewed", func() bool { return tenure.expires.Load().After(later) || tenure.Err() != nil })
	if tenure.Err() != nil {
		t.Fatal(tenure.Err())
	}
	rewrite(func([]byte) []byte { return []byte(`{"run":"another"}`) })
	if <-tenure.Done(); !errors.Is(tenure.Err(), errDeposed) {
		t.Errorf("the tenure ended with %v", tenure.Err())
	}
}

func TestANodeWithTooMuchYieldsToANewcomerWhichRelaysForTheRest(t *testing.T) {
	t.Parallel()
	url, both := natstest.Start(t, "").ClientURL(), []string{"a", "b"}
	old := join(t, url, t.TempDir(), Config{Beat: quick, Namespaces: both, Addresses: []string{"amqp://old:1"}})
	a, b := <-old.campaign(t, "a"), <-old.campaign(t, "b")
	b.Serve(func(_ context.Context, conn net.Conn) { _, _ = io.WriteString(conn, "b here") })
	if addresses := old.Addresses(); addresses != nil {
		t.Errorf("a lone node offers %v", addresses)
	}

	newcomer := join(t, url, t.TempDir(), Config{Beat: quick, Namespaces: both, Addresses: []string{"amqp://new:1"}})
	won := newcomer.campaign(t, "a")
	newcomer.campaign(t, "b")
	<-a.Surplus()
	a.Release(false)
	old.campaign(t, "a")
	<-won

	await(t, "the newcomer knows the owner", func() bool { return newcomer.Relays("b") })
	conn := must(newcomer.Dial(t.Context(), "b"))
	defer conn.Close()
	if got := string(must(io.ReadAll(conn))); got != "b here" {
		t.Errorf("the owner said %q", got)
	}
	if _, err := old.Dial(t.Context(), "a"); !errors.Is(err, errNoOwner) {
		t.Errorf("a namespace that is still being recovered gave %v", err)
	}
	if got := old.Addresses(); !slices.Equal(got, []string{"amqp://new:1", "amqp://old:1"}) {
		t.Errorf("the addresses are %v", got)
	}
}

func TestLeasesThatAreDeletedAreMadeAgain(t *testing.T) {
	t.Parallel()
	n := join(t, natstest.Start(t, "").ClientURL(), t.TempDir(), Config{Beat: quick})
	if err := must(jetstream.New(n.conn)).DeleteStream(t.Context(), "JETBUS_NODE_LEASES"); err != nil {
		t.Fatal(err)
	}
	if err := (<-n.campaign(t, "a")).Err(); err != nil {
		t.Error(err)
	}
}
