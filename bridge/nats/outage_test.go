package nats_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/temp"
)

func TestMessagesWaitInTheirQueueWhileNATSIsAway(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	out := e.listen("out")
	n := e.prepare(nil, entityToSubject("/queue/q", "out"))
	n.declare("/queue/q", jms.Settings{MaxDeliveries: 1, LockDuration: time.Millisecond})
	n.start().SendAll("/queue/q", "first")
	out.next()
	n.awaitEmpty("/queue/q")

	// These leave the bridge, and never reach the server.
	n.cable.stalled.Lock()
	n.SendAll("/queue/q", numbered(1000)...)
	<-n.cable.stuck
	n.cable.setCut(true)
	n.cable.stalled.Unlock()
	n.log.await("is held up")
	n.SendAll("/queue/q", "end")
	expect(t, "the backlog", n.describe("/queue/q").Active, 1001)

	n.cable.setCut(false)
	expectAll(t, "the subject", out.upTo("end"), numbered(1000)...)
}

func TestTopicsGoOnWithoutNATSAndTheLossIsLogged(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 100<<10)
	for fault, set := range map[string]func(c *cable, on bool){
		"cut": (*cable).setCut,
		"silent": func(c *cable, on bool) {
			if on {
				c.stalled.Lock()
			} else {
				c.stalled.Unlock()
			}
		},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			e := newEstate(t, "")
			n := e.prepare(func(c *broker.Config) { c.SubscriberBacklog = 1 << 20 }).start()
			later := e.listen("jetbus.topic.later")
			set(n.cable, true)
			link := n.Producer("/topic/t")
			for range 200 {
				n.Put(link, large)
			}
			n.log.await("until NATS is back")
			set(n.cable, false)
			n.log.await("missed messages while NATS was away")
			n.SendAll("/topic/later", "back")
			expect(t, "the message", string(later.next().Data), "back")
			_, err := e.store("jetbus.send.queue.q", "back")
			succeed(t, err)
		})
	}
}

func TestTheBridgeSubscribesAgainAfterTheCoreHasClosedItsSubscription(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	heard := e.listen("jetbus.topic.t")
	n.Answer(broker.Delete{Address: jms.Address{Kind: jms.Topic, Name: jms.AnyWords}})
	n.log.await("NATS subscribers miss messages")
	for {
		n.SendAll("/topic/t", "again")
		if _, err := heard.NextMsg(10 * time.Millisecond); err == nil {
			return
		}
	}
}

func TestDelayedMessagesThatFillTheMemoryDoNotStopATopic(t *testing.T) {
	t.Parallel()
	n := newEstate(t, "").prepare(func(c *broker.Config) { c.Transient = temp.NewStore(1 << 20) }).start()
	link := n.Producer("/topic/t")
	for range 15 {
		n.Put(link, strings.Repeat("x", 100<<10), "AMQ_SCHEDULED_DELAY", "3600000")
	}
	n.log.await("delayed messages have filled the memory")
}

func TestTheBridgeStartsAgainAfterTheServerHasClosedAConnectionForGood(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "max_control_line: 512")
	n := e.join()
	n.SendAll("/topic/"+strings.Repeat("long", 200), "too long a line")
	n.log.await("the NATS bridge is down")
	for {
		if _, err := e.Request("jetbus.send.queue.q", []byte("again"), time.Second); err == nil {
			return
		}
	}
}

func TestAFloodIsCutOffAtTheLimitAndCounted(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(func(c *broker.Config) { c.SubscriberBacklog = 1 }).start()
	// A subscriber that does not read has the core withhold its confirmations.
	slow := brokertest.Connect(t, n.core)
	slow.Consumer("/topic/t", jms.ConsumerOptions{}, 0)
	body := make([]byte, 1<<20-100)
	for range 80 {
		succeed(t, e.Publish("jetbus.topic.t", body))
		succeed(t, e.Flush())
	}
	_, err := e.store("jetbus.send.queue.q", "no room")
	if err == nil || !strings.Contains(err.Error(), "64 MiB behind") {
		t.Errorf("a send during the flood got %v", err)
	}
	n.log.await("messages from NATS were dropped")
	slow.Close(jms.Clean)
	for err != nil {
		_, err = e.store("jetbus.send.queue.q", "room")
	}
	expectAll(t, "the queue", n.Texts("/queue/q"), "room")
}

func TestTheCoreMayEndFirst(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join(entityToSubject("/queue/q", "out"), subjectToEntity("in", "/queue/q"))
	succeed(t, n.core.Close())
	for {
		if _, err := e.Request("in", nil, 10*time.Millisecond); errors.Is(err, nats.ErrNoResponders) {
			return
		}
	}
}

func TestFullTemporaryQueuesDoNotStopATopic(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(func(c *broker.Config) { c.Transient = temp.NewStore(1 << 20) }).start()
	heard, hoard := e.listen("jetbus.topic.t"), jms.TemporaryAddress(jms.Queue, "hoard").Name
	n.Consumer(hoard, jms.ConsumerOptions{Temporary: true}, 0)
	fill := func(size int) {
		link := n.OpenProducer(brokertest.Address(hoard), jms.ProducerOptions{Impatient: true}, nil)
		n.Expect(broker.Opened)
		n.Put(link, strings.Repeat("x", size))
	}

	fill(800 << 10) // which stops those who send to memory
	n.SendAll("/topic/t", "heard")
	expect(t, "the message", string(heard.next().Data), "heard")
	n.SendAll("/topic/t", "heard too")
	expect(t, "the message", string(heard.next().Data), "heard too")
	expect(t, "a loss", n.log.has("miss messages"), false)

	fill(800 << 10) // which leaves no room at all
	n.SendAll("/topic/t", "missed")
	n.log.await("have filled the memory")
}

func TestMessagesWaitInTheirQueueWhileALeafIsWithoutItsHub(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	out, n := e.listen("out"), e.prepare(nil, entityToSubject("/queue/q", "out"))
	var linked atomic.Bool
	linked.Store(true)
	n.cfg.Linked = linked.Load
	n.start().SendAll("/queue/q", "up")
	n.awaitEmpty("/queue/q")
	linked.Store(false)
	n.SendAll("/queue/q", "down", "end")
	n.log.await("the link to the hub is down")
	expect(t, "the backlog", n.describe("/queue/q").Active, 2)
	linked.Store(true)
	expectAll(t, "the subject", out.upTo("end"), "up", "down")
}

func TestARouteSubscribesAgainOnceItsRightIsBack(t *testing.T) {
	t.Parallel()
	users := func(denied string) []*server.User {
		return []*server.User{{Username: "app", Password: "app"}, {
			Username: "jetbus", Password: "jetbus", Permissions: &server.Permissions{Subscribe: &server.SubjectPermission{Deny: []string{denied}}},
		}}
	}
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, Users: users("other")}
	s, err := server.NewServer(options.Clone())
	succeed(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	natstest.Await(t, "the server", func() bool { return s.ReadyForConnections(time.Second) })
	e := connectTo(t, s)
	n := e.join(subjectToEntity("in", "/queue/q"))
	deny := func(subject string) {
		options.Users = users(subject)
		succeed(t, s.ReloadOptions(options.Clone()))
	}
	deny("in")
	n.log.await("until that is granted again")
	deny("other")
	natstest.Await(t, "a message", func() bool {
		e.say("in", "again")
		return n.describe("/queue/q").Active > 0
	})
}
