package nats_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	bridge "jetbus/bridge/nats"
	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func (e *estate) prepareStreamed(topic string) *neighbour {
	n := e.prepare(nil)
	n.cfg.Streamed = []string{topic}
	return n
}

func TestATopicsStreamHasEachMessageOnceWhicheverWayItCameIn(t *testing.T) {
	e := newEstate(t, "")
	n := e.prepareStreamed("prices.eu")
	succeed(t, bridge.Prepare(t.Context(), n.core, n.cfg))
	n.SendAll("/topic/prices.eu", "before the bridge")
	n.start()
	e.ask("jetbus.send.topic.prices.eu", "from NATS").next()
	n.SendAll("/topic/prices.eu", "from JMS", "end")

	s := e.findStream("JETBUS_TOPIC_prices%2Eeu")
	expectAll(t, "the stream", s.upTo("end"), "before the bridge", "from NATS", "from JMS")
	expect(t, "the subject", s.get(1).Subject, "jetbus.stream.prices.eu")
	expect(t, "max_bytes", s.CachedInfo().Config.MaxBytes, 1<<30)

	n.awaitEmpty("prices.eu/Subscriptions/jetbus-stream")
	s.remove()
	n.Answer(broker.Delete{Address: brokertest.Address("/topic/prices.eu")})
	n.log.await("has vanished")
	n.SendAll("/topic/prices.eu", "anew")
	natstest.Await(t, "the message", func() bool {
		m, err := s.GetMsg(t.Context(), 1)
		return err == nil && string(m.Data) == "anew"
	})
}

func TestATopicsStreamFitsTheAccountOrIsLeftAsItIs(t *testing.T) {
	e := newEstate(t, limited("{max_bytes_required: true, max_file: 100MB}"))
	e.addStream(jetstream.StreamConfig{Name: "JETBUS_TOPIC_theirs", Subjects: []string{"jetbus.stream.theirs"}, MaxBytes: 1 << 20})
	for topic, want := range map[string]int64{"ours": 64 << 20, "theirs": 1 << 20} {
		e.prepareStreamed(topic).start().SendAll("/topic/"+topic, "1", "end")
		s := e.findStream("JETBUS_TOPIC_" + topic)
		expectAll(t, topic, s.upTo("end"), "1")
		expect(t, "max_bytes", s.CachedInfo().Config.MaxBytes, want)
	}
}

func TestAReplicatedStreamIsTheSameUnderAnotherLeader(t *testing.T) {
	e := connectTo(t, natstest.Cluster(t, "", "", "")[0])
	n, texts := e.prepareStreamed("t"), numbered(1000)
	n.cfg.Routes = []bridge.Route{streamToEntity("JETBUS_TOPIC_t", "", "q")}
	n.start().SendAll("/topic/t", texts...)
	info := e.findStream("JETBUS_TOPIC_t").CachedInfo()
	expect(t, "replicas", info.Config.Replicas, 3)
	info.Config.MaxBytes /= 2
	s := e.addStream(info.Config)
	s.get(1000)
	n.bridge.Close()

	_, err := e.Request("$JS.API.STREAM.LEADER.STEPDOWN.JETBUS_TOPIC_t", nil, longEnough)
	succeed(t, err)
	natstest.Await(t, "another leader", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond) // nobody answers during the election
		defer cancel()
		now, err := s.Info(ctx)
		return err == nil && now.Cluster.Leader != "" && now.Cluster.Leader != info.Cluster.Leader
	})
	n.start().SendAll("/topic/t", "end")
	expectAll(t, "q", n.receive("q").upTo("end"), texts...)

	// In jetbus's own cluster, a node may yet come.
	n.cfg.Embedded, n.cfg.Streamed, n.cfg.Replicas = true, []string{"u"}, 5
	n.restart()
	n.log.await("no suitable peers")
}

func TestASubscriptionThatNoRouteReadsStopsFilling(t *testing.T) {
	const own = "t/Subscriptions/jetbus-route-out"
	e, route := newEstate(t, ""), entityToStream("/topic/t", "S", "")
	s := e.addStream(jetstream.StreamConfig{Name: "S"})
	n := e.join(route)
	n.bridge.Close()
	n.SendAll("/topic/t", "kept")
	n.restart()
	expectPart(t, n.log.await("takes no more messages"), `"subscription":"`+own+`","messages":1`)
	n.SendAll("/topic/t", "not kept")

	n.restart(route)
	n.SendAll("/topic/t", "end")
	expectAll(t, "S", s.upTo("end"), "kept")
	n.awaitEmpty(own)
	n.restart()
	n.Refusal(broker.Describe{Address: brokertest.Address(own)}, jms.NotFound)
}

func TestASubscriptionThatTheUserNamedIsOnlyWarnedOf(t *testing.T) {
	e := newEstate(t, "")
	n := e.join(entityToSubject("t/Subscriptions/audit", "audit"))
	n.restart()
	expectPart(t, n.log.await("it still takes messages"), "t/Subscriptions/audit")
	n.SendAll("/topic/t", "kept")
	expectAll(t, "audit", n.Texts("t/Subscriptions/audit"), "kept")
}

func TestAMessageFromATopicsStreamCanBeSentOnWithItsHeaders(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepareStreamed("t").start()
	n.SendAll("/topic/t", "on")
	m := e.findStream("JETBUS_TOPIC_t").get(1)
	_, err := e.js().PublishMsg(t.Context(), &nats.Msg{Subject: "jetbus.send.queue.q", Header: m.Header, Data: m.Data})
	succeed(t, err)
	expectAll(t, "q", n.Texts("q"), "on")
}
