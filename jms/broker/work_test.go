package broker_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

const deadLetters = "/$DeadLetterQueue"

func (f *fixture) publish(address string, m message.Message) {
	f.Helper()
	f.equal("published", f.connect().Answer(broker.Publish{Address: at(address), Message: m}).Count, 1)
}

// fillNumbered sends messages whose text, after the padding, and whose property n count from 1.
func (f *fixture) fillNumbered(address string, count, padding int) {
	c := f.connect()
	batch := make([]message.Message, count)
	for i := range batch {
		n := strconv.Itoa(i + 1)
		batch[i] = brokertest.Message(strings.Repeat(" ", padding)+n, "n", n)
	}
	c.Send(broker.Send{Link: c.Producer(address), Batch: batch}, 0)
	c.Expect(broker.Sent)
}

func (f *fixture) browse(address string) []jms.Shown {
	f.Helper()
	return f.connect().Answer(broker.Browse{Address: at(address), Count: 100}).Shown
}

// work repeats a step to the end, and calls between, which may be nil, after each.
func (f *fixture) work(step func(jms.Selection) broker.Request, s jms.Selection, between func()) (sum jms.Progress, steps int) {
	f.Helper()
	for c := f.connect(); steps == 0 || s.Cursor != ""; steps++ {
		p := c.Answer(step(s)).Progress
		sum = jms.Progress{Count: sum.Count + p.Count, Skipped: sum.Skipped + p.Skipped, Refused: sum.Refused + p.Refused, Refusal: sum.Refusal + p.Refusal}
		if s.Cursor = p.Cursor; between != nil {
			between()
		}
	}
	return sum, steps
}

func (f *fixture) wantWork(step func(jms.Selection) broker.Request, s jms.Selection, want jms.Progress) {
	f.Helper()
	got, _ := f.work(step, s, nil)
	f.equal("progress", got, want)
}

func purging(address string) func(jms.Selection) broker.Request {
	return func(s jms.Selection) broker.Request { return broker.Purge{Address: at(address), Selection: s} }
}

func settingAside(address string) func(jms.Selection) broker.Request {
	return func(s jms.Selection) broker.Request { return broker.DeadLetter{Address: at(address), Selection: s} }
}

func resubmitting(address string) func(jms.Selection) broker.Request {
	return func(s jms.Selection) broker.Request { return broker.Resubmit{Address: at(address), Selection: s} }
}

var allMessages jms.Selection

func drafted(text string, change func(*message.Draft)) message.Message {
	d := message.Draft{Header: message.Header{Priority: message.DefaultPriority}, Body: message.Body{Type: message.TextBody, Data: []byte(text)}}
	change(&d)
	m, err := d.Build()
	if err != nil {
		panic(err)
	}
	return m
}

func shownProperties(d jms.Delivery) map[string]string {
	return propertiesOf(broker.Event{Delivery: d})
}

// inEachState leaves in q a locked, a deferred, a ready and a scheduled message.
func (f *fixture) inEachState() (holder *brokertest.Client, locked broker.Event) {
	c := f.connect()
	c.SendAll("q", "locked", "deferred", "ready")
	f.publish("q", brokertest.Scheduled(in(time.Hour), "scheduled"))
	c.Consumer("q", peekLock, 2)
	locked = f.delivered(c, "locked")
	settle(c, f.delivered(c, "deferred"), jms.Defer)
	return c, locked
}

func TestBrowsingTellsTheStatesApartAndChangesNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.inEachState()
		f.pass(time.Minute)
		before, accessed := f.records(), f.describe("q").Accessed
		var got []string
		for _, m := range f.browse("q") {
			got = append(got, fmt.Sprint(m.Sequence, m.State, m.Locked, m.Due))
		}
		f.equal("states", got, []string{"1 0 true 0", "2 1 false 0", "3 0 false 0", fmt.Sprint("4 2 false ", in(59*time.Minute))})
		f.equal("records", f.records(), before)
		f.equal("last use", f.describe("q").Accessed, accessed)

		c := f.connect()
		page := c.Answer(broker.Browse{Address: at("q"), From: 2, Count: 2})
		f.equal("a page", []uint64{page.Shown[0].Sequence, page.Shown[1].Sequence, page.Next}, []uint64{2, 3, 4})
		f.equal("after the last", c.Answer(broker.Browse{Address: at("q"), From: 4, Count: 2}).Next, uint64(0))
		c.Refusal(broker.Browse{Address: at("q"), Count: 1, Selector: "n ="}, jms.Invalid)
		c.Refusal(broker.Browse{Address: at("missing"), Count: 1}, jms.NotFound)
	})
}

