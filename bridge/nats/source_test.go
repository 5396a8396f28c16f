package nats_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	bridge "jetbus/bridge/nats"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestASourceTakesWhatMatchesAndLeavesNoConsumer(t *testing.T) {
	e := newEstate(t, "")
	s := e.addStream(jetstream.StreamConfig{Name: "S", Subjects: []string{"s.>"}})
	_, err := e.js().PublishMsg(t.Context(), natsMsg("s.eu.a", "before", "colour", "red"))
	succeed(t, err)
	n := e.join(streamToEntity("S", "s.eu.>", "q"))
	e.fill("s.us.a", "not ours")
	e.fill("s.eu.b", "after", "", "end")
	q := n.receive("q")
	first := q.next()
	expect(t, "the first", strings.Join([]string{first.text, first.properties["colour"], first.properties["NatsSubject"], first.properties["NatsSequence"]}, " "), "before red s.eu.a 1")
	expectAll(t, "q", q.upTo("end"), "after", "")
	n.bridge.Close()
	expect(t, "consumers", s.state().Consumers, 0)
	expect(t, "a warning", n.log.has("warn"), false)
}

func TestASourceThatSkipsTheOldDoesSoOnlyOnce(t *testing.T) {
	for _, old := range [][]string{nil, {"old", "older"}} {
		e, route, journal := newEstate(t, ""), streamToEntity("S", "", "q"), newJournal()
		e.addStream(jetstream.StreamConfig{Name: "S"})
		e.fill("s", old...)
		route.SkipOld = true
		n := e.prepareOn(journal, route)
		n.start()
		n.bridge.Close()
		e.fill("s", "while it was down", "end")
		n = e.prepareOn(journal.Clone(), route)
		n.start()
		expectAll(t, "q", n.receive("q").upTo("end"), "while it was down")
	}
}

func TestASourceIsExactlyOnceAcrossCrashesAndOutages(t *testing.T) {
	for _, retention := range []jetstream.RetentionPolicy{jetstream.LimitsPolicy, jetstream.WorkQueuePolicy, jetstream.InterestPolicy} {
		t.Run(retention.String(), func(t *testing.T) {
			t.Parallel()
			e, random, route := newEstate(t, ""), rand.New(rand.NewPCG(1, 0)), streamToEntity("S", "", "q")
			s := e.addStream(jetstream.StreamConfig{Name: "S", Retention: retention})
			texts, journal := numbered(3000), newJournal()
			for round := range 6 {
				n := e.prepareOn(journal, route)
				n.start()
				e.fill("s", texts[round*500:][:250]...)
				if round%2 == 0 {
					journal.CrashAfter(random.IntN(4)) // which stores a record, and loses the answer
				} else {
					n.cable.setCut(true)
					n.cable.setCut(false)
				}
				e.fill("s", texts[round*500+250:][:250]...)
				journal = n.crash()
			}
			n := e.prepareOn(journal, route).start()
			e.fill("s", "end")
			expectAll(t, "q", n.receive("q").upTo("end"), texts...)
			if retention != jetstream.LimitsPolicy {
				natstest.Await(t, "the acks", func() bool { return s.state().Msgs == 0 })
			}
		})
	}
}

func TestAWiderFilterDestroysNothingInAWorkQueue(t *testing.T) {
	e := newEstate(t, "")
	s := e.addStream(jetstream.StreamConfig{Name: "S", Subjects: []string{"s.*"}, Retention: jetstream.WorkQueuePolicy})
	e.fill("s.a", "older")
	e.fill("s.b", "newer")
	n := e.join(streamToEntity("S", "s.b", "q"))
	natstest.Await(t, "the ack", func() bool { return s.state().Msgs == 1 })
	n.restart(streamToEntity("S", "", "q"))
	e.fill("s.a", "end")
	expectAll(t, "q", n.receive("q").upTo("end"), "newer", "older")
}

