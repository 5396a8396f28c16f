package nats_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// burst sends so many numbered messages to each topic at once.
func (n *neighbour) burst(count int, topics ...string) {
	var batch []message.Message
	for _, text := range numbered(count) {
		batch = append(batch, brokertest.Message(text))
	}
	links := make([]*broker.Link, len(topics))
	for i, topic := range topics {
		links[i] = n.Producer("/topic/" + topic)
	}
	for _, link := range links {
		n.Send(broker.Send{Link: link, Batch: batch}, 0)
	}
	for range links {
		n.Expect(broker.Sent)
	}
}

func TestABurstThatNobodyReadsIsNotPublished(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	sentinel := e.listen("jetbus.topic.sentinel")
	published := func() int64 {
		n.SendAll("/topic/sentinel", "passed")
		sentinel.next()
		connz, err := e.server.Connz(&server.ConnzOptions{Sort: server.ByInMsgs})
		succeed(t, err)
		return connz.Conns[0].InMsgs
	}
	// A server that is slow to answer gets the burst anyway.
	for try := range 1000 {
		before := published()
		if n.burst(500, "unread"); published()-before < 100 {
			t.Log("tries:", try+1)
			return
		}
	}
	t.Error("every burst was published")
}

func TestEveryKindOfReaderGetsAllOfABurstAndNothingElse(t *testing.T) {
	t.Parallel()
	const rounds, count = 20, 100
	address := natstest.FreeAddr()
	e := newEstate(t, fmt.Sprintf(`leafnodes { listen: %q }
		mappings: {"jetbus.topic.mapped": renamed}`, address))
	leaf := newEstate(t, fmt.Sprintf(`leafnodes { remotes: [{url: %q}] }`, &url.URL{Scheme: "nats", Host: address}))
	n := e.join()

	group, err := e.QueueSubscribeSync("jetbus.topic.group", "g")
	succeed(t, err)
	readers := map[string]*listener{
		"group": {t, group}, "plain": e.listen("jetbus.topic.plain"), "mapped": e.listen("renamed"), "far": leaf.listen("jetbus.topic.far.*"),
	}
	js, err := jetstream.New(e.Conn)
	succeed(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "S", Subjects: []string{"jetbus.topic.stored"}, Storage: jetstream.MemoryStorage, RePublish: &jetstream.RePublish{Source: "jetbus.topic.stored", Destination: "kept"},
	})
	succeed(t, err)
	readers["stored"] = e.listen("kept")
	for linked := false; !linked; {
		e.say("jetbus.topic.far.probe", "linked")
		_, err := readers["far"].NextMsg(10 * time.Millisecond)
		linked = err == nil
	}
	e.say("jetbus.topic.far.probe", "end")
	readers["far"].upTo("end")

	topics := []string{"group", "unread", "plain", "mapped", "far.away", "stored"}
	var want []string
	for range rounds {
		n.burst(count, topics...)
		want = append(want, numbered(count)...)
	}
	for _, topic := range topics {
		n.SendAll("/topic/"+topic, "end")
	}
	for name, l := range readers {
		expectAll(t, name, l.upTo("end"), want...)
	}
}

func TestABurstIsPublishedWhereTheBridgeMayNotAsk(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `authorization { users: [{user: app, password: app}, {user: jetbus, password: jetbus, permissions: {publish: "jetbus.>"}}] }`)
	n := e.join()
	heard := e.listen("jetbus.topic.t")
	n.burst(500, "t")
	n.SendAll("/topic/t", "end")
	expectAll(t, "the subject", heard.upTo("end"), numbered(500)...)
}