// watchedStore counts the bodies that are asked of the disk.
type watchedStore struct {
	broker.DurableStore
	loaded *atomic.Int64
}

func (s watchedStore) Load(bodies []op.BodyID, done func()) {
	s.loaded.Add(int64(len(bodies)))
	s.DurableStore.Load(bodies, done)
}

func (s watchedStore) Glance(bodies []op.BodyID, done func()) {
	s.loaded.Add(int64(len(bodies)))
	s.DurableStore.Glance(bodies, done)
}

func TestBrowsingADeepQueueReadsOnlyWhatItLooksAtAndSparesTheCache(t *testing.T) {
	const depth = 6000 // of 1 KiB, with a cache of 1 MiB
	var loaded atomic.Int64
	withBroker(t, func(cfg *broker.Config) { cfg.Durable = watchedStore{cfg.Durable, &loaded} }, func(f *fixture) {
		f.fillNumbered("deep", depth, 1024)
		f.restart()
		f.fillNumbered("live", 300, 1024)
		c := f.connect()
		f.equal("from the middle", c.Answer(broker.Browse{Address: at("deep"), From: 3000, Count: 3}).Next, uint64(3003))
		f.equal("bodies read", loaded.Load(), int64(3))

		var found []uint64
		turns := 0
		for r := (broker.Browse{Address: at("deep"), From: 1, Count: 10, Selector: "n IN ('7', '5999')"}); r.From != 0; turns++ {
			answer := c.Answer(r)
			for _, m := range answer.Shown {
				found = append(found, m.Sequence)
			}
			r.From = answer.Next
		}
		f.equal("found", found, []uint64{7, 5999})
		f.equal("turns", turns, depth/queue.SearchSteps+1)

		loaded.Store(0)
		f.equal("live messages", len(c.Texts("live")), 300)
		f.equal("live bodies read again", loaded.Load(), int64(0))
	})
}

func TestPublishIsAnsweredOnceStoredAndRefusedWhenFull(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("q", jms.Settings{MaxSize: 500, DetectDuplicates: true})
		c, resume := f.connect(), f.stall()
		first := broker.Publish{Address: at("q"), Message: brokertest.Message("a", "JMSMessageID", "1")}
		c.Ask(first, 0)
		f.equal("quiet before the disk answers", c.Quiet(), true)
		resume()
		c.Expect(broker.Answered)
		f.equal("a duplicate", c.Answer(first).Count, 0)
		f.publish("q", brokertest.Message(strings.Repeat("b", 500)))
		c.Refusal(broker.Publish{Address: at("q"), Message: brokertest.Message("c")}, jms.LimitExceeded)
		c.Refusal(broker.Publish{Address: at("missing"), Message: brokertest.Message("c")}, jms.NotFound)
		f.restart()
		f.equal("stored", len(f.browse("q")), 2)
	})
}

func TestPurgeAndDeadLetterTakeAllThatIsNotLocked(t *testing.T) {
	for want, step := range map[int]func(jms.Selection) broker.Request{0: purging("q"), 3: settingAside("q")} {
		withBroker(t, nil, func(f *fixture) {
			c, locked := f.inEachState()
			f.wantWork(step, allMessages, jms.Progress{Count: 3, Skipped: 1})
			settle(c, locked, jms.Complete)
			f.pass(2 * time.Hour)
			f.wantPeeked("q")
			f.restart()
			f.wantPeeked("q")
			f.equal("dead letters", len(f.connect().Texts("q"+deadLetters)), want)
			f.wantWork(resubmitting("q"+deadLetters), allMessages, jms.Progress{Count: want})
			f.equal("ready again", len(f.connect().Texts("q")), want)
		})
	}
}

