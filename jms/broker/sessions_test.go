package broker_test

import (
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

var nextSession = jms.SessionRequest{Next: true, Wait: 10 * time.Second}

func sessionReceiver(want jms.SessionRequest) jms.ConsumerOptions {
	return jms.ConsumerOptions{LockDuration: time.Minute, KeepLocks: true, Session: &want}
}

// withSessions has the queue q, with messages whose session is their first letter.
func withSessions(t *testing.T, texts []string, test func(*fixture, *brokertest.Client)) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{RequiresSession: true})
		c := f.connect()
		l := c.Producer("q")
		for _, text := range texts {
			c.Put(l, text, "JMSXGroupID", text[:1])
		}
		test(f, c)
	})
}

func (f *fixture) accept(c *brokertest.Client, want jms.SessionRequest, id string, credit uint32) *broker.Link {
	f.Helper()
	l := c.Consumer("q", sessionReceiver(want), credit)
	got, until := l.Session()
	f.equal("session", []any{got, until}, []any{id, in(time.Minute)})
	return l
}

func TestASessionHasOneHolderAndKeepsItsOrder(t *testing.T) {
	withSessions(t, []string{"a1", "b1", "a2"}, func(f *fixture, c *brokertest.Client) {
		l := f.accept(c, nextSession, "a", 1)
		settle(c, f.delivered(c, "a1"), jms.Abandon)
		f.equal("a", textsOf(c.Drain(l, 1)), []string{"a1", "a2"})

		other := f.connect()
		other.OpenConsumer(at("q"), sessionReceiver(jms.SessionRequest{ID: "a"}), nil)
		f.refused(other, broker.Opened, jms.SessionLocked, `"a"`)
		f.accept(other, nextSession, "b", 10)
		f.delivered(other, "b1")

		other.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
		f.equal("waits", other.Quiet(), true)
		c.Detach(l)
		again := other.Drain(other.Expect(broker.Opened).Link, 0)
		f.equal("a clean close counts nothing", []uint32{again[0].Delivery.Count, again[1].Delivery.Count}, []uint32{1, 0})
	})
}

func TestSessionsWhoseIDsShareAHashAreApart(t *testing.T) {
	withSessions(t, nil, func(f *fixture, c *brokertest.Client) {
		l := c.Producer("q")
		c.Put(l, "1", "JMSXGroupID", "plumless")
		c.Put(l, "2", "JMSXGroupID", "buckeroo") // the same CRC-32
		f.equal("one session", textsOf(c.Drain(f.accept(c, jms.SessionRequest{ID: "buckeroo"}, "buckeroo", 0), 0)), []string{"2"})
		f.equal("peeked", peekedTexts(c.Answer(broker.Peek{Address: at("q"), Count: 9, Session: new("plumless")}).Deliveries), []string{"1"})
	})
}

func TestTheWaitForASessionEnds(t *testing.T) {
	withSessions(t, nil, func(f *fixture, c *brokertest.Client) {
		c.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
		f.pass(10*time.Second - time.Millisecond)
		c.CloseLink(c.OpenConsumer(at("q"), sessionReceiver(nextSession), nil))
		f.refused(c, broker.Opened, jms.NotAllowed, "closed")
		f.refused(c, broker.Opened, jms.TimedOut, "10s")

		c.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
		c.Quiet()
		other := f.connect()
		other.Put(other.Producer("q"), "a1", "JMSXGroupID", "a")
		id, _ := c.Expect(broker.Opened).Link.Session()
		f.equal("session", id, "a")
	})
}

func TestASessionLockThatRunsOutFailsItsMessages(t *testing.T) {
	withSessions(t, []string{"a1", "a2"}, func(f *fixture, c *brokertest.Client) {
		f.accept(c, nextSession, "a", 1)
		held := f.delivered(c, "a1")
		renew := broker.RenewSession{Address: at("q"), Session: "a"}
		f.connect().Refusal(renew, jms.SessionLockLost)
		f.pass(50 * time.Second)
		f.equal("renewed", c.Answer(renew).Times, []jms.Time{in(time.Minute)})
		f.pass(59 * time.Second)
		f.equal("still held", c.Quiet(), true)
		f.pass(time.Second)
		f.refused(c, broker.Closed, jms.SessionLockLost, `"a"`)
		c.SettleAndConfirm(brokertest.Settlement(held, jms.Complete), 0)
		f.refused(c, broker.Settled, jms.LockLost, "lock is lost")
		c.Refusal(renew, jms.SessionLockLost)
		f.equal("counts", f.counts("q"), []uint32{1, 0})
	})
}

