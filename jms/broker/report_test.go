package broker_test

import (
	"fmt"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

func (f *fixture) overview() *jms.Overview { return f.connect().Answer(broker.Overview{}).Overview }

func (f *fixture) consumersOf(a jms.Address) []jms.Consumer {
	f.Helper()
	return f.connect().Answer(broker.ListConsumers{Address: a, Page: everything}).Consumers
}

func (f *fixture) connectOver(protocol, id string) *brokertest.Client {
	return brokertest.ConnectAs(f, f.broker, broker.Client{Protocol: protocol, Remote: id + ":1", ID: id, Sole: true})
}

func TestEachMessageIsInOneCountAndARestartCountsNone(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, first := f.connect(), in(0)
		c.SendAll("q", "deferred", "dead", "done")
		f.pass(time.Second)
		c.SendAll("q", "locked", "ready")
		c.Send(broker.Send{Link: c.Producer("q"), Message: brokertest.Scheduled(in(time.Hour), "scheduled")}, 0)
		c.Expect(broker.Sent)
		f.equal("oldest", f.describe("q").Oldest, first)
		c.Consumer("q", serviceBus, 4)
		got := []broker.Event{c.Next(), c.Next(), c.Next(), c.Next()}
		for i, action := range []jms.Action{jms.DeadLetter, jms.Complete} {
			settle(c, got[i+1], action)
		}
		settle(c, got[0], jms.Defer)

		d := f.describe("q")
		want := jms.Figures{
			Depth:    jms.Depth{Ready: 1, Locked: 1, Deferred: 1, Scheduled: 1, DeadLetters: 1, Bytes: d.Bytes},
			Counters: jms.Counters{Enqueued: 6, Delivered: 4, Completed: 1, DeadLettered: 1}, Consumers: 1,
		}
		f.equal("queue", []any{d.Depth(), d.Counters, d.Consumers, d.Oldest}, []any{want.Depth, want.Counters, 1, first + 1000})
		f.equal("totals", f.overview().Figures, want)

		f.restart()
		want.Depth.Ready, want.Depth.Locked = 2, 0
		f.equal("totals", f.overview().Figures, jms.Figures{Depth: want.Depth})
		f.equal("started", f.overview().Started, in(0))
	})
}

func TestTheOldestIsFoundBehindManyScheduledMessages(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		l := c.Producer("q")
		for range 100 {
			c.Send(broker.Send{Link: l, Message: brokertest.Scheduled(in(time.Hour), "later")}, 0)
			c.Expect(broker.Sent)
		}
		f.equal("none is due", f.describe("q").Oldest, jms.Time(0))
		f.pass(time.Second)
		c.Put(l, "first")
		f.pass(time.Second)
		c.Put(l, "second")
		f.equal("ready", f.describe("q").Oldest, in(-time.Second))
		c.Consumer("q", peekLock, 1)
		f.delivered(c, "first")
		f.equal("locked", f.describe("q").Oldest, in(-time.Second))
	})
}

func TestTotalsKeepTheCountsOfWhatIsDeleted(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{})
		f.declare("t::kept", jms.Settings{})
		f.declare("t::forwards", jms.Settings{ForwardTo: "q"})
		c, subscriber := f.connect(), f.connect()
		subscriber.Consumer("/topic/t", peekLock, 0)
		c.SendAll("/topic/t", "now")
		c.Send(broker.Send{Link: c.Producer("/topic/t"), Message: brokertest.Scheduled(in(time.Second), "later")}, 0)
		c.Expect(broker.Sent)
		f.equal("scheduled", f.overview().Depth.Scheduled, 1)
		f.pass(time.Second)

		topic, o := f.describe("/topic/t"), f.overview()
		f.equal("topic", []any{topic.Counters, topic.Consumers}, []any{jms.Counters{Enqueued: 2, Delivered: 6}, 1})
		f.equal("entities", []int{o.Queues, o.Topics, o.Subscriptions}, []int{1, 1, 2})
		f.equal("ready", []int{o.Depth.Ready, o.Temporary.Depth.Ready, o.Temporary.Consumers}, []int{6, 2, 1})
		counted := jms.Counters{Enqueued: 8, Delivered: 2, Completed: 2}
		f.equal("counters", o.Counters, counted)

		c.Answer(broker.Delete{Address: at("t::kept")})
		f.equal("the topic's bytes", f.describe("/topic/t").Bytes, int64(0))
		c.Answer(broker.Delete{Address: at("/topic/t")})
		c.Answer(broker.Delete{Address: at("q")})
		o = f.overview()
		f.equal("left", []any{o.Figures, o.Queues + o.Topics + o.Subscriptions}, []any{jms.Figures{Counters: counted}, 0})
	})
}

