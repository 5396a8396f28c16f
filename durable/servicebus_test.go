package durable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/queue"
)

// TestSessionsRulesAndForwardsAcrossCrashes crashes a store that checkpoints and
// reclaims all the time. Messages go through a topic's rules and a forward into
// sessions, where they are completed or deferred, while rules and states change.
func TestSessionsRulesAndForwardsAcrossCrashes(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := &ledger{T: t, random: rand.New(rand.NewPCG(seed, 0)), allowed: map[string][]string{}}
				journal := memjournal.New(recordSize)
				for range 30 {
					b, c := start(t, journal)
					l.Client = c
					l.check()
					journal.CrashAfter(l.random.IntN(400))
					for l.step() {
					}
					_ = b.Close()
					journal = journal.Clone()
				}
				if first, last, _ := journal.Bounds(t.Context()); first < last/2 {
					t.Errorf("the records from %d to %d are still there", first, last)
				}
			})
		})
	}
}

var (
	sessionQueue = brokertest.Address("sessions")
	ruled        = brokertest.Address("t/Subscriptions/s")
	sessionIDs   = []string{"a", "b", "c"}
)

// ledger knows what each message, state and rule may be after a crash: what was
// confirmed, or what was asked for after that. The empty text means absent.
type ledger struct {
	*testing.T
	*brokertest.Client
	random  *rand.Rand
	count   int
	allowed map[string][]string
}

// await reports whether the next event comes, as it must unless the broker has failed.
func (l *ledger) await(kind broker.EventKind) bool {
	e := l.Next()
	if e.Kind != broker.Ended && (e.Kind != kind || e.Err != nil) {
		l.Fatalf("got an event of kind %d with the error %v, want kind %d", e.Kind, e.Err, kind)
	}
	return e.Kind == kind
}

// change awaits the confirmation that a key has a value.
func (l *ledger) change(key, value string, confirmation broker.EventKind) bool {
	if l.allowed[key] == nil {
		l.allowed[key] = []string{""}
	}
	l.allowed[key] = append(l.allowed[key], value)
	ok := l.await(confirmation)
	if ok {
		l.allowed[key] = []string{value}
	}
	return ok
}

func (l *ledger) step() bool {
	l.count++
	session := sessionIDs[l.random.IntN(len(sessionIDs))]
	switch l.random.IntN(4) {
	case 0:
		return l.changeRule("rule " + strconv.Itoa(l.random.IntN(20)))
	case 1:
		return l.visit(session)
	}
	producer := l.OpenProducer(brokertest.Address("t"), jms.ProducerOptions{}, nil)
	if !l.await(broker.Opened) {
		return false
	}
	l.Send(broker.Send{Link: producer, Message: brokertest.Message(textOf(l.count), "shop", session)}, 0)
	return l.change("message "+strconv.Itoa(l.count), session, broker.Sent)
}

func (l *ledger) changeRule(name string) bool {
	exists := slices.ContainsFunc(l.allowed[name], func(text string) bool { return text != "" })
	if exists && l.random.IntN(2) == 0 {
		l.Ask(broker.DeleteRule{Address: ruled, Name: name}, 0)
		return l.change(name, "", broker.Answered)
	}
	filter := jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: fmt.Sprint("never = ", l.count)}}
	l.Ask(broker.PutRule{Address: ruled, Rule: jms.Rule{Name: name, Filter: filter}, Replace: exists}, 0)
	return l.change(name, filter.SQL.Text, broker.Answered)
}

// visit sets a session's state, and settles its messages.
func (l *ledger) visit(session string) bool {
	consumer := l.OpenConsumer(sessionQueue, jms.ConsumerOptions{Session: &jms.SessionRequest{ID: session}}, nil)
	if !l.await(broker.Opened) {
		return false
	}
	// The last session's state is set rarely, so that it has to be copied forward.
	if session != "c" || l.random.IntN(100) == 0 {
		state := []byte(textOf(l.count))
		if l.random.IntN(4) == 0 {
			state = nil
		}
		if l.Ask(broker.SetSessionState{Address: sessionQueue, Session: session, State: state}, 0); !l.change("state "+session, string(state), broker.Answered) {
			return false
		}
	}
	for seen := uint32(0); ; seen++ {
		l.Flow(consumer, seen, 1, true)
		e := l.Next()
		if e.Kind != broker.Delivered {
			l.CloseLink(consumer)
			return e.Kind == broker.Drained && l.Next().Kind == broker.Closed
		}
		action, value := jms.Complete, ""
		if l.random.IntN(30) == 0 {
			action, value = jms.Defer, session+" deferred"
		}
		if !l.await(broker.Drained) {
			return false
		}
		if l.SettleAndConfirm(brokertest.Settlement(e, action), 0); !l.change(l.keyOf(e.Delivery), value, broker.Settled) {
			return false
		}
	}
}