func TestASelectionIsBySelectorOrSequenceNumbersOrBoth(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fillNumbered("q", 7, 0)
		f.wantWork(purging("q"), jms.Selection{Sequences: []uint64{}}, jms.Progress{})
		f.wantWork(purging("q"), jms.Selection{Sequences: []uint64{7, 0, 99, 7, 1<<64 - 1}}, jms.Progress{Count: 1})
		f.wantWork(purging("q"), jms.Selection{Sequences: []uint64{1, 1<<64 - 1}, Cursor: "1-2-0-ffffffffffffffff"}, jms.Progress{Count: 1})
		f.wantWork(purging("q"), jms.Selection{Selector: "n = '3'"}, jms.Progress{Count: 1})
		c := f.connect()
		c.Answer(broker.DeadLetter{Address: at("q"), Selection: jms.Selection{Selector: "n <> '4'", Sequences: []uint64{4, 5}}, Reason: "stuck"})
		f.wantTexts("q", "2", "4", "6")
		f.wantDeadLetter("q", "stuck")
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 3})
		f.wantWork(resubmitting("q"+deadLetters), jms.Selection{Selector: "DeadLetterReason = 'stuck'"}, jms.Progress{Count: 1})
		f.wantWork(purging("q"+deadLetters), jms.Selection{Selector: "DeadLetterReason = 'DeadLetteredByOperator'"}, jms.Progress{Count: 3})
		f.wantTexts("q", "5")
	})
}

func TestAWorkThatMakesNoSenseIsRefused(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fillNumbered("q", queue.SearchSteps+1, 0)
		f.declare("t/Subscriptions/s", jms.Settings{})
		c := f.connect()
		cursor := c.Answer(purging("q")(allMessages)).Progress.Cursor
		c.Answer(broker.Delete{Address: at("q")})
		c.SendAll("q", "new")
		for _, bad := range []struct {
			broker.Request
			jms.Code
			hint string
		}{
			{purging("q")(jms.Selection{Cursor: cursor}), jms.Invalid, "made again"},
			{purging("q")(jms.Selection{Cursor: "1-2"}), jms.Invalid, "no cursor"},
			{purging("q")(jms.Selection{Selector: "n ="}), jms.Invalid, "selector"},
			{purging("q")(jms.Selection{Sequences: make([]uint64, jms.MaxSequences+1)}), jms.Invalid, "over the limit"},
			{purging("t")(jms.Selection{Sequences: []uint64{1}}), jms.Invalid, "its own sequence numbers"},
			{purging("t.*")(allMessages), jms.NotAllowed, "wildcard"},
			{purging("missing")(allMessages), jms.NotFound, "does not exist"},
			{purging(temporary(c, jms.Queue).Address().Name)(allMessages), jms.NotAllowed, "temporary"},
			{settingAside("q" + deadLetters)(allMessages), jms.NotAllowed, "dead letters already"},
			{settingAside("t")(allMessages), jms.NotAllowed, "is a topic"},
			{resubmitting("t")(allMessages), jms.NotAllowed, "is a topic"},
		} {
			if text := c.Refusal(bad.Request, bad.Code); !strings.Contains(text, bad.hint) {
				f.Errorf("%q does not say %q", text, bad.hint)
			}
		}
		f.wantTexts("q", "new")
	})
}

func TestAWorkEndsThoughMessagesArriveAndComeBack(t *testing.T) {
	const depth = 2*queue.SearchSteps + 1
	withBroker(t, nil, func(f *fixture) {
		f.fillNumbered("q", depth, 0)
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: depth})
		p, steps := f.work(resubmitting("q"+deadLetters), allMessages, func() { f.work(settingAside("q"), allMessages, nil) })
		f.equal("resubmitted, and steps", []int{p.Count, steps}, []int{depth, 3})

		f.fillNumbered("r", depth, 0)
		p, steps = f.work(purging("r"), allMessages, func() { f.fillNumbered("r", queue.SearchSteps, 0) })
		f.equal("purged, and left", []int{p.Count, f.describe("r").Active}, []int{depth, steps * queue.SearchSteps})
	})
}

func TestPurgingATopicTakesWhatItsSubscriptionsHadAtTheStart(t *testing.T) {
	const depth = queue.SearchSteps + 10
	withBroker(t, nil, func(f *fixture) {
		for _, address := range []string{"t/Subscriptions/a", "q", "other/Subscriptions/a", "t/Subscriptions/b"} {
			f.declare(address, jms.Settings{})
		}
		f.fillNumbered("t", depth, 0)
		f.publish("t", brokertest.Scheduled(in(time.Hour), "scheduled"))
		f.publish("other", brokertest.Message("other"))
		f.wantWork(settingAside("t/Subscriptions/b"), jms.Selection{Sequences: []uint64{1}}, jms.Progress{Count: 1})
		f.restart() // so that the selector has to read from the disk
		p, steps := f.work(purging("t"), jms.Selection{Selector: "n IS NULL OR n <> '2'"}, func() {
			f.pass(time.Millisecond)
			f.publish("t", brokertest.Message("late"))
		})
		f.equal("purged", p.Count, 1+(depth-1)+(depth-2))
		f.pass(2 * time.Hour)
		left := append([]string{"2"}, slices.Repeat([]string{"late"}, steps)...)
		f.wantTexts("t/Subscriptions/a", left...)
		f.wantTexts("t/Subscriptions/b", left...)
		f.wantTexts("t/Subscriptions/b"+deadLetters, "1")
		f.wantTexts("other/Subscriptions/a", "other")
	})
}