func TestAFullTargetHoldsASourceUp(t *testing.T) {
	e := newEstate(t, "")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	texts := numbered(1000)
	e.fill("s", append(texts, "end")...)
	n := e.prepare(nil, streamToEntity("S", "", "q"))
	n.declare("q", jms.Settings{MaxSize: 20_000})
	n.start()
	expectPart(t, n.log.await("waits for its target"), "maximum size")
	if bytes := n.describe("q").Bytes; bytes > 21_000 {
		t.Errorf("the queue holds %d bytes", bytes)
	}
	expectAll(t, "q", n.receive("q").upTo("end"), texts...)
}

func TestASourceTakesMessagesThatAreLargerThanAPull(t *testing.T) {
	e := newEstate(t, "max_payload: 6MB")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	texts := []string{"small", strings.Repeat("x", 5<<20), strings.Repeat("y", 3<<20), strings.Repeat("z", 3<<20)}
	e.fill("s", append(texts, "end")...)
	expectAll(t, "q", e.join(streamToEntity("S", "", "q")).receive("q").upTo("end"), texts...)
}

func TestASourceDeadLettersWhatItsTargetCannotTake(t *testing.T) {
	e := newEstate(t, "")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	n := e.prepare(nil, streamToEntity("S", "", "q"))
	n.declare("q", jms.Settings{RequiresSession: true, MaxMessageSize: 1000})
	n.start()
	dead := n.receive("q/$DeadLetterQueue")
	for _, test := range []struct{ body, header, why string }{
		{"no session", "colour", "no session id"},
		{strings.Repeat("x", 1000), "Jetbus-Group-Id", "over the limit of 1000"},
		{"bad header", "Jetbus-Priority", "Jetbus-Priority"},
	} {
		e.say("s", test.body, test.header, "red")
		m := dead.next()
		expect(t, "the dead letter", m.text+" "+m.properties[jms.ReasonProperty], test.body+" ImportFailed")
		expectPart(t, m.properties[jms.DescriptionProperty], test.why)
	}
	e.say("s", "good", "Jetbus-Group-Id", "a")
	expect(t, "the next", n.receive("q").next().text, "good")
}

func TestAGapInAStreamIsLogged(t *testing.T) {
	for _, filter := range []string{"", "s"} {
		e := newEstate(t, "")
		e.addStream(jetstream.StreamConfig{Name: "S", MaxMsgs: 2})
		e.fill("s", "1")
		n := e.join(streamToEntity("S", filter, "q"))
		q := n.receive("q")
		q.next()
		n.bridge.Close()
		e.fill("s", "2", "3", "4", "end")
		n.start()
		expectAll(t, "q", q.upTo("end"), "4")
		expectPart(t, n.log.await("dropped messages"), `"first":2,"last":3`)
	}
}

func TestASourceStartsAnewOnAStreamThatWasMadeAgain(t *testing.T) {
	e := newEstate(t, "")
	s := e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", "1", "2", "end")
	n := e.join(streamToEntity("S", "", "q"))
	q := n.receive("q")
	expectAll(t, "q", q.upTo("end"), "1", "2")
	s.remove()
	n.log.await("the stream S does not exist")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", "a", "b", "c", "d", "end")
	expectAll(t, "q", q.upTo("end"), "a", "b", "c", "d")
	n.log.await("deleted and made again")
}

// restartServer lets meddle change the store meanwhile. Bridges have to be prepared anew.
func (e *estate) restartServer(meddle func(store string)) {
	store := e.server.StoreDir()
	restart := natstest.Stop(e.t, e.server, "")
	meddle(store)
	e.server = restart()
	succeed(e.t, e.ForceReconnect())
	natstest.Await(e.t, "the connection", e.IsConnected)
}

