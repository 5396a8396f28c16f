package broker_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// importOf numbers the texts from after the given sequence number.
func importOf(address string, after uint64, texts ...string) broker.Import {
	r := broker.Import{Address: at(address), From: jms.Bookmark{Name: "b", Sequence: after}}
	for i, text := range texts {
		r.Messages = append(r.Messages, broker.Imported{Message: brokertest.Message(text), Sequence: after + 1 + uint64(i)})
	}
	return r
}

func (f *fixture) wantBookmark(want uint64) {
	f.Helper()
	f.equal("the bookmark", f.connect().Answer(broker.GetBookmark{Name: "b"}).Bookmarks[0].Sequence, want)
}

func TestAnImportBehindOneThatFellShortIsRefused(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxSize: 1500})
		long, c := strings.Repeat("x", 1000), f.connect()
		c.Ask(importOf("q", 0, long, long, "3"), 0)
		c.Ask(broker.DeleteMessages{Address: at("q"), Count: 2, Before: jms.EndOfTime}, 0)
		c.Ask(importOf("q", 3, "4"), 0)
		f.equal("taken", c.Expect(broker.Answered).Answer.Count, 2)
		c.Expect(broker.Answered)
		_ = c.ExpectError(broker.Answered, jms.InUse)

		c.Answer(importOf("q", 2, "3", long, long))
		c.Refusal(importOf("q", 5, "6"), jms.LimitExceeded)
		f.restart()
		f.wantBookmark(5)
		f.wantTexts("q", "3", long, long)
	})
}

func TestAFullStoreStopsAnImportButNoBookmark(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.capacity = 1 << 20
		f.restart()
		long, c := strings.Repeat("x", 300<<10), f.connect()
		f.equal("taken", c.Answer(importOf("q", 0, long, long, long, "small")).Count, 2)
		c.Refusal(importOf("q", 2, long, "small"), jms.LimitExceeded)
		f.wantBookmark(2)
		c.Answer(broker.SetBookmark{Bookmark: jms.Bookmark{Name: "other", Sequence: 1}})
	})
}

func TestAnImportIsSeenOnlyOnceItsBookmarkIsStored(t *testing.T) {
	for name, address := range map[string]string{"express": "/queue/e", "non-durable": "/topic/t"} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				f.declare("/queue/e", jms.Settings{Express: true})
				importer, reader := f.connect(), f.connect()
				reader.Consumer(address, receiveAndDelete, 2)
				importer.Answer(importOf(address, 0, "1"))
				reader.Expect(broker.Delivered)

				resume := f.stall()
				importer.Ask(importOf(address, 1, "2"), 0)
				f.equal("quiet", importer.Quiet() && reader.Quiet(), true)
				resume()
				f.equal("text", brokertest.Text(reader.Expect(broker.Delivered)), "2")
				f.restart()
				f.wantBookmark(2)
			})
		})
	}
}

func TestAnImportThatNobodyGetsMovesItsBookmark(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Answer(importOf("/topic/t", 0, "1"))
		repeat := importOf("q", 1, "", "")
		for i := range repeat.Messages {
			repeat.Messages[i].Message = brokertest.Message("once", "_AMQ_DUPL_ID", "a")
		}
		c.Answer(repeat)
		f.restart()
		f.wantBookmark(3)
		f.wantTexts("q", "once")
	})
}

func TestWhatATargetCanNeverTakeIsDeadLettered(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxMessageSize = 2000 }, func(f *fixture) {
		f.declare("sessions", jms.Settings{RequiresSession: true})
		f.declare("/topic/t", jms.Settings{MaxMessageSize: 500})
		f.declare("t/Subscriptions/s", jms.Settings{})
		for i, test := range []struct {
			to, from, text, why string
			flaw                error
		}{
			{to: "sessions", from: "sessions", text: "a", why: "no session id"},
			{to: "/topic/t", from: "t/Subscriptions/s", text: strings.Repeat("x", 600), why: "limit of 500"},
			{to: "q", from: "q", text: strings.Repeat("x", 3000), why: "limit of 2000"},
			{to: "r", from: "r", text: "a", why: "a flaw", flaw: jms.Errorf(jms.Malformed, "a flaw")},
		} {
			r := importOf(test.to, uint64(i), test.text)
			r.Messages[0].Flaw = test.flaw
			refusal := f.connect().Answer(r).Refusals[0]
			f.restart()
			f.wantTexts(test.from)
			dead := f.connect().Browse(test.from + "/$DeadLetterQueue")
			f.equal("dead letters", len(dead), 1)
			properties := map[string]string{}
			m := message.Read(&dead[0].Delivery)
			for name, value := range m.Application() {
				properties[name] = value.String()
			}
			f.equal("properties", properties, map[string]string{jms.ReasonProperty: "ImportFailed", jms.DescriptionProperty: refusal.Error()})
			f.equal(refusal.Error(), strings.Contains(refusal.Error(), test.why), true)
		}
	})
}

func TestBookmarksAreCountedAndCanBeDropped(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		for i := range jms.MaxBookmarks {
			c.Ask(broker.SetBookmark{Bookmark: jms.Bookmark{Name: strconv.Itoa(i), Sequence: 1}}, 0)
		}
		for range jms.MaxBookmarks {
			c.Expect(broker.Answered)
		}
		c.Refusal(importOf("q", 0, "1"), jms.LimitExceeded)
		c.Answer(broker.SetBookmark{Bookmark: jms.Bookmark{Name: "0"}})
		f.restart()
		f.equal("the first", f.connect().Answer(broker.ListBookmarks{}).Bookmarks[0].Name, "1")
		f.connect().Answer(importOf("q", 0, "1"))
	})
}

func TestAPatientConsumerUsesUpNoDelivery(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxDeliveries: 1, LockDuration: time.Second})
		f.connect().SendAll("q", "head")
		for range 3 {
			c := f.connect()
			c.Consumer("q", jms.ConsumerOptions{Patient: true}, 1)
			c.Expect(broker.Delivered)
			f.pass(time.Hour)
			f.restart()
		}
		f.wantTexts("q", "head")
	})
}
