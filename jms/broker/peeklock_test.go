package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func TestRenewalExtendsALockFromNow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, other := f.connect(), f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", serviceBus, 2)
		renew := broker.Renew{Address: at("q"), Tokens: []jms.LockToken{f.delivered(c, "a").Delivery.Token}}
		for range 3 {
			f.pass(50 * time.Second)
			f.equal("locked until", other.Answer(renew).Times, []jms.Time{in(time.Minute)})
		}
		f.pass(time.Minute - time.Millisecond)
		f.equal("still locked", c.Quiet(), true)
		f.pass(time.Millisecond)
		f.equal("count", f.delivered(c, "a").Delivery.Count, uint32(1))
		other.Refusal(renew, jms.LockLost)
	})
}

func TestATokenSettlesFromAnyConnectionAllOrNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, other := f.connect(), f.connect()
		c.SendAll("q", "a")
		l := c.Consumer("q", serviceBus, 1)
		token := f.delivered(c, "a").Delivery.Token
		c.Detach(l)
		other.Refusal(broker.SettleByToken{Address: at("q"), Tokens: []jms.LockToken{token, {}}}, jms.LockLost)

		tx := other.Transaction(other.Coordinator())
		other.Answer(broker.SettleByToken{Address: at("q"), Tokens: []jms.LockToken{token}, Transaction: tx})
		f.wantPeeked("q", "a")
		other.Commit(tx, 0)
		other.Expect(broker.Discharged)
		f.wantPeeked("q")
	})
}

func TestADeferredMessageIsReceivedOnlyByItsNumber(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxDeliveries: 3})
		c := f.connect()
		c.SendAll("q", "a", "b")
		c.Consumer("q", serviceBus, 1)
		settle(c, f.delivered(c, "a"), jms.Defer)

		f.restart()
		c = f.connect()
		f.wantTexts("q", "b")
		f.equal("state", f.peek("q")[0].State, jms.Deferred)
		c.Refusal(broker.ReceiveDeferred{Address: at("q"), Sequences: []uint64{1, 2}}, jms.NoSuchMessage)
		receive := broker.ReceiveDeferred{Address: at("q"), Sequences: []uint64{1, 1}}
		got := c.Answer(receive).Deliveries
		f.equal("received", peekedTexts(got), []string{"a"})
		c.Refusal(receive, jms.NoSuchMessage)

		// An abandon and a lock that runs out both count, and leave it deferred.
		c.Answer(broker.SettleByToken{Address: at("q"), Tokens: []jms.LockToken{got[0].Token}, Outcome: jms.Outcome{Action: jms.Abandon}})
		f.equal("count", c.Answer(receive).Deliveries[0].Count, uint32(1))
		f.pass(time.Minute)
		f.wantTexts("q", "b")
		f.equal("count", c.Answer(receive).Deliveries[0].Count, uint32(2))
		f.pass(time.Minute)
		f.wantDeadLetter("q", "MaxDeliveryCountExceeded")
		f.wantTexts("q/$DeadLetterQueue", "a")
	})
}

func TestADeferredMessageExpiresOnlyWhenItIsAskedFor(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{TimeToLive: time.Second, Expired: jms.DeadLetterExpired})
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", serviceBus, 1)
		settle(c, f.delivered(c, "a"), jms.Defer)
		f.pass(time.Hour)
		f.wantPeeked("q", "a")
		c.Refusal(broker.ReceiveDeferred{Address: at("q"), Sequences: []uint64{1}, ReceiveAndDelete: true}, jms.NoSuchMessage)
		f.wantDeadLetter("q", "TTLExpiredException")
	})
}

func TestADeadLetterKeepsItsNumberAndTime(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a", "b", "c")
		held := c.Drain(c.Consumer("q", peekLock, 0), 0)
		f.pass(time.Hour)
		settle(c, held[2], jms.DeadLetter)
		settle(c, held[1], jms.DeadLetter)
		f.restart()
		for i, dead := range f.peek("q/$DeadLetterQueue") {
			was := held[i+1].Delivery
			f.equal("number and time", []any{dead.Sequence, dead.Enqueued}, []any{was.Sequence, was.Enqueued})
		}
		f.wantTexts("q/$DeadLetterQueue", "b", "c")
	})
}

func TestAPeekReadsMoreThanTheCacheHolds(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		var texts []string
		for i := range 251 {
			texts = append(texts, strings.Repeat(string(rune('a'+i%26)), 1000+i))
		}
		f.connect().SendAll("q", texts...)
		f.configure = func(cfg *broker.Config) {
			*cfg = brokertest.Config(durable.Config{Journal: f.journal, Capacity: f.capacity, CacheSize: 1})
		}
		f.restart()
		c := f.connect()
		f.equal("first page", peekedTexts(c.Answer(broker.Peek{Address: at("q"), Count: 1000}).Deliveries), texts[:250])
		f.equal("second page", peekedTexts(c.Answer(broker.Peek{Address: at("q"), From: 251, Count: 1000}).Deliveries), texts[250:])
	})
}

func TestAPeekWaitsForTheStore(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		sender, c := f.connect(), f.connect()
		l := sender.Producer("q")
		resume := f.stall()
		sender.SendText(l, "a", 0)
		sender.Quiet()
		c.Ask(broker.Peek{Address: at("q"), Count: 1}, 0)
		f.equal("held back", c.Quiet(), true)
		resume()
		f.equal("peeked", peekedTexts(c.Expect(broker.Answered).Answer.Deliveries), []string{"a"})
	})
}

func TestDeletingByAgeSparesWhatIsLockedOrNewer(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "locked", "a", "b", "c")
		c.Consumer("q", serviceBus, 1)
		f.delivered(c, "locked")
		f.pass(time.Second)
		c.SendAll("q", "new")
		for _, want := range []int{2, 1, 0} {
			f.equal("deleted", c.Answer(broker.DeleteMessages{Address: at("q"), Count: 2, Before: in(0)}).Count, want)
		}
		f.wantPeeked("q", "locked", "new")
	})
}

func TestABatchIsSentWholeOrNotAtAll(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxMessageSize: 200})
		c := f.connect()
		l := c.Producer("q")
		f.equal("limit", l.MaxMessageSize(), 200)
		c.Send(broker.Send{Link: l, Batch: []message.Message{brokertest.Message("a"), brokertest.Message(strings.Repeat("x", 200))}}, 0)
		f.refused(c, broker.Sent, jms.TooLarge, "limit of 200")
		c.Send(broker.Send{Link: l, Batch: []message.Message{brokertest.Message("b"), brokertest.Message("c")}}, 0)
		c.Expect(broker.Sent)
		f.wantTexts("q", "b", "c")
	})
}
