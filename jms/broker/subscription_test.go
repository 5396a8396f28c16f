package broker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func durably() jms.ConsumerOptions {
	return jms.ConsumerOptions{Subscription: jms.Subscription{Name: "s", Durable: true}}
}

func shared(durable, global bool) jms.ConsumerOptions {
	return jms.ConsumerOptions{Subscription: jms.Subscription{Name: "s", Shared: true, Durable: durable, Global: global}}
}

func selecting(options jms.ConsumerOptions, selector string) jms.ConsumerOptions {
	options.Selector = selector
	return options
}

func noLocal(options jms.ConsumerOptions) jms.ConsumerOptions {
	options.Subscription.NoLocal = true
	return options
}

func TestTheRulesOnASecondSubscriber(t *testing.T) {
	type subscriber struct {
		client, topic string
		options       jms.ConsumerOptions
	}
	// What the second gets: the first's message, none and the first keeps it, none and the first loses it, or a refusal.
	const joins, unrelated, replaces, refused = "joins", "unrelated", "replaces", "refused"
	unshared, sharedDurable, global := durably(), shared(true, false), shared(true, true)
	for name, test := range map[string]struct {
		first        jms.ConsumerOptions
		second       subscriber
		active, idle string
	}{
		"unshared":                       {unshared, subscriber{"a", "t", unshared}, refused, joins},
		"unshared, another topic":        {unshared, subscriber{"a", "u", unshared}, refused, replaces},
		"unshared, another selector":     {unshared, subscriber{"a", "t", selecting(unshared, "x IS NULL")}, refused, replaces},
		"unshared, a blank selector":     {unshared, subscriber{"a", "t", selecting(unshared, " ")}, refused, joins},
		"unshared, no-local":             {unshared, subscriber{"a", "t", noLocal(unshared)}, refused, replaces},
		"unshared, another client":       {unshared, subscriber{"b", "t", unshared}, unrelated, unrelated},
		"unshared, then shared":          {unshared, subscriber{"a", "t", sharedDurable}, refused, refused},
		"unshared, then global":          {unshared, subscriber{"a", "t", global}, unrelated, unrelated},
		"unshared, then non-durable":     {unshared, subscriber{"a", "t", shared(false, false)}, unrelated, unrelated},
		"shared":                         {sharedDurable, subscriber{"a", "t", sharedDurable}, joins, joins},
		"shared, then unshared":          {sharedDurable, subscriber{"a", "t", unshared}, refused, refused},
		"shared, another client":         {sharedDurable, subscriber{"b", "t", sharedDurable}, unrelated, unrelated},
		"global, another client":         {global, subscriber{"b", "t", global}, joins, joins},
		"global, another topic":          {global, subscriber{"b", "u", global}, refused, replaces},
		"global, another selector":       {global, subscriber{"b", "t", selecting(global, "x IS NULL")}, refused, replaces},
		"non-durable":                    {shared(false, true), subscriber{"b", "t", shared(false, true)}, joins, replaces},
		"non-durable, another topic":     {shared(false, true), subscriber{"b", "u", shared(false, true)}, refused, replaces},
		"non-durable, another client id": {shared(false, false), subscriber{"b", "t", shared(false, false)}, unrelated, replaces},
	} {
		for _, state := range []string{"active", "idle", "restarted"} {
			t.Run(name+", "+state, func(t *testing.T) {
				withBroker(t, nil, func(f *fixture) {
					first, want := f.connectAs("a"), test.active
					l := first.Consumer("/topic/t", test.first, 0)
					f.connect().SendAll("/topic/t", "m")
					if state != "active" {
						first.Detach(l)
						want = test.idle
					}
					if state == "restarted" {
						f.restart()
						first = f.connectAs("a")
					}

					second := f.connectAs(test.second.client)
					l2 := second.OpenConsumer(jms.Address{Kind: jms.Topic, Name: test.second.topic}, test.second.options, nil)
					if want == refused {
						f.refused(second, broker.Opened, jms.InUse, `"s"`)
					} else {
						second.Expect(broker.Opened)
						f.equal("the second gets it", len(second.Drain(l2, 0)) == 1, want == joins)
						second.Detach(l2)
					}
					if state != "active" {
						l = first.Consumer("/topic/t", test.first, 0)
					}
					f.equal("the first keeps it", len(first.Drain(l, 0)) == 1, want != replaces)
				})
			})
		}
	}
}