func (l *ledger) keyOf(d jms.Delivery) string {
	return "message " + strconv.Itoa((&history{T: l.T}).idOf(broker.Event{Delivery: d}))
}

func (l *ledger) check() {
	if l.count == 0 {
		l.Answer(broker.Declare{Entities: []jms.Declaration{
			{Address: sessionQueue, Settings: jms.Settings{RequiresSession: true}},
			{Address: ruled, Settings: jms.Settings{ForwardTo: sessionQueue.Name}, Rules: []jms.Rule{
				{Name: "route", Action: jms.Expression{Text: "SET sys.SessionId = shop"}},
			}},
		}})
	}
	synctest.Wait() // for the forwards that the crash came before
	found := map[string][]string{}
	for _, r := range l.Answer(broker.ListRules{Address: ruled, Page: jms.Page{Top: 100}}).Rules {
		if r.Name != "route" {
			found[r.Name] = []string{r.Filter.SQL.Text}
		}
	}
	for _, session := range sessionIDs {
		consumer := l.Consumer(sessionQueue.Name, jms.ConsumerOptions{Session: &jms.SessionRequest{ID: session}}, 0)
		found["state "+session] = []string{string(l.Answer(broker.GetSessionState{Address: sessionQueue, Session: session}).State)}
		l.Detach(consumer)
		for _, d := range l.Answer(broker.Peek{Address: sessionQueue, Count: queue.MaxPeek, Session: &session}).Deliveries {
			found[l.keyOf(d)] = append(found[l.keyOf(d)], session+strings.Repeat(" deferred", int(d.State)))
		}
	}
	for key, values := range found {
		if len(values) != 1 || (!slices.Contains(l.allowed[key], values[0]) && (values[0] != "" || l.allowed[key] != nil)) {
			l.Fatalf("%s is %.40q, want one of %.40q", key, values, l.allowed[key])
		}
	}
	for key, values := range l.allowed {
		if found[key] == nil && !slices.Contains(values, "") {
			l.Fatalf("%s is lost", key)
		}
	}
	l.allowed = found
}

// TestAnExpressCrashLosesOnlyTheLastSecond runs a consumer that is sometimes
// prompt and sometimes not, so that some messages are stored and some never are.
func TestAnExpressCrashLosesOnlyTheLastSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random, journal := rand.New(rand.NewPCG(1, 0)), memjournal.New(recordSize)
		h := &history{T: t}
		sent, completed := map[int]time.Time{}, map[int]time.Time{}
		var lastSeq uint64
		for range 30 {
			b, c := start(t, journal)
			c.Answer(broker.Declare{Entities: []jms.Declaration{{Address: brokertest.Address("q"), Settings: jms.Settings{Express: true}}}})
			horizon, there := time.Now().Add(-queue.ExpressLimit), map[int]time.Time{}
			for _, e := range c.Browse("q") {
				id := h.idOf(e)
				if at, ok := completed[id]; ok && at.Before(horizon) {
					t.Fatalf("message %d is back", id)
				}
				there[id] = time.Time{}
			}
			for id, at := range sent {
				if _, ok := there[id]; !ok && completed[id].IsZero() && at.Before(horizon) {
					t.Fatalf("message %d is lost", id)
				}
			}
			sent, completed = there, map[int]time.Time{}

			producer, consumer := c.Producer("q"), c.Consumer("q", jms.ConsumerOptions{}, 0)
			for seen, steps := uint32(0), 100+random.IntN(300); steps > 0; steps-- {
				<-time.After(time.Duration(random.IntN(40)) * time.Millisecond)
				if len(sent) == len(completed) || random.IntN(100) < 48 {
					h.sent++
					c.Put(producer, textOf(h.sent))
					sent[h.sent] = time.Now()
					continue
				}
				c.Flow(consumer, seen, 1, false)
				e := c.Expect(broker.Delivered)
				if id := h.idOf(e); !sent[id].IsZero() {
					if e.Delivery.Sequence <= lastSeq {
						t.Fatalf("the sequence number %d follows %d", e.Delivery.Sequence, lastSeq)
					}
					lastSeq = e.Delivery.Sequence
				}
				c.Written(consumer, &e.Delivery)
				c.SettleAndConfirm(brokertest.Settlement(e, jms.Complete), 0)
				c.Expect(broker.Settled)
				seen, completed[h.idOf(e)] = seen+1, time.Now()
			}
			journal = journal.Clone()
			_ = b.Close()
		}
		if first, last, _ := journal.Bounds(t.Context()); first < last/2 {
			t.Errorf("the records from %d to %d are still there", first, last)
		}
	})
}