func TestAResubmittedMessageStartsAfreshInItsOwnSubscription(t *testing.T) {
	const s = "t/Subscriptions/s"
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{DetectDuplicates: true})
		f.create(s, jms.Settings{MaxDeliveries: 2}, sqlRule("sale", "", "SET price = 5; REMOVE secret"))
		f.create("t/Subscriptions/other", jms.Settings{})
		f.publish("t", brokertest.Message("a", "JMSMessageID", "1", "secret", "x", "colour", "red"))
		c := f.connect()
		failTwice := func() {
			l := c.Consumer(s, peekLock, 2)
			for count := range uint32(2) {
				e := f.delivered(c, "a")
				f.equal("count", e.Delivery.Count, count)
				f.equal("properties", propertiesOf(e), map[string]string{"colour": "red", "price": "5", "RuleName": "sale"})
				settle(c, e, jms.Abandon)
			}
			c.Detach(l)
			f.wantDeadLetter(s, "MaxDeliveryCountExceeded")
		}
		failTwice()
		f.wantWork(resubmitting(s+deadLetters), allMessages, jms.Progress{Count: 1})
		f.restart()
		f.wantPeeked(s + deadLetters)
		f.wantTexts("t/Subscriptions/other", "a")
		c = f.connect()
		failTwice()

		c.Consumer(s+deadLetters, peekLock, 1)
		f.delivered(c, "a")
		f.wantWork(resubmitting(s+deadLetters), allMessages, jms.Progress{Skipped: 1})
	})
}

func TestAResubmittedMessageHasAFreshLife(t *testing.T) {
	const never = 0
	for name, test := range map[string]struct {
		own, absolute, entity time.Duration
		// life is by the broker, and told is the absolute expiry that a JMS client reads.
		life, told time.Duration
	}{
		"as JMS sends it":       {own: time.Minute, absolute: time.Minute, life: time.Minute, told: time.Minute},
		"only an absolute time": {absolute: time.Minute, life: time.Minute, told: time.Minute},
		"one that is ahead":     {absolute: 3 * time.Hour, entity: time.Minute, life: time.Minute, told: 2 * time.Hour},
		"the queue's":           {entity: time.Minute, life: time.Minute, told: never},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				f.create("q", jms.Settings{Expired: jms.DeadLetterExpired, TimeToLive: test.entity})
				f.publish("q", drafted("a", func(d *message.Draft) {
					if d.Header.TTL = uint32(test.own.Milliseconds()); test.absolute != never {
						d.Properties.Created, d.Properties.AbsoluteExpiry = in(0), in(test.absolute)
					}
				}))
				for range 2 {
					f.pass(time.Hour)
					f.wantDeadLetter("q", "TTLExpiredException")
					f.wantWork(resubmitting("q"+deadLetters), allMessages, jms.Progress{Count: 1})
					d := f.browse("q")[0].Delivery
					f.equal("life", d.Expires.Sub(d.Enqueued), test.life)
					if told := message.Read(&d).Properties.AbsoluteExpiry; test.told == never {
						f.equal("absolute expiry", told, jms.Time(0))
					} else {
						f.equal("absolute expiry", told, in(test.told))
					}
					if test.told > time.Hour {
						test.told -= time.Hour
					}
				}
			})
		})
	}
}