func TestSessionStateOutlivesItsMessagesAndARestart(t *testing.T) {
	withSessions(t, []string{"b1"}, func(f *fixture, c *brokertest.Client) {
		get := broker.GetSessionState{Address: at("q"), Session: "a"}
		list := broker.ListSessions{Address: at("q"), Page: jms.Page{Top: 10}}
		c.Refusal(get, jms.SessionLockLost)
		f.accept(c, jms.SessionRequest{ID: "a"}, "a", 0)
		f.equal("none at first", c.Answer(get).State, []byte(nil))
		f.equal("sessions", c.Answer(list).Sessions, []string{"b"})
		for _, state := range []string{"", "one", "two"} {
			c.Answer(broker.SetSessionState{Address: at("q"), Session: "a", State: []byte(state)})
			f.equal("state", c.Answer(get).State, []byte(state))
		}

		f.restart()
		c = f.connect()
		f.equal("sessions", c.Answer(list).Sessions, []string{"b", "a"})
		f.equal("changed", c.Answer(broker.ListSessions{Address: at("q"), Since: in(-time.Second), Page: list.Page}).Sessions, []string{"a"})
		f.accept(c, jms.SessionRequest{ID: "a"}, "a", 0)
		f.equal("state", c.Answer(get).State, []byte("two"))
		size := f.describe("q").Bytes
		c.Answer(broker.SetSessionState{Address: at("q"), Session: "a"})
		f.equal("freed", size-f.describe("q").Bytes, int64(3))
		f.equal("sessions", c.Answer(list).Sessions, []string{"b"})
	})
}

func TestAJMSConsumerAndASessionReceiverExcludeEachOther(t *testing.T) {
	withSessions(t, []string{"a1", "b1", "a2"}, func(f *fixture, c *brokertest.Client) {
		held := f.accept(c, nextSession, "a", 0)
		plain := f.connect()
		l := plain.Consumer("q", peekLock, 10)
		f.delivered(plain, "b1")
		c.OpenConsumer(at("q"), sessionReceiver(jms.SessionRequest{ID: "b"}), nil)
		f.refused(c, broker.Opened, jms.SessionLocked, `"b"`)

		c.Detach(held)
		f.delivered(plain, "a1")
		f.delivered(plain, "a2")
		c.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
		f.equal("waits", c.Quiet(), true)
		plain.Detach(l)
		c.Expect(broker.Opened)
	})
}

func TestASessionStaysLockedForItsOpenTransaction(t *testing.T) {
	withSessions(t, []string{"a1", "a2"}, func(f *fixture, c *brokertest.Client) {
		tx := c.Transaction(c.Coordinator())
		l := f.accept(c, nextSession, "a", 1)
		s := brokertest.Settlement(f.delivered(c, "a1"), jms.Complete)
		s.Transaction = tx
		c.Settle(s)
		c.Detach(l)
		other := f.connect()
		other.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
		f.equal("waits", other.Quiet(), true)
		c.RollBack(tx, 0)
		c.Expect(broker.Discharged)
		f.equal("in order", textsOf(other.Drain(other.Expect(broker.Opened).Link, 0)), []string{"a1", "a2"})
	})
}

func TestDeferredMessagesBelongToTheirSession(t *testing.T) {
	withSessions(t, []string{"a1"}, func(f *fixture, c *brokertest.Client) {
		l := f.accept(c, nextSession, "a", 1)
		settle(c, f.delivered(c, "a1"), jms.Defer)
		f.accept(c, jms.SessionRequest{ID: "b"}, "b", 0)
		receive := func(session *string) broker.Request {
			return broker.ReceiveDeferred{Address: at("q"), Sequences: []uint64{1}, Session: session}
		}
		c.Refusal(receive(nil), jms.NotAllowed)
		c.Refusal(receive(new("b")), jms.NoSuchMessage)
		c.Answer(receive(new("a")))
		c.Detach(l)
		f.accept(c, jms.SessionRequest{ID: "a"}, "a", 0)
		f.equal("received again", peekedTexts(c.Answer(receive(new("a"))).Deliveries), []string{"a1"})
	})
}

func TestWhatLacksASession(t *testing.T) {
	withSessions(t, []string{"a1"}, func(f *fixture, c *brokertest.Client) {
		c.SendText(c.Producer("q"), "none", 0)
		f.refused(c, broker.Sent, jms.NotAllowed, "JMSXGroupID")
		c.OpenConsumer(at("q"), serviceBus, nil)
		f.refused(c, broker.Opened, jms.NotAllowed, "requires sessions")
		c.OpenConsumer(at("plain"), sessionReceiver(nextSession), nil)
		f.refused(c, broker.Opened, jms.NotAllowed, "does not require")
		c.Refusal(broker.Declare{Entities: []jms.Declaration{{Address: at("q")}}}, jms.NotAllowed)

		f.declare("t/Subscriptions/s", jms.Settings{RequiresSession: true})
		c.SendAll("t", "none")
		f.wantDeadLetter("t/Subscriptions/s", "Session ID is null")
	})
}

func TestServiceBusReceiversIgnoreGroupsWithoutSessions(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		l := c.Producer("q")
		c.Put(l, "1", "JMSXGroupID", "g")
		c.Put(l, "2", "JMSXGroupID", "g")
		for _, text := range []string{"1", "2"} {
			c.Consumer("q", serviceBus, 1)
			f.delivered(c, text)
		}
	})
}

func TestASessionLockWaitsForTheDisk(t *testing.T) {
	withSessions(t, nil, func(f *fixture, c *brokertest.Client) {
		receiver, l := f.connect(), c.Producer("q")
		f.accept(receiver, jms.SessionRequest{ID: "a"}, "a", 1)
		resume := f.stall()
		c.Send(broker.Send{Link: l, Message: brokertest.Message("a1", "JMSXGroupID", "a")}, 0)
		c.Flush()
		f.pass(90 * time.Second)
		resume()
		settle(receiver, f.delivered(receiver, "a1"), jms.Complete)
	})
}