func TestAFilterOutlivesARestart(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connectAs("a").Consumer("/topic/t", noLocal(selecting(durably(), "colour = 'red'")), 0)
		f.restart()
		for _, client := range []string{"a", "b"} {
			c := f.connectAs(client)
			for _, colour := range []string{"red", "blue"} {
				c.Put(c.Producer("t"), colour+" from "+client, "colour", colour)
			}
		}
		f.wantTexts("t/Subscriptions/a|s", "red from b")
	})
}

func TestASubscriptionConvertsStringsIfItsFirstSubscriberDid(t *testing.T) {
	const strict, converting = "age > 18 OR age = 'old'", jms.ConvertStrings + "age > 18 OR age = 'old'"
	for _, test := range []struct {
		first, second string
		want          []string
	}{
		{strict, converting, []string{"old", "old"}},
		{converting, strict, []string{"old", "21", "old", "21"}},
	} {
		for _, state := range []string{"non-durable", "active", "idle", "restarted"} {
			withBroker(t, nil, func(f *fixture) {
				send := func() {
					c := f.connect()
					for _, age := range []string{"old", "7", "21"} {
						c.Put(c.Producer("t"), age, "age", age)
					}
				}
				first, options := f.connect(), shared(state != "non-durable", true)
				l := first.Consumer("/topic/t", selecting(options, test.first), 0)
				send()
				switch state {
				case "idle":
					first.Detach(l)
				case "restarted":
					f.restart()
				}
				second := f.connect()
				l = second.Consumer("/topic/t", selecting(options, test.second), 0)
				send()
				f.equal(test.first+", "+state, textsOf(second.Drain(l, 0)), test.want)
			})
		}
	}
}

func TestNoLocalOnANonDurableSubscriptionMeansTheConnection(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connectAs("a")
		l := c.Consumer("/topic/t", noLocal(peekLock), 0)
		c.SendAll("t", "own")
		f.connectAs("a").SendAll("t", "a namesake's")
		f.equal("delivered", textsOf(c.Drain(l, 0)), []string{"a namesake's"})
	})
}

func unsubscribe(c *brokertest.Client, options jms.ConsumerOptions) error {
	l := c.OpenConsumer(jms.Address{}, options, nil)
	if e := c.Next(); e.Err != nil {
		return e.Err
	}
	c.Unsubscribe(l)
	return c.Next().Err
}

func TestUnsubscribe(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, other, byName := f.connect(), f.connect(), shared(true, true)
		f.equal("unknown", jms.CodeOf(unsubscribe(other, byName)), jms.NotFound)
		l := c.Consumer("/topic/t", byName, 1)
		other.SendAll("t", "a", "b")
		f.equal("with a consumer", jms.CodeOf(unsubscribe(other, byName)), jms.InUse)

		delivery := c.Expect(broker.Delivered)
		tx := c.Transaction(c.Coordinator())
		completeIn(c, tx, delivery)
		c.Detach(l)
		f.equal("in a transaction", jms.CodeOf(unsubscribe(other, byName)), jms.InUse)
		c.RollBack(tx, 0)
		c.Expect(broker.Discharged)

		// Reading it by its address, and closing for good, deletes nothing.
		c.Unsubscribe(c.Consumer("t::s", byName, 0))
		c.Expect(broker.Closed)
		f.wantTexts("t::s", "a", "b")

		f.equal("idle", unsubscribe(other, byName), nil)
		f.restart()
		f.equal("after a restart", jms.CodeOf(unsubscribe(f.connect(), byName)), jms.NotFound)
		f.wantTexts("t::s")
	})
}

func TestASubscriptionThatWasMadeByAddressTakesAName(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		f.declare("t::s", jms.Settings{MaxDeliveries: 1})
		f.declare("u::s", jms.Settings{})
		c.SendAll("t", "a")
		c.SendAll("u", "b")
		l := c.Consumer("/topic/t", shared(true, true), 1)
		f.delivered(c, "a")
		c.Detach(l)
		f.wantTexts("u::s", "b")

		// A new selector starts it afresh, with the settings that it had.
		c.Consumer("/topic/t", selecting(shared(true, true), "x IS NULL"), 1)
		f.connect().SendAll("t", "c")
		c.SettleAndConfirm(brokertest.Settlement(f.delivered(c, "c"), jms.Abandon), 0)
		c.Expect(broker.Settled)
		f.wantTexts("t::s/$DeadLetterQueue", "c")
	})
}