func TestConsumersAreListedWithTheirLocks(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t::s", jms.Settings{})
		c := f.connectOver("amqp", "worker")
		c.SendAll("q", make([]string, jms.MaxLocksShown+3)...)
		c.Consumer("q", serviceBus, 100)
		first := c.Next()
		for range jms.MaxLocksShown + 2 {
			c.Next()
		}
		settle(c, first, jms.Complete)
		c.Consumer("q/$DeadLetterQueue", receiveAndDelete, 1)
		c.Consumer("/topic/t", jms.ConsumerOptions{Selector: "a = 1"}, 0)
		c.Consumer("/topic/t", jms.ConsumerOptions{Subscription: jms.Subscription{Expendable: true}}, 0)
		c.OpenConsumer(jms.Address{Kind: jms.Queue}, jms.ConsumerOptions{Temporary: true}, nil)
		temporary := c.Expect(broker.Opened).Link.Address()
		c.Transaction(c.Coordinator())

		all := f.consumersOf(at("q"))
		f.equal("connection", all[0].Connection, jms.Connection{
			ID: all[0].Connection.ID, Protocol: "amqp", Remote: "worker:1", ClientID: "worker", Opened: in(0),
			Producers: 1, Consumers: 5, Locks: jms.MaxLocksShown + 2, Transactions: 1,
		})
		f.equal("holder", []int{len(all), int(all[0].Credit), all[0].Held, len(all[0].Locks)}, []int{2, 100 - jms.MaxLocksShown - 3, jms.MaxLocksShown + 2, jms.MaxLocksShown})
		f.equal("lock", all[0].Locks[0], jms.Lock{Sequence: 2, Since: in(0), Until: in(time.Minute)})
		f.equal("dead letters' reader", []any{all[1].Address.String(), all[1].ReceiveAndDelete}, []any{"q/$DeadLetterQueue", true})

		all = f.consumersOf(at("/topic/t"))
		f.equal("non-durable", []any{len(all), all[0].Selector, all[0].Temporary}, []any{1, "a = 1", true})
		f.equal("durable", len(f.consumersOf(at("t::s"))), 0)
		all = f.consumersOf(jms.Address{})
		f.equal("all", []any{len(all), all[3].Address, all[3].Temporary}, []any{4, temporary, true})
		f.connect().Refusal(broker.ListConsumers{Address: at("none"), Page: everything}, jms.NotFound)
	})
}

func TestAClosedConnectionHearsWhyAndGivesItsMessagesBack(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxDeliveries: 1})
		admin, stuck := f.connect(), f.connectOver("stomp", "stuck")
		stuck.SendAll("q", "held")
		stuck.Consumer("q", peekLock, 1)
		f.delivered(stuck, "held")
		listed := admin.Answer(broker.ListConnections{Page: everything}).Connections
		f.equal("listed", []any{len(listed), f.overview().Protocols}, []any{1, map[string]int{"stomp": 1}})
		stuck.Refusal(broker.CloseConnection{ID: listed[0].ID}, jms.NotAllowed)

		admin.Answer(broker.CloseConnection{ID: listed[0].ID})
		f.refused(stuck, broker.Ended, jms.Stopping, "an operator closed the connection")
		admin.Refusal(broker.CloseConnection{ID: listed[0].ID}, jms.NotFound)
		f.equal("redelivered, and not dead", f.counts("q"), []uint32{1})
		f.equal("left", f.overview().Protocols, map[string]int{"stomp": 0})
		f.connectOver("stomp", "stuck") // its client id is free
	})
}