func TestASourceKnowsItsStreamAfterRestartsUpdatesAndALostEnd(t *testing.T) {
	e, route := newEstate(t, ""), streamToEntity("S", "", "q")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", "1")
	backup := t.TempDir()
	e.restartServer(func(store string) { succeed(t, os.CopyFS(backup, os.DirFS(store))) })
	e.addStream(jetstream.StreamConfig{Name: "S", Description: "changed"})
	e.fill("s", "2", "3")
	n := e.prepareOn(newJournal(), route)
	n.start()
	natstest.Await(t, "the messages", func() bool { return n.describe("q").Active == 3 })

	journal := n.crash()
	e.restartServer(func(string) {})
	n = e.prepareOn(journal, route)
	n.start()
	journal = n.crash()
	e.restartServer(func(store string) {
		succeed(t, os.RemoveAll(filepath.Join(store, "$G")))
		succeed(t, os.CopyFS(store, os.DirFS(backup)))
	})
	e.fill("s", "new 2", "new 3", "new 4", "end")
	again := e.prepareOn(journal, route).start()
	expectAll(t, "q", again.receive("q").upTo("end"), "1", "2", "3", "new 2", "new 3", "new 4")
	expectPart(t, again.log.await("lost its newest messages"), `"first":2,"last":3`)
}

func TestThePositionOutlivesItsRouteForAWhile(t *testing.T) {
	e, route := newEstate(t, ""), streamToEntity("S", "", "q")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", "1")
	n := e.join(route)
	q := n.receive("q")
	q.next()
	n.restart()
	expectPart(t, n.log.await("no longer reads"), `"route":"in","stream":"S","sequence":1,"consumer":"JETBUS_in"`)
	expect(t, "warnings", n.log.count("no longer reads"), 1)
	n.restart(route)
	e.fill("s", "end")
	expectAll(t, "q", q.upTo("end"))

	n.restart()
	mark := n.Answer(broker.ListBookmarks{}).Bookmarks[0]
	expect(t, "days left", time.Until(time.UnixMilli(int64(mark.Expires))).Round(time.Hour), 30*24*time.Hour)
	mark.Expires = 1
	n.Answer(broker.SetBookmark{Bookmark: mark})
	succeed(t, bridge.Prepare(t.Context(), n.core, n.cfg))
	expect(t, "bookmarks", len(n.Answer(broker.ListBookmarks{}).Bookmarks), 0)
}

func TestASourceGetsTheRestOfAPullThatWasCutOff(t *testing.T) {
	t.Parallel()
	e, texts := newEstate(t, ""), slices.Repeat([]string{strings.Repeat("x", 50_000)}, 10)
	e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", append(texts, "end")...)
	n := e.prepare(nil, streamToEntity("S", "", "q"))
	n.cable.fuse.Store(250_000)
	expectAll(t, "q", n.start().receive("q").upTo("end"), texts...)
	n.log.await("a connection to NATS is lost")
}

func TestASourceTakesAMessageThatLooksLikeTheServersOwn(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	e.addStream(jetstream.StreamConfig{Name: "S"})
	e.say("s", "", "Status", "503")
	expect(t, "the status", e.join(streamToEntity("S", "", "q")).receive("q").next().properties["Status"], "503")
}

func TestASourceGoesOnInAStreamThatWasMadeAgainWithItsMessages(t *testing.T) {
	t.Parallel()
	e, route := newEstate(t, ""), streamToEntity("S", "", "q")
	e.addStream(jetstream.StreamConfig{Name: "ORIGIN"})
	e.fill("origin", "1", "end")
	mirror := func() stream {
		s := e.addStream(jetstream.StreamConfig{Name: "S", Subjects: []string{}, Mirror: &jetstream.StreamSource{Name: "ORIGIN"}})
		s.get(2)
		return s
	}
	s, n := mirror(), e.join(route)
	q := n.receive("q")
	expectAll(t, "q", q.upTo("end"), "1")
	n.bridge.Close()
	s.remove()
	e.fill("origin", "2", "end")
	mirror()
	n.start()
	expectAll(t, "q", q.upTo("end"), "2")
	n.log.await("was restored")
}
