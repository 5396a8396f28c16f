package nats_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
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

// leaveInDoubt has a sink publish messages to S, and returns the journal of a crash
// that kept none of their completions. By then the stream has forgotten their ids,
// and has two more messages, of others.
func (e *estate) leaveInDoubt(config jetstream.StreamConfig, texts []string) (stream, *memjournal.Journal) {
	config.Duplicates = 100 * time.Millisecond
	s, n := e.addStream(config), e.prepareOn(newJournal(), entityToStream("q", "S", ""))
	n.start().bridge.Close()
	n.SendAll("q", texts...)
	journal := n.journal.Clone()
	n.start()
	s.get(uint64(len(texts)))
	n.bridge.Close()
	natstest.Await(e.t, "the window to pass", func() bool {
		// To nats.go, a direct get of this one is an error.
		ack, err := e.js().PublishMsg(e.t.Context(), natsMsg("s", "", "Status", "503", nats.MsgIdHdr, "theirs"))
		succeed(e.t, err)
		return ack.Sequence == uint64(len(texts)+2)
	})
	return s, journal
}

func TestASinkRepeatsNothingAfterTheDuplicateWindow(t *testing.T) {
	eachWayToPublish(t, func(t *testing.T, config jetstream.StreamConfig) {
		config.AllowDirect = true
		e := newEstate(t, "")
		s, journal := e.leaveInDoubt(config, numbered(100))
		e.prepareOn(journal, entityToStream("q", "S", "")).start().SendAll("q", "next")
		expect(t, "the next message", string(s.get(103).Data), "next")
	})
}

func TestASinkRepeatsNothingThatAnUrgentMessageOvertookBeforeASecondCrash(t *testing.T) {
	t.Parallel()
	e, route := newEstate(t, ""), entityToStream("q", "S", "")
	s, journal := e.leaveInDoubt(jetstream.StreamConfig{Name: "S", MaxMsgs: 13, Discard: jetstream.DiscardNew}, numbered(10))
	n := e.prepareOn(journal, route)
	for _, text := range []string{"fits", "waits"} {
		d := textDraft(text, message.Properties{})
		d.Header.Priority = 9
		n.send("q", d)
	}
	n.start()
	natstest.Await(t, "the bookmark to move", func() bool {
		return n.Answer(broker.GetBookmark{Name: "sink S out"}).Bookmarks[0].Sequence == 13
	})
	journal = n.crash()
	e.addStream(jetstream.StreamConfig{Name: "S", Duplicates: 100 * time.Millisecond})
	e.prepareOn(journal, route).start().SendAll("q", "end")
	expectAll(t, "S", s.upTo("end"), append(numbered(10), "", "", "fits", "waits")...)
}

// lease lapses without waking anyone, as it does while a process is frozen.
type lease struct{ lapsed func() bool }

func (lease) Done() <-chan struct{} { return nil }

func (l lease) Err() error {
	if l.lapsed() {
		return errors.New("the lease has lapsed")
	}
	return nil
}

func TestASinkPublishesNothingOnceAnotherNodeMayOwnItsQueue(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	s, heard := e.addStream(jetstream.StreamConfig{Name: "S"}), e.listen("s")
	n := e.prepare(func(c *broker.Config) {
		c.Lease = lease{func() bool {
			err := e.Flush()
			count, _, _ := heard.Pending()
			return err != nil || count >= 10
		}}
	}, entityToStream("q", "S", ""))
	n.SendAll("q", numbered(100)...)
	<-n.start().core.Done()
	n.bridge.Close()
	expect(t, "messages", s.state().Msgs, 10)
}

func TestASinkTakesSessionsAndDeadLetters(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	s, dead := e.addStream(jetstream.StreamConfig{Name: "S", MaxMsgSize: 1000}), e.addStream(jetstream.StreamConfig{Name: "DEAD", MaxMsgSize: 3000})
	second := entityToStream("q/$DeadLetterQueue", "DEAD", "")
	second.Name = "dead"
	n := e.prepare(nil, entityToStream("q", "S", ""), second)
	n.declare("q", jms.Settings{RequiresSession: true})
	large, huge := strings.Repeat("x", 1500), strings.Repeat("x", 5000)
	for i, text := range []string{"a", huge, "b", large, "end"} {
		n.send("q", textDraft(text, message.Properties{GroupID: strconv.Itoa(i % 2)}))
	}
	n.start()
	expectAll(t, "S", s.upTo("end"), "a", "b")
	expectAll(t, "DEAD", dead.upTo(large))
	natstest.Await(t, "the one that fits nowhere to be left", func() bool { return n.describe("q").DeadLetters == 1 })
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