func TestLongListsArePagedAndSearched(t *testing.T) {
	const count = 6000 // more than one turn passes over
	withBroker(t, nil, func(f *fixture) {
		var all broker.Declare
		for i := range count {
			all.Entities = append(all.Entities, jms.Declaration{Address: at(fmt.Sprintf("Q%04d", i*7%count))})
		}
		for _, address := range []string{"news::Sport", "sports::all", "sports::more", "weather::all"} {
			all.Entities = append(all.Entities, jms.Declaration{Address: at(address)})
		}
		c := f.connect()
		c.Answer(all)
		list := func(r broker.List) (names []string) {
			answer := c.Answer(r)
			for _, d := range answer.Entities {
				names = append(names, d.Address.String())
			}
			if answer.More {
				names = append(names, "...")
			}
			return names
		}
		for skip := 0; skip < count; skip += jms.MaxPage {
			for i, name := range list(broker.List{Address: queues, Page: jms.Page{Skip: skip, Top: 1 << 30}})[:jms.MaxPage] {
				f.equal("name", name, fmt.Sprintf("Q%04d", skip+i))
			}
		}
		f.equal("search", list(broker.List{Address: queues, Search: "q599", Page: jms.Page{Skip: 1, Top: 2}}), []string{"Q5991", "Q5992", "..."})
		f.equal("the last match", list(broker.List{Address: queues, Search: "000", Page: jms.Page{Skip: 13, Top: 2}}), []string{"Q4000", "Q5000"})
		f.equal("all subscriptions", list(broker.List{Subscriptions: true, Search: "SPORT", Page: everything}),
			[]string{"news/Subscriptions/Sport", "sports/Subscriptions/all", "sports/Subscriptions/more"})
		f.equal("of one topic", list(broker.List{Address: at("/topic/sports"), Search: "r", Page: everything}), []string{"sports/Subscriptions/more"})
		f.equal("past its end", list(broker.List{Address: at("/topic/sports"), Page: jms.Page{Skip: 2, Top: 9}}), []string(nil))

		c.Ask(broker.List{Address: queues, Search: "none", Page: everything}, 1)
		c.Ask(broker.Overview{}, 2)
		f.equal("a long search lets others go first", []uint64{c.Next().Ref, c.Next().Ref}, []uint64{2, 1})

		surveyed := 0
		for after, more := uint32(0), true; more; {
			answer := c.Answer(broker.Survey{After: after})
			surveyed, after, more = surveyed+len(answer.Readings), answer.Readings[len(answer.Readings)-1].ID, answer.More
		}
		f.equal("surveyed", surveyed, count+7)

		for i := 1; i < 2500; i++ {
			c.Answer(broker.Delete{Address: at(fmt.Sprintf("Q%04d", i))})
		}
		f.declare("Q1234", jms.Settings{})
		f.equal("after deletions", list(broker.List{Address: queues, Page: jms.Page{Top: 3}}), []string{"Q0000", "Q1234", "Q2500", "..."})
	})
}

func TestListsHaveOnlyWhatTheAskerMaySee(t *testing.T) {
	own, err := access.ParsePattern("own.#")
	if err != nil {
		t.Fatal(err)
	}
	user := &access.User{Grants: map[string]access.Grants{access.EveryNamespace: {access.Manage: {own}, access.Send: {own}}}}
	user.Secrets[jms.Password] = "hash"
	policy := &access.Policy{Users: map[string]*access.User{"u": user}}
	withBroker(t, func(cfg *broker.Config) { cfg.Policy = func() *access.Policy { return policy } }, func(f *fixture) {
		admin := brokertest.ConnectAs(f, f.broker, broker.Self)
		for _, name := range []string{"other", "own.a", "own.b", "private"} {
			admin.Consumer(name, peekLock, 0)
		}
		admin.OpenConsumer(jms.Address{Kind: jms.Queue}, jms.ConsumerOptions{Temporary: true}, nil)
		admin.Expect(broker.Opened)
		c := brokertest.ConnectAs(f, f.broker, broker.Client{Identity: policy.Identify("u", jms.Password)})
		page := c.Answer(broker.List{Address: queues, Page: jms.Page{Skip: 1, Top: 1}})
		f.equal("queues", []any{page.Entities[0].Address.Name, page.More}, []any{"own.b", false})
		seen := c.Answer(broker.ListConsumers{Page: everything}).Consumers
		f.equal("consumers", []any{len(seen), seen[0].Address.Name}, []any{2, "own.a"})
		f.equal("all consumers", len(admin.Answer(broker.ListConsumers{Page: everything}).Consumers), 5)
	})
}

func TestManyConnectionsAndConsumersArePaged(t *testing.T) {
	const count = 300 // more than one turn describes
	withBroker(t, nil, func(f *fixture) {
		for i := range count {
			f.connectOver("amqp", fmt.Sprint(i)).Consumer("q", peekLock, 0)
		}
		page := jms.Page{Skip: 1, Top: count - 2}
		conns, consumers := f.connect().Answer(broker.ListConnections{Page: page}), f.connect().Answer(broker.ListConsumers{Page: page})
		f.equal("pages", []any{len(conns.Connections), conns.More, len(consumers.Consumers), consumers.More}, []any{page.Top, true, page.Top, true})
		for i := range page.Top {
			f.equal("ids", []string{conns.Connections[i].ClientID, consumers.Consumers[i].Connection.ClientID}, []string{fmt.Sprint(i + 1), fmt.Sprint(i + 1)})
		}
	})
}
