package stomp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestASelectorComparesHeadersAsNumbers(t *testing.T) {
	for _, destination := range []string{"/queue/n", "/topic/n"} {
		withBroker(t, nil, func(f *fixture) {
			p, sender := f.subscriber(destination, "selector:age > 18 AND vip"), f.connect()
			for _, age := range []string{"9", "21", "old", "18.5"} {
				sender.write(wire("SEND", age, "destination:"+destination, "age:"+age, "vip:true"))
			}
			p.receive("21", "18.5")
			p.quiet()
		})
	}
}

func TestNoLocal(t *testing.T) {
	for _, header := range []string{"no-local:true", "activemq.noLocal:true"} {
		withBroker(t, nil, func(f *fixture) {
			p := f.subscriber("t", header)
			p.do("SEND", "destination:t")
			f.fill("t", "foreign")
			p.receive("foreign")
		})
	}
}

func TestAWildcardSubscriberSeesTheTopic(t *testing.T) {
	for pattern, want := range map[string][]string{
		"/topic/a.*": {"/topic/a.b"}, "/topic/a.>": {"/topic/a.b", "/topic/a.b.c"}, "a.#": {"a.b", "a.b.c"},
	} {
		withBroker(t, nil, func(f *fixture) {
			p := f.subscriber(pattern)
			f.connect().do("SEND", "destination:/topic/a.b")
			f.fill("/topic/a.b.c", "")
			f.fill("/topic/b.b", "")
			for _, topic := range want {
				p.expect("MESSAGE", "destination:"+topic)
			}
			p.quiet()
		})
	}
}

func TestRabbitMQsNames(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connect().write(wire("SEND", "a", "destination:/amq/queue/x%2Fy"), wire("SEND", "b", "destination:/queue/x%2fy"))
		f.holds("x/y", "a", "b")
	})
}

func TestBrowsing(t *testing.T) {
	for _, mode := range []string{"auto", "client"} {
		withBroker(t, nil, func(f *fixture) {
			bodies := slices.Repeat([]string{strings.Repeat("x", 10<<10)}, 1100)
			f.fill("q", bodies...)
			f.connect().do("SEND", "destination:q", "browser:end")
			p := f.subscriber("q", "browser:true", "ack:"+mode, "prefetch-count:1")
			p.receive(bodies...)
			last := p.expect("MESSAGE", "browser:", "jetbus-property-browser:end")
			p.expect("MESSAGE", "browser:end", "message-id:0", "subscription:s", "destination:q")
			p.late("ACK", "id:"+last.Header.Get("message-id"))
			p.late("ACK", "message-id:0")
			f.fill("q", "later")
			p.do("UNSUBSCRIBE", "id:s")
			f.holds("q", append(bodies, "", "later")...)
		})
	}
}

func TestBrowsingAPart(t *testing.T) {
	for header, want := range map[string][]string{"max-messages:2": {"a", "b"}, "selector:FALSE": nil} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("q", "a", "b", "c")
			p := f.subscriber("q", "browser:true", header)
			p.receive(want...)
			p.expect("MESSAGE", "browser:end")
		})
	}
}

func TestMaxMessagesLeavesTheRest(t *testing.T) {
	for _, mode := range []string{"auto", "client"} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("q", "a", "b", "c", "d", "e")
			p := f.connect()
			take := func(headers []string, bodies ...string) {
				p.do("SUBSCRIBE", append(headers, "id:s", "destination:q", "ack:"+mode, fmt.Sprint("max-messages:", len(bodies)))...)
				for _, body := range bodies {
					if id := p.receive(body)[0]; mode == "client" {
						p.send("ACK", id)
					}
				}
			}
			take(nil, "a")
			take([]string{"prefetch-count:2"}, "b", "c", "d")
			f.holds("q", "e")
			p.do("UNSUBSCRIBE", "id:s")
		})
	}
}

func TestEndedSubscriptionsMakeRoom(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", slices.Repeat([]string{"x"}, 1010)...)
		p := f.connect()
		for i := range 1010 {
			p.send("SUBSCRIBE", fmt.Sprint("id:", i), "destination:q", "max-messages:1")
			p.receive("x")
		}
	})
}

func TestASpentSubscriptionLetsGo(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a", "b")
		first := f.subscriber("q", "max-messages:1", "activemq.exclusive:true")
		id := first.receive("a")[0]
		second := f.subscriber("q")
		first.move("t", id, "A")
		first.do("ABORT", "transaction:t")
		second.quiet()
		first.do("NACK", id)
		second.receive("a", "b")
		first.quiet()
	})
}

func TestAnExclusiveConsumerGetsAll(t *testing.T) {
	for _, header := range []string{"activemq.exclusive:true", "exclusive:true", "x-single-active-consumer:true"} {
		withBroker(t, nil, func(f *fixture) {
			plain, first, second := f.subscriber("q"), f.subscriber("q", header), f.subscriber("q", header)
			f.fill("q", "a", "b", "c")
			first.receive("a", "b", "c")
			first.leave()
			second.receive("a", "b", "c")
			plain.quiet()
			second.leave()
			plain.receive("a", "b", "c")
		})
	}
}

