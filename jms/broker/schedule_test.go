package broker_test

import (
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func TestAScheduledMessageArrivesAnewUnlessItIsCancelled(t *testing.T) {
	for target, source := range map[string]string{"q": "q", "/topic/t": "t/Subscriptions/s"} {
		withBroker(t, nil, func(f *fixture) {
			f.declare(target, jms.Settings{TimeToLive: time.Minute})
			messages := []message.Message{brokertest.Scheduled(in(time.Hour), "due"), brokertest.Scheduled(in(time.Hour), "cancelled")}
			numbers := f.connect().Answer(broker.Schedule{Address: at(target), Messages: messages}).Sequences
			f.declare(source, jms.Settings{TimeToLive: time.Minute}) // a topic routes when the message is due

			f.restart()
			c := f.connect()
			f.wantPeeked(target, "due", "cancelled")
			f.equal("state", f.peek(target)[0].State, jms.Scheduled)
			f.equal("scheduled", f.describe(target).Scheduled, 2)
			c.Refusal(broker.Cancel{Address: at(target), Sequences: []uint64{numbers[0], 99}}, jms.NoSuchMessage)
			c.Answer(broker.Cancel{Address: at(target), Sequences: numbers[1:]})
			f.pass(time.Hour - time.Second)
			c.SendAll(target, "earlier")
			f.pass(time.Second)
			f.wantTexts(source, "earlier", "due")
			due := f.peek(source)[1]
			f.equal("enqueued, expires", []jms.Time{due.Enqueued, due.Expires}, []jms.Time{in(0), in(time.Minute)})
			c.Refusal(broker.Cancel{Address: at(target), Sequences: numbers[:1]}, jms.NoSuchMessage)
		})
	}
}

func TestSchedulingInATransactionGivesItsNumberAtOnce(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{})
		c := f.connect()
		tx := c.Transaction(c.Coordinator())
		schedule := broker.Schedule{Address: at("q"), Messages: []message.Message{brokertest.Scheduled(in(time.Hour), "a")}, Transaction: tx}
		numbers := c.Answer(schedule).Sequences
		c.SendAll("q", "b")
		f.wantPeeked("q", "b")
		c.Commit(tx, 0)
		c.Expect(broker.Discharged)
		f.wantPeeked("q", "a", "b")
		c.Answer(broker.Cancel{Address: at("q"), Sequences: numbers})
		f.wantPeeked("q", "b")
	})
}

func TestAScheduledMessageThatExpiredDuringAStopIsDeadLettered(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/t", jms.Settings{TimeToLive: time.Minute, Expired: jms.DeadLetterExpired})
		f.declare("t/Subscriptions/s", jms.Settings{})
		f.connect().Answer(broker.Schedule{Address: at("t"), Messages: []message.Message{brokertest.Scheduled(in(time.Minute), "a")}})
		f.equal("stop", f.broker.Close(), nil)
		f.pass(time.Hour)
		f.restart()
		f.pass(time.Second)
		f.wantDeadLetter("t/Subscriptions/s", "TTLExpiredException")
	})
}
