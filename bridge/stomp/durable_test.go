package stomp_test

import (
	"slices"
	"testing"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestEachDialectMakesResumesAndDeletesADurableSubscription(t *testing.T) {
	for name, test := range map[string]struct {
		clientID string
		headers  []string
		address  string
	}{
		"Classic":              {"c", []string{"activemq.subscriptionName:n"}, "c|n"},
		"old Classic":          {"c", []string{"activemq.subcriptionName:n"}, "c|n"},
		"Artemis":              {"c", []string{"durable-subscription-name:n"}, "c|n"},
		"stomp-php":            {"c", []string{"activemq.subscriptionName:c", "durable-subscriber-name:n"}, "c|n"},
		"no client id":         {"", []string{"durable-subscription-name:n"}, "n"},
		"shared":               {"", []string{"subscription-name:n", "durable:true"}, "n"},
		"RabbitMQ":             {"c", []string{"durable:true", "auto-delete:false"}, "s@t"},
		"old RabbitMQ":         {"", []string{"persistent:true"}, "s@t"},
		"RabbitMQ with a name": {"", []string{"durable:true", "auto-delete:false", "x-queue-name:n"}, "n@t"},
	} {
		for _, live := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				withBroker(t, nil, func(f *fixture) {
					headers := slices.Concat(test.headers, []string{"id:s", "destination:/topic/t"})
					p := f.connect("client-id:" + test.clientID)
					p.do("SUBSCRIBE", headers...)
					p.leave()
					f.fill("/topic/t", "while away")

					p = f.connect("client-id:" + test.clientID)
					p.do("SUBSCRIBE", headers...)
					p.receive("while away")
					if !live {
						p.do("UNSUBSCRIBE", "id:s")
					}
					equal(t, "before", f.subscriptions(), []string{test.address})
					p.do("UNSUBSCRIBE", headers...)
					equal(t, "after", f.subscriptions(), nil)
				})
			})
		}
	}
}

func TestDeletingNeedsOnlyTheNameOrALiveID(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.connect("client-id:c")
		p.do("SUBSCRIBE", "id:1", "destination:t", "durable-subscription-name:n")
		p.do("SUBSCRIBE", "id:2", "destination:/topic/t", "durable:true")
		p.do("SUBSCRIBE", "id:3", "destination:q", "durable:true")
		p.do("SUBSCRIBE", "id:4", "destination:t::kept")
		p.do("UNSUBSCRIBE", "durable-subscription-name:n")
		for _, id := range []string{"id:2", "id:3", "id:4"} {
			p.do("UNSUBSCRIBE", id, "durable:true")
		}
		equal(f.T, "left", f.subscriptions(), []string{"kept"})
		p.do("SUBSCRIBE", "id:1", "destination:q")
	})
}

func TestLeavingAQueueDeletesNoSubscription(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("/queue/t")
		f.subscriber("/topic/t", "durable:true").do("DISCONNECT")
		f.subscriber("/topic/t", "durable-subscription-name:n").do("DISCONNECT")
		for _, destination := range []string{"/queue/t", "t::other", "t/$DeadLetterQueue"} {
			for _, header := range []string{"durable:true", "durable-subscription-name:n"} {
				f.subscriber(destination, header).do("UNSUBSCRIBE", "id:s", header)
			}
		}
		f.subscriber("t", "durable:true").do("UNSUBSCRIBE", "id:s", "durable:true")
		f.subscriber("t", "durable:true", "browser:true").expect("MESSAGE", "browser:end")
		equal(f.T, "left", f.subscriptions(), []string{"n", "other", "s@t"})
	})
}

func TestASubscriptionInUseIsNeitherTakenNorDeleted(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connect("client-id:c").do("SUBSCRIBE", "id:s", "destination:/topic/t", "durable-subscription-name:n")
		second := f.connect("client-id:c")
		second.send("SUBSCRIBE", "id:s", "destination:/topic/t", "durable-subscription-name:n")
		second.refused("has a consumer already")

		f.subscriber("/topic/t", "durable:true")
		second = f.subscriber("/topic/t", "durable:true")
		second.send("UNSUBSCRIBE", "id:s", "durable:true", "receipt:r")
		second.refused("cannot be deleted while", "receipt-id:r")
		equal(f.T, "left", f.subscriptions(), []string{"c|n", "s@t"})
	})
}

func TestEitherSpellingOfAPatternResumesItsSubscription(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.subscriber("/topic/a.>", "durable-subscription-name:n").do("DISCONNECT")
		f.fill("/topic/a.b", "kept")
		f.subscriber("/topic/a.#", "durable-subscription-name:n").receive("kept")
	})
}

func TestOneRabbitMQNameServesSeveralTopics(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for _, topic := range []string{"/topic/a", "/topic/b"} {
			f.subscriber(topic, "durable:true", "x-queue-name:n").do("DISCONNECT")
			f.fill(topic, topic)
		}
		f.subscriber("/topic/a", "durable:true", "x-queue-name:n").receive("/topic/a")
	})
}

func TestASharedSubscriptionIsSplitWithJMS(t *testing.T) {
	for name, test := range map[string]struct {
		clientID string
		headers  []string
		jms      jms.Subscription
	}{
		"durable":            {"", []string{"durable-subscription-name:n"}, jms.Subscription{Name: "n", Durable: true, Global: true}},
		"non-durable":        {"", []string{"subscription-name:n"}, jms.Subscription{Name: "n", Global: true}},
		"of a client id":     {"c", []string{"activemq.subscriptionName:n", "shared:true"}, jms.Subscription{Name: "n", Durable: true}},
		"RabbitMQ's, gone":   {"c", []string{"x-queue-name:n", "durable:true", "auto-delete:true"}, jms.Subscription{Name: "n@t", Global: true}},
		"RabbitMQ's, by ids": {"c", []string{"durable:true"}, jms.Subscription{Name: "s@t", Durable: true, Global: true}},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				const selector = "JMSPriority = 4"
				p := f.connect("client-id:" + test.clientID)
				p.do("SUBSCRIBE", append(test.headers, "id:s", "destination:/topic/t", "ack:client", "prefetch-count:2", "selector:"+selector)...)
				f.fill("/topic/t", "a", "b", "c")
				p.receive("a", "b")

				test.jms.Shared = true
				c := brokertest.ConnectAs(f, f.broker, broker.Client{ID: test.clientID})
				rest := c.Drain(c.Consumer("/topic/t", jms.ConsumerOptions{Subscription: test.jms, Selector: selector}, 0), 0)
				equal(t, "JMS's share", len(rest) == 1 && brokertest.Text(rest[0]) == "c", true)
				equal(t, "stored", len(f.subscriptions()) == 1, test.jms.Durable)
			})
		})
	}
}

func TestReadingARuleFilteredSubscription(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		brokertest.Connect(f, f.broker).Answer(broker.Declare{Entities: []jms.Declaration{
			{Address: brokertest.Address("/topic/t")},
			{Address: brokertest.Address("t::eu"), Rules: []jms.Rule{{
				Name: "r", Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: "region = 'eu'"}}, Action: jms.Expression{Text: "SET rate = 19"},
			}}},
		}})
		f.connect().write(wire("SEND", "", "destination:t", "region:us"), wire("SEND", "", "destination:t", "region:eu"))
		p := f.subscriber("/topic/t/Subscriptions/eu")
		p.expect("MESSAGE", "region:eu", "rate:19")
		p.quiet()
	})
}