func TestAnExclusiveConsumerWaitsForAGroupThatIsHeld(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		plain := f.subscriber("q", "prefetch-count:1")
		f.connect().write(wire("SEND", "1", "destination:q", "JMSXGroupID:g"), wire("SEND", "2", "destination:q", "JMSXGroupID:g"))
		id := plain.receive("1")[0]
		exclusive := f.subscriber("q", "exclusive:true")
		exclusive.quiet()
		plain.do("NACK", id)
		exclusive.receive("1", "2")
	})
}

func TestAConsumerWithPriorityIsFilledFirst(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		low, plain := f.subscriber("q", "x-priority:-1"), f.subscriber("q", "prefetch-count:1")
		high := f.subscriber("q", "activemq.priority:5", "prefetch-count:2")
		f.fill("q", "a", "b", "c", "d")
		high.do("ACK", high.receive("a", "b")[0])
		plain.receive("c")
		low.receive("d")
		f.fill("q", "e")
		high.receive("e")
	})
}

func TestArtemisCountsItsWindowInBytes(t *testing.T) {
	for window, want := range map[string]int{
		"consumerWindowSize:0": 1, "consumer-window-size:1": 1, "consumer-window-size:25000": 3, "consumer-window-size:-1": 5,
	} {
		withBroker(t, nil, func(f *fixture) {
			bodies := slices.Repeat([]string{strings.Repeat("x", 10_000)}, 5)
			f.fill("q", bodies...)
			p := f.subscriber("q", window)
			p.receive(bodies[:want]...)
			p.quiet()
		})
	}
}

func TestAGroupStaysWithItsConsumerUntilItIsEnded(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		first, second, sender := f.subscriber("q"), f.subscriber("q"), f.connect()
		for _, sequence := range []string{"1", "2", "-1"} {
			sender.do("SEND", "destination:q", "JMSXGroupID:g", "JMSXGroupSeq:"+sequence)
			first.do("ACK", "id:"+first.expect("MESSAGE", "JMSXGroupSeq:"+sequence).Header.Get("ack"))
		}
		sender.do("SEND", "destination:q", "JMSXGroupID:g")
		second.expect("MESSAGE", "JMSXGroupID:g")
	})
}

func TestDeadLetteringWithAReason(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a")
		p := f.subscriber("q")
		p.do("NACK", p.receive("a")[0], "dead-letter-reason:Ungültig", `dead-letter-description:line 1\c\nno total`)
		f.subscriber("/queue/q/$DeadLetterQueue").expect("MESSAGE", "DeadLetterReason:Ungültig", "DeadLetterErrorDescription:line 1:\nno total")
	})
}

func TestRenewingALock(t *testing.T) {
	for _, destination := range []string{"/queue/n", "/topic/n"} {
		withBroker(t, nil, func(f *fixture) {
			inAMinute := func() string { return fmt.Sprint("jetbus-locked-until:", time.Now().Add(time.Minute).UnixMilli()) }
			p := f.subscriber(destination, "lock-duration:60000")
			f.fill(destination, "a")
			id := "id:" + p.expect("MESSAGE", inAMinute()).Header.Get("ack")
			for range 3 {
				time.Sleep(59 * time.Second)
				p.send("ACK", id, "renew-lock:true", "receipt:r")
				p.expect("RECEIPT", inAMinute(), "lock-lost:")
			}
			began := time.Now()
			p.expect("MESSAGE", "redelivered:true")
			equal(f.T, "the last renewal", time.Since(began), time.Minute)
			p.late("ACK", id, "renew-lock:true")
		})
	}
}

func TestRenewingALockThatATransactionSettles(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a")
		p := f.subscriber("q", "lock-duration:60000")
		id := p.receive("a")[0]
		p.move("t", id, "A")
		time.Sleep(59 * time.Second)
		p.do("ACK", id, "renew-lock:true")
		time.Sleep(59 * time.Second)
		p.do("COMMIT", "transaction:t")
		f.holds("out", "A")
	})
}

func TestAnUnansweredMessageDoesNotTakeUpThePrefetchForEver(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a", "b", "c")
		p := f.subscriber("q", "lock-duration:60000", "prefetch-count:3")
		p.receive("a", "b", "c")
		time.Sleep(time.Minute + time.Second)
		id := p.receive("a")[0]
		p.quiet() // it may be hung
		p.do("ACK", id)
		p.receive("b", "c")
		f.fill("q", "d", "e")
		p.receive("d")
		p.quiet()
	})
}

func TestDuplicatesAreKnownByTheSendersID(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		brokertest.Connect(f, f.broker).Answer(broker.Declare{Entities: []jms.Declaration{
			{Address: brokertest.Address("/queue/q"), Settings: jms.Settings{DetectDuplicates: true}},
		}})
		p := f.subscriber("q")
		p.do("SEND", "destination:q", "message-id:order-1")
		delivery := p.expect("MESSAGE", "amqp-message-id:order-1").Header.Get("message-id")
		p.do("SEND", "destination:q", "message-id:order-1")
		p.do("SEND", "destination:q", "amqp-message-id:order-1")
		p.quiet()

		p.do("SEND", "destination:q", "message-id:"+delivery, "amqp-message-id:order-1", "attempt:2") // as Ruby's unreceive does
		p.expect("MESSAGE", "attempt:2")
	})
}