func TestAResubmittedMessageKeepsItsPriorityAndItsSession(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("q", jms.Settings{})
		f.publish("q", drafted("low", func(d *message.Draft) { d.Properties.GroupID = "g" }))
		f.publish("q", drafted("high", func(d *message.Draft) { d.Header.Priority, d.Properties.GroupID = 9, "g" }))
		f.publish("q", brokertest.Message("no session"))
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 3})
		f.update("q", jms.Settings{RequiresSession: true})
		f.publish("q", brokertest.Message("newer", "JMSXGroupID", "g"))
		p, _ := f.work(resubmitting("q"+deadLetters), allMessages, nil)
		if p.Count != 2 || p.Refused != 1 || !strings.Contains(p.Refusal, "message 3: the entity requires sessions") {
			f.Errorf("the progress is %+v", p)
		}
		f.restart()
		c := f.connect()
		f.equal("the session", textsOf(c.Drain(f.accept(c, jms.SessionRequest{Next: true}, "g", 0), 0)), []string{"high", "newer", "low"})
		f.wantDeadLetter("q", "DeadLetteredByOperator")
	})
}

func TestAResubmittedMessageGoesToTheConsumerOfItsGroup(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		owner, other := f.connect(), f.connect()
		owner.Put(owner.Producer("q"), "a", "JMSXGroupID", "g")
		l := owner.Consumer("q", peekLock, 1)
		settle(owner, f.delivered(owner, "a"), jms.DeadLetter)
		other.Consumer("q", peekLock, 1)
		f.wantWork(resubmitting("q"+deadLetters), allMessages, jms.Progress{Count: 1})
		f.equal("the other is quiet", other.Quiet(), true)
		f.equal("the group's consumer", textsOf(owner.Drain(l, 1)), []string{"a"})
	})
}

func TestResubmitWaitsForRoomAndForTheQueueToTakeMessages(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fillNumbered("q", 2, 100)
		f.wantWork(settingAside("q"), jms.Selection{Sequences: []uint64{1}}, jms.Progress{Count: 1})
		all := resubmitting("q" + deadLetters)(allMessages)
		f.update("q", jms.Settings{MaxSize: 100})
		f.connect().Refusal(all, jms.LimitExceeded)
		f.update("q", jms.Settings{Status: jms.SendDisabled})
		f.connect().Refusal(all, jms.Disabled)
		// Dead letters count toward the quota, and must not keep themselves out.
		f.wantWork(purging("q"), allMessages, jms.Progress{Count: 1})
		f.update("q", jms.Settings{MaxSize: 100, Status: jms.ReceiveDisabled})
		f.equal("resubmitted", f.connect().Answer(all).Progress.Count, 1)
	})
}

func TestAMessageThatCouldNotBeForwardedIsForwardedOnceResubmitted(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("to", jms.Settings{Status: jms.SendDisabled})
		f.create("q", jms.Settings{ForwardTo: "to"})
		f.publish("q", brokertest.Message("a"))
		for range 6 { // more often than a message may hop
			synctest.Wait()
			f.wantDeadLetter("q", "ForwardingFailed")
			f.wantWork(resubmitting("q"+deadLetters), allMessages, jms.Progress{Count: 1})
		}
		synctest.Wait()
		f.update("to", jms.Settings{})
		f.wantWork(resubmitting("q"+deadLetters), allMessages, jms.Progress{Count: 1})
		f.wantTexts("to", "a")
	})
}

func TestForwardedDeadLettersGoBackToTheirSources(t *testing.T) {
	const shared, s = "ActiveMQ.DLQ", "t/Subscriptions/s"
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.ForwardDeadLettersTo = shared }, func(f *fixture) {
		for _, source := range []string{"q", "gone", s} {
			f.declare(source, jms.Settings{})
			f.publish(at(source).Name, brokertest.Message(source))
			f.wantWork(settingAside(source), allMessages, jms.Progress{Count: 1})
		}
		c := f.connect()
		c.Answer(broker.Delete{Address: at("gone")})
		f.publish(shared, brokertest.Message("sent here", "DeadLetterSource", "q"))
		c.Consumer("/topic/q", peekLock, 1)
		f.publish("/topic/q", brokertest.Message("of a non-durable subscription"))
		settle(c, c.Expect(broker.Delivered), jms.DeadLetter)

		// One that fails in the shared queue too goes back there first, and still knows its source.
		f.wantWork(settingAside(shared), jms.Selection{Sequences: []uint64{1}}, jms.Progress{Count: 1})
		f.wantWork(resubmitting(shared+deadLetters), allMessages, jms.Progress{Count: 1})
		f.wantWork(resubmitting(shared), allMessages, jms.Progress{
			Count: 2, Refused: 3, Refusal: `message 2: its source "gone" was deleted, or is a temporary queue or a non-durable subscription`,
		})
		f.restart()
		f.wantTexts(shared, "gone", "sent here", "of a non-durable subscription")
		for _, source := range []string{"q", s} {
			f.wantTexts(source, source)
			f.equal("properties", len(shownProperties(f.browse(source)[0].Delivery)), 0)
		}
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 1})
		f.equal("forwarded again", len(f.browse(shared)), 4)
	})
}