func TestASubscriptionThatWasMadeByAddressOutlastsItsName(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		subscribe := func(address string) {
			c := f.connect()
			c.Detach(c.Consumer(address, shared(true, true), 0))
		}
		f.declare("t::s", jms.Settings{})
		f.connect().SendAll("t", "a")
		subscribe("/topic/t")
		f.restart()
		subscribe("/topic/u")
		f.restart()
		f.connect().SendAll("t", "b")

		c := f.connect()
		c.Consumer("/topic/t", shared(true, true), 2)
		f.delivered(c, "a")
		f.delivered(c, "b")
	})
}

func TestASubscriptionInheritsItsTopicsSettings(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Consumer("t::s", peekLock, 1)
		f.declare("/topic/t", jms.Settings{MaxDeliveries: 1})
		f.connect().SendAll("t", "a")
		c.SettleAndConfirm(brokertest.Settlement(f.delivered(c, "a"), jms.Abandon), 0)
		c.Expect(broker.Settled)
		f.wantTexts("t::s/$DeadLetterQueue", "a")
	})
}

func TestAClientIDIsUniqueIfEitherSideAsks(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		connect := func(sole bool) error {
			_, err := f.broker.Connect(broker.Client{ID: "id", Sole: sole})
			return err
		}
		first, second := f.connectAs("id"), f.connectAs("id")
		for _, c := range []*brokertest.Client{first, second} {
			f.equal("beside another", jms.CodeOf(connect(true)), jms.InUse)
			c.Close(jms.Lost)
			c.Expect(broker.Ended)
		}
		f.equal("alone", connect(true), nil)
		f.equal("beside the sole one", jms.CodeOf(connect(false)), jms.InUse)
	})
}

func TestASubscriberIsRefusedWhatCannotBe(t *testing.T) {
	named := func(name string) jms.ConsumerOptions {
		return jms.ConsumerOptions{Subscription: jms.Subscription{Name: name, Durable: true, Shared: true, Global: true}}
	}
	withBroker(t, nil, func(f *fixture) {
		c := f.connectAs("a")
		c.Consumer("/topic/t", durably(), 0)
		c.Consumer("t::read", peekLock, 0)
		for hint, test := range map[string]struct {
			options jms.ConsumerOptions
			code    jms.Code
		}{
			"needs a name":                  {named(""), jms.Invalid},
			"1024 bytes":                    {named(strings.Repeat("n", 1025)), jms.Invalid},
			"no-local needs":                {noLocal(named("n")), jms.Invalid},
			"another client's subscription": {named("a|s"), jms.InUse},
			"close its consumers first":     {selecting(named("read"), "x = 1"), jms.InUse},
		} {
			c.OpenConsumer(brokertest.Address("/topic/t"), test.options, nil)
			f.refused(c, broker.Opened, test.code, hint)
		}
		c.OpenConsumer(brokertest.Address("t::a|s"), peekLock, nil)
		f.refused(c, broker.Opened, jms.InUse, "has a consumer already")
	})
}

// TestADeletionThatACrashCutsShortGoesOn has a store with room for one backlog, not for two.
func TestADeletionThatACrashCutsShortGoesOn(t *testing.T) {
	const backlog = 20_000
	text := strings.Repeat("x", 200)
	for crashAfter := range 3 {
		withBroker(t, nil, func(f *fixture) {
			f.capacity = 10 << 20
			f.restart()
			fill := func() *brokertest.Client {
				c := f.connect()
				c.Detach(c.Consumer("/topic/t", shared(true, true), 0))
				c.SendAll("t", slices.Repeat([]string{text}, backlog)...)
				return c
			}
			c := fill()
			f.pass(time.Second)
			f.journal.CrashAfter(1 + crashAfter)
			f.equal("unsubscribing", unsubscribe(c, shared(true, true)), nil)
			f.pass(time.Second)
			f.restart()
			f.pass(time.Second)
			f.equal("the new backlog", len(fill().Texts("t::s")), backlog)
		})
	}
}

func TestATopicsTimeToLiveIsACeilingForItsSubscriptions(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/t", jms.Settings{TimeToLive: time.Minute})
		f.declare("t::s", jms.Settings{TimeToLive: time.Hour})
		f.connect().SendAll("t", "a")
		f.pass(time.Minute)
		f.wantTexts("t::s")
	})
}

func TestASendThatGoesNowhereWaitsUntilTheSubscriptionIsGoneForGood(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, publisher := f.connect(), f.connect()
		l, producer := c.Consumer("/topic/t", shared(true, true), 0), publisher.Producer("t")
		resume := f.stall()
		c.Unsubscribe(l)
		c.Flush()
		publisher.SendText(producer, "m", 0)
		f.equal("both wait", c.Quiet() && publisher.Quiet(), true)
		resume()
		publisher.Expect(broker.Sent)
	})
}
