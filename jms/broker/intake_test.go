package broker_test

import (
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

const mib = 1 << 20

// sender is a client in the middle of a message, with the bridge that reads it.
type sender struct {
	client  net.Conn
	arrival *broker.Arrival
	result  chan error
}

func (f *fixture) sender() *sender {
	client, server := net.Pipe()
	f.Cleanup(func() { client.Close() })
	return &sender{client, f.broker.NewArrival(server, server), make(chan error, 1)}
}

// read has the bridge ask for more, with so much in hand.
func (s *sender) read(held int) *sender {
	go func() {
		_, err := s.arrival.Read(make([]byte, 1), held)
		if err != nil {
			s.arrival.Release()
		}
		s.result <- err
	}()
	synctest.Wait()
	return s
}

// isRead sends a byte, if the bridge takes one now.
func (s *sender) isRead() bool {
	_ = s.client.SetWriteDeadline(time.Now().Add(time.Millisecond))
	_, err := s.client.Write([]byte{0})
	return err == nil && <-s.result == nil
}

func (f *fixture) wantCrowdedOut(s *sender) {
	f.Helper()
	if err := <-s.result; jms.CodeOf(err) != jms.LimitExceeded || !strings.Contains(err.Error(), "half-sent") {
		f.Fatalf("got %v", err)
	}
}

func withIntake(t *testing.T, test func(*fixture)) {
	t.Helper()
	withBroker(t, func(cfg *broker.Config) { cfg.MaxHalfRead = 8 * mib }, test)
}

func TestLargeMessagesTakeTurnsPastTheirMemory(t *testing.T) {
	withIntake(t, func(f *fixture) {
		first, second := f.sender().read(100*mib), f.sender().read(7*mib)
		f.equal("the second is read", second.isRead(), false)
		f.equal("a modest one is read", f.sender().read(mib).isRead(), true)
		f.equal("a small one is read", f.sender().read(broker.SmallInput).isRead(), true)
		f.equal("the first is read", first.isRead(), true)
		first.arrival.Release()
		f.equal("the second is read in its turn", second.isRead(), true)
	})
}

func TestAStalledMessageIsRefusedOnlyWhenOthersWait(t *testing.T) {
	withIntake(t, func(f *fixture) {
		stalled := f.sender().read(100 * mib)
		f.pass(time.Hour)
		f.equal("it is read after an hour", stalled.isRead(), true)
		stalled.arrival.Release()

		stalled.read(100 * mib)
		began, next := time.Now(), f.sender().read(7*mib)
		f.wantCrowdedOut(stalled)
		f.equal("the wait", time.Since(began), broker.MaxStall)
		f.equal("the next is read", next.isRead(), true)
	})
}

func TestASlowSenderWithLittleInHandIsPassedAndNotRefused(t *testing.T) {
	withIntake(t, func(f *fixture) {
		slow, large := f.sender().read(2*mib), f.sender().read(100*mib)
		f.equal("the large one is read at once", large.isRead(), true)
		f.pass(2 * broker.MaxStall)
		f.equal("the slow one is read", slow.isRead(), true)
		f.equal("it is read past the budget", slow.read(7*mib).isRead(), false)
		large.arrival.Release()
		f.equal("it is read in its turn", slow.isRead(), true)
	})
}

func TestATrickleHoldsOthersUpOnlyForAWhile(t *testing.T) {
	withIntake(t, func(f *fixture) {
		began, slow := time.Now(), f.sender().read(7*mib)
		next := f.sender().read(7 * mib)
		for time.Since(began) < broker.Patience-broker.MaxStall/2 {
			f.pass(broker.MaxStall / 3)
			f.equal("the slow one is read", slow.isRead(), true)
			slow.read(7 * mib)
		}
		f.wantCrowdedOut(slow)
		f.equal("it was refused in time", time.Since(began) < broker.Patience+100*time.Millisecond, true)

		last := f.sender().read(7 * mib)
		f.equal("the next is not blamed for its wait", next.isRead(), true)
		next.arrival.Release()
		f.equal("the last is read", last.isRead(), true)
	})
}

func TestTheWaitForTheDiskIsNoStall(t *testing.T) {
	withIntake(t, func(f *fixture) {
		first := f.sender().read(7 * mib)
		f.equal("the first is read", first.isRead(), true)
		next := f.sender().read(7 * mib)
		f.pass(broker.Patience / 2)
		f.equal("the first is read again", first.read(8*mib).isRead(), true)
		first.arrival.Release()
		f.equal("the next is read", next.isRead(), true)
	})
}
