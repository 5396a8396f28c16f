package nats_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// eachWayToPublish runs a test on a stream with atomic batches, and on one without.
func eachWayToPublish(t *testing.T, test func(*testing.T, jetstream.StreamConfig)) {
	for name, atomic := range map[string]bool{"singly": false, "in batches": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, jetstream.StreamConfig{Name: "S", AllowAtomicPublish: atomic})
		})
	}
}

func TestASinkPublishesInOrderAndNothingElse(t *testing.T) {
	eachWayToPublish(t, func(t *testing.T, config jetstream.StreamConfig) {
		e, texts := newEstate(t, ""), numbered(1500)
		s, heard := e.addStream(config), e.listen("s")
		n := e.prepare(nil, entityToStream("q", "S", ""))
		n.SendAll("q", append(texts, "end")...)
		n.start()
		expectAll(t, "S", s.upTo("end"), texts...)
		expectAll(t, "the subject", heard.upTo("end"), texts...)
		expect(t, "batched", s.get(100).Header.Get("Nats-Batch-Id") != "", config.AllowAtomicPublish)
		n.awaitEmpty("q")
	})
}

func TestASinkRepeatsNothingAfterTheDuplicateWindow(t *testing.T) {
	eachWayToPublish(t, func(t *testing.T, config jetstream.StreamConfig) {
		config.Duplicates = 100 * time.Millisecond
		e, texts, route := newEstate(t, ""), numbered(100), entityToStream("q", "S", "")
		s := e.addStream(config)
		n := e.prepareOn(newJournal(), route)
		n.start()
		n.bridge.Close()
		n.SendAll("q", texts...)
		// A crash now would leave all of them in doubt.
		journal := n.journal.Clone()
		n.start()
		s.get(100)
		n.bridge.Close()
		natstest.Await(t, "the window to pass", func() bool {
			ack, err := e.js().Publish(t.Context(), "s", []byte("theirs"), jetstream.WithMsgID("theirs"))
			succeed(t, err)
			return ack.Sequence == 102
		})
		again := e.prepareOn(journal, route).start()
		again.SendAll("q", "end")
		expectAll(t, "S", s.upTo("end"), append(texts, "theirs", "theirs")...)
	})
}

func TestASinkIsExactlyOnceAcrossCrashesAndOutages(t *testing.T) {
	eachWayToPublish(t, func(t *testing.T, config jetstream.StreamConfig) {
		e, texts, route := newEstate(t, ""), numbered(6000), entityToStream("q", "S", "")
		s := e.addStream(config)
		n := e.prepareOn(newJournal(), route)
		n.declare("q", jms.Settings{MaxDeliveries: 1, LockDuration: time.Millisecond})
		n.SendAll("q", append(texts, "end")...)
		for round := range uint64(8) {
			n.start()
			if s.get(1 + round*700); round%2 == 1 {
				n.cable.setCut(true)
				n.cable.setCut(false)
				s.get(300 + round*700)
			}
			n = e.prepareOn(n.crash(), route)
		}
		n.start()
		expectAll(t, "S", s.upTo("end"), texts...)
		n.awaitEmpty("q")
		expect(t, "messages", s.state().Msgs, 6001)
		expect(t, "dead letters", n.describe("q").DeadLetters, 0)
	})
}

func TestMessagesWaitForAStreamThatIsFullOrGone(t *testing.T) {
	eachWayToPublish(t, func(t *testing.T, config jetstream.StreamConfig) {
		config.MaxMsgs, config.Discard = 20, jetstream.DiscardNew
		e, texts := newEstate(t, ""), numbered(50)
		s := e.addStream(config)
		n := e.prepare(nil, entityToStream("q", "S", ""))
		n.declare("q", jms.Settings{MaxDeliveries: 1})
		n.SendAll("q", append(texts, "end")...)
		n.start()
		n.log.await("maximum messages exceeded")
		expectAll(t, "S", s.upTo(texts[19]), texts[:19]...)
		s.remove()
		n.log.await("the stream S does not exist")
		config.MaxMsgs = 0
		expectAll(t, "S", e.addStream(config).upTo("end"), texts[20:]...)
	})
}

func TestASinkDeadLettersWhatIsTooLarge(t *testing.T) {
	for limit, config := range map[string]jetstream.StreamConfig{
		"max_payload": {}, "max_msg_size": {MaxMsgSize: 4000}, "max_bytes": {MaxBytes: 20_000}, "header": {},
	} {
		t.Run(limit, func(t *testing.T) {
			e, texts, large := newEstate(t, "max_payload: 100KB"), numbered(20), brokertest.Message(strings.Repeat("x", 50_000))
			switch limit {
			case "max_payload":
				large = brokertest.Message(strings.Repeat("x", 200_000))
			case "header":
				large = brokertest.Message("", "a", strings.Repeat("x", 70_000))
			}
			config.Name, config.AllowAtomicPublish = "S", true
			s, n := e.addStream(config), e.prepare(nil, entityToStream("q", "S", ""))
			n.SendAll("q", texts[:10]...)
			n.Send(broker.Send{Link: n.Producer("q"), Message: large}, 0)
			n.Expect(broker.Sent)
			n.SendAll("q", slices.Concat(texts[10:], []string{"end"})...)
			n.start()
			expectAll(t, "S", s.upTo("end"), texts...)
			dead := n.receive("q/$DeadLetterQueue").next()
			expect(t, "the reason", dead.properties[jms.ReasonProperty], "NatsMessageTooLarge")
			expectPart(t, dead.properties[jms.DescriptionProperty], limit)
		})
	}
}

func TestFirstMessagesOfDifferentEntitiesAreNoDuplicates(t *testing.T) {
	e := newEstate(t, "")
	s := e.addStream(jetstream.StreamConfig{Name: "S"})
	other := entityToStream("other", "S", "")
	other.Name = "other"
	one, two := e.join(entityToStream("q", "S", ""), other), e.join(entityToStream("q", "S", ""))
	ids := map[string]bool{}
	send := func(n *neighbour, address string) {
		n.SendAll(address, "first")
		id := s.get(uint64(len(ids) + 1)).Header.Get(nats.MsgIdHdr)
		expect(t, id+" has the number 1", strings.HasSuffix(id, "-1"), true)
		ids[id] = true
		n.awaitEmpty(address)
	}
	send(one, "q")
	send(one, "other")
	send(two, "q")
	one.Answer(broker.Delete{Address: brokertest.Address("q")})
	send(one, "q")
	expect(t, "ids", len(ids), 4)
}