func TestADeadLetterIsNoDuplicateWhereItIsForwarded(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		const dead = "dead/Subscriptions/s"
		f.create("/topic/dead", jms.Settings{DetectDuplicates: true})
		f.create(dead, jms.Settings{})
		f.create("q", jms.Settings{ForwardDeadLettersTo: "dead"})
		f.publish("q", brokertest.Message("a", "JMSMessageID", "1"))
		for range 2 {
			f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 1})
			synctest.Wait()
			f.wantWork(resubmitting(dead), allMessages, jms.Progress{Count: 1})
		}
		f.wantTexts("q", "a")
	})
}

func TestAnOperatorNeitherResubmitsNorSeesBeyondItsRights(t *testing.T) {
	own, err := access.ParsePattern("own.*")
	if err != nil {
		t.Fatal(err)
	}
	user := &access.User{Grants: map[string]access.Grants{access.EveryNamespace: {access.Manage: {own}}}}
	user.Secrets[jms.Password] = "hash"
	policy := &access.Policy{Users: map[string]*access.User{"u": user}}
	withBroker(t, func(cfg *broker.Config) {
		cfg.Policy, cfg.Defaults.ForwardDeadLettersTo = func() *access.Policy { return policy }, "own.dead"
	}, func(f *fixture) {
		admin := brokertest.ConnectAs(f, f.broker, broker.Self)
		for _, source := range []string{"own.q", "private"} {
			admin.SendAll(source, source)
			admin.Answer(settingAside(source)(allMessages))
		}
		admin.Consumer("own.t/Subscriptions/own", peekLock, 0)
		admin.Consumer("*.t/Subscriptions/private", peekLock, 0)

		c := brokertest.ConnectAs(f, f.broker, broker.Client{Identity: policy.Identify("u", jms.Password)})
		if p := c.Answer(resubmitting("own.dead")(allMessages)).Progress; p.Count != 1 || !strings.Contains(p.Refusal, `right on "private"`) {
			f.Errorf("the progress is %+v", p)
		}
		r := broker.TestRules{Address: at("own.t"), Message: brokertest.Message(""), Page: jms.Page{Top: 10}}
		f.equal("verdicts", []int{len(c.Answer(r).Verdicts), len(admin.Answer(r).Verdicts)}, []int{1, 2})
	})
}

func TestResubmitIsAllOrNothingAcrossACrash(t *testing.T) {
	const count = 900
	for _, settings := range []jms.Settings{{}, {Express: true}} {
		for steps, answered := 0, false; !answered; steps++ {
			withBroker(t, nil, func(f *fixture) {
				f.create("/topic/t", settings)
				// The changes make the step's group span records.
				f.create("t/Subscriptions/s", jms.Settings{}, sqlRule("r", "", "SET note = '"+strings.Repeat("x", 100)+"'"))
				f.fillNumbered("t", count, 0)
				f.wantWork(settingAside("t/Subscriptions/s"), allMessages, jms.Progress{Count: count})
				f.pass(time.Second)
				f.journal.CrashAfter(steps)
				_, err := f.broker.Call(f.Context(), broker.Client{}, resubmitting("t/Subscriptions/s"+deadLetters)(allMessages))
				f.restart()
				d := f.describe("t/Subscriptions/s")
				if answered = err == nil; d.Active+d.DeadLetters != count || (d.Active != count && (answered || d.Active != 0)) || (answered && steps < 2) {
					f.Fatalf("after %d steps and the error %v, there are %d messages and %d dead letters", steps, err, d.Active, d.DeadLetters)
				}
			})
		}
	}
}

func TestAnExpressMessageThatIsOnlyInMemoryCanBeResubmitted(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("q", jms.Settings{Express: true})
		f.connect().SendAll("q", "a", "b")
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 2})
		f.wantWork(resubmitting("q"+deadLetters), jms.Selection{Sequences: []uint64{2}}, jms.Progress{Count: 1})
		f.pass(time.Second)
		f.restart()
		f.wantTexts("q", "b")
		f.wantTexts("q"+deadLetters, "a")
	})
}
