package broker_test

import (
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestForwardingMovesABacklogThroughRules(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("last", jms.Settings{RequiresSession: true, DetectDuplicates: true})
		f.create("/topic/t", jms.Settings{})
		f.create("t/Subscriptions/s", jms.Settings{ForwardTo: "last"}, sqlRule("r", "colour = 'red'", "SET sys.SessionId = colour"))
		c := f.connect()
		l := c.Producer("first")
		c.Put(l, "a", "colour", "red", "JMSMessageID", "1")
		c.Put(l, "blue", "colour", "blue")
		c.Put(l, "repeat", "colour", "red", "JMSMessageID", "1")

		f.restart() // so that the bodies are only on disk
		c, subscriber := f.connect(), f.connect()
		subscriber.Consumer("/topic/t", peekLock, 10)
		c.Consumer("first", peekLock, 0)
		f.update("first", jms.Settings{ForwardTo: "t"})
		f.refused(c, broker.Closed, jms.NotAllowed, `forwards its messages to "t"`)
		f.delivered(subscriber, "a")
		c.Put(c.Producer("first"), "b", "colour", "red")
		c.Quiet()
		f.wantPeeked("last", "a", "b")

		f.restart()
		f.wantPeeked("first")
		f.wantPeeked("t/Subscriptions/s")
		f.equal("rule", propertyOf(f.connect().Browse("last")[0], "RuleName"), "r")
	})
}

func TestWhatCannotBeForwardedIsDeadLetteredAtItsSource(t *testing.T) {
	for name, spoil := range map[string]func(*fixture){
		"deleted":    func(f *fixture) { f.connect().Answer(broker.Delete{Address: at("to")}) },
		"disabled":   func(f *fixture) { f.update("to", jms.Settings{Status: jms.SendDisabled}) },
		"no session": func(f *fixture) { f.update("to", jms.Settings{RequiresSession: true}) },
		"full": func(f *fixture) {
			f.connect().SendAll("to", "filler")
			f.update("to", jms.Settings{MaxSize: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				f.create("to", jms.Settings{})
				f.create("q", jms.Settings{ForwardTo: "to"})
				spoil(f)
				f.connect().SendAll("q", "a")
				f.wantDeadLetter("q", "ForwardingFailed")
			})
		})
	}
}

func TestARingEndsAtTheHopLimit(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Answer(broker.Declare{Entities: []jms.Declaration{
			{Address: at("a"), Settings: jms.Settings{ForwardTo: "b"}},
			{Address: at("b"), Settings: jms.Settings{ForwardTo: "a"}},
		}})
		c.SendAll("a", "round")
		c.Quiet()
		f.wantDeadLetter("a", "MaxTransferHopCountExceeded")
	})
}

func TestDeadLettersCanGoToATopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t/Subscriptions/s", jms.Settings{})
		f.declare("t/Subscriptions/ring", jms.Settings{RequiresSession: true, ForwardDeadLettersTo: "t"})
		f.create("q", jms.Settings{ForwardDeadLettersTo: "t"})
		f.restart()
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", peekLock, 1)
		settle(c, f.delivered(c, "a"), jms.DeadLetter)
		c.Quiet()
		f.wantPeeked("q/$DeadLetterQueue")
		f.equal("source", propertyOf(c.Browse("t/Subscriptions/s")[0], "DeadLetterSource"), "q")
		f.wantDeadLetter("t/Subscriptions/ring", "Session ID is null")
	})
}

func TestForwardedCopiesAreNoDuplicatesOfEachOther(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{})
		f.declare("t/Subscriptions/a", jms.Settings{ForwardTo: "q"})
		f.declare("t/Subscriptions/b", jms.Settings{ForwardTo: "q"})
		c := f.connect()
		c.Put(c.Producer("t"), "a", "_AMQ_DUPL_ID", "1")
		f.wantTexts("q", "a", "a")
	})
}

func TestAForwardDoesNotOvertakeTheStore(t *testing.T) {
	for _, to := range []string{"/queue/to", "/topic/to"} { // an express queue, and a non-durable subscriber
		withBroker(t, nil, func(f *fixture) {
			f.declare(to, express)
			f.declare("from", jms.Settings{ForwardTo: "to"})
			c, consumer := f.connect(), f.connect()
			consumer.Consumer(to, peekLock, 2)
			l := c.Producer("from")
			c.Put(l, "reserves sequence numbers")
			consumer.Expect(broker.Delivered)
			resume := f.stall()
			c.SendText(l, "a", 0)
			f.equal("held back", c.Quiet() && consumer.Quiet(), true)
			resume()
			f.delivered(consumer, "a")
		})
	}
}

func TestAForwardKeepsToItsTopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t/Subscriptions/s", jms.Settings{})
		f.declare("q", jms.Settings{ForwardTo: "t"})
		f.declare("/queue/t", jms.Settings{})
		f.restart()
		f.declare("q", jms.Settings{ForwardTo: "t"})
		f.connect().SendAll("q", "a")
		f.wantTexts("t/Subscriptions/s", "a")
	})
}

func TestDeadLettersWaitForTheirTopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{})
		f.create("q", jms.Settings{ForwardDeadLettersTo: "t", TimeToLive: time.Second, Expired: jms.DeadLetterExpired})
		c := f.connect()
		c.SendAll("q", "a")
		c.Answer(broker.Delete{Address: at("t")})
		f.pass(time.Minute)
		f.create("/topic/t", jms.Settings{Status: jms.SendDisabled})
		f.create("t/Subscriptions/s", jms.Settings{})
		f.pass(time.Minute)
		f.wantDeadLetter("q", "TTLExpiredException")
		f.update("t", jms.Settings{})
		f.pass(time.Second)
		f.wantTexts("t/Subscriptions/s", "a")
	})
}

func TestARestartReplaysTheDeletionOfAQueueThatForwardedDeadLetters(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t::s", jms.Settings{})
		f.create("queue://q", jms.Settings{ForwardDeadLettersTo: "t"})
		c := f.connect()
		c.SendAll("q", "m")
		c.Consumer("q", peekLock, 1)
		settle(c, f.delivered(c, "m"), jms.DeadLetter)
		f.connect().Answer(broker.Delete{Address: at("queue://q")})
		f.pass(time.Second)

		f.restart()
		f.wantTexts("t::s", "m")
	})
}
