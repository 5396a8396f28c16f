package broker_test

import (
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

var (
	peekLock         = jms.ConsumerOptions{}
	serviceBus       = jms.ConsumerOptions{LockDuration: time.Minute, KeepLocks: true, Ungrouped: true}
	receiveAndDelete = jms.ConsumerOptions{ReceiveAndDelete: true}
)

// fixture is a broker on a fake clock, which can be crashed.
type fixture struct {
	*testing.T
	configure func(*broker.Config)
	journal   *memjournal.Journal
	capacity  int64
	broker    *broker.Broker
}

// withBroker runs a test in a synctest bubble. configure may be nil.
func withBroker(t *testing.T, configure func(*broker.Config), test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, configure: configure, journal: memjournal.New(64 << 10), capacity: 1 << 30}
		f.restart()
		test(f)
	})
}

// restart starts a new broker on what is stored now, as after a crash.
func (f *fixture) restart() { f.startOn(f.journal.Clone()) }

func (f *fixture) startOn(journal *memjournal.Journal) {
	f.journal = journal
	f.broker = brokertest.New(f, func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: f.journal, Capacity: f.capacity, CacheSize: 1 << 20})
		if f.configure != nil {
			f.configure(cfg)
		}
	})
}

func (f *fixture) connect() *brokertest.Client { return brokertest.Connect(f, f.broker) }

// stall keeps the disk from answering until resume is called.
func (f *fixture) stall() (resume func()) {
	synctest.Wait()
	resume = f.journal.Stall()
	f.Cleanup(resume)
	return resume
}

// pass moves the fake clock.
func (f *fixture) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func (f *fixture) records() uint64 {
	synctest.Wait()
	_, last, _ := f.journal.Bounds(f.Context())
	return last
}

// counts returns the delivery count of each ready message.
func (f *fixture) counts(address string) (counts []uint32) {
	for _, e := range f.connect().Browse(address) {
		counts = append(counts, e.Delivery.Count)
	}
	return counts
}

func (f *fixture) wantTexts(address string, want ...string) {
	f.Helper()
	f.equal(address, f.connect().Texts(address), want)
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) connectAs(id string) *brokertest.Client {
	return brokertest.ConnectAs(f, f.broker, broker.Client{ID: id})
}

func (f *fixture) declare(address string, settings jms.Settings) {
	f.Helper()
	f.connect().Answer(broker.Declare{Entities: []jms.Declaration{{Address: brokertest.Address(address), Settings: settings}}})
}

// create is declare for an entity that must be new.
func (f *fixture) create(address string, settings jms.Settings, rules ...jms.Rule) {
	f.Helper()
	f.connect().Answer(broker.Create{Declaration: jms.Declaration{Address: at(address), Settings: settings, Rules: rules}})
}

func (f *fixture) update(address string, settings jms.Settings) {
	f.Helper()
	f.connect().Answer(broker.Update{Address: at(address), Change: func(jms.Settings) (jms.Settings, error) { return settings, nil }})
}

func (f *fixture) describe(address string) jms.Description {
	f.Helper()
	return f.connect().Answer(broker.Describe{Address: at(address)}).Entities[0]
}

func (f *fixture) peek(address string) []jms.Delivery {
	f.Helper()
	return f.connect().Answer(broker.Peek{Address: at(address), Count: 250}).Deliveries
}

func (f *fixture) wantPeeked(address string, want ...string) {
	f.Helper()
	f.equal(address, peekedTexts(f.peek(address)), want)
}

// wantDeadLetter checks that a dead-letter queue has just one message, and why.
func (f *fixture) wantDeadLetter(address, reason string) {
	f.Helper()
	dead := f.peek(address + "/$DeadLetterQueue")
	f.equal("dead letters", len(dead), 1)
	f.equal("reason", propertyOf(broker.Event{Delivery: dead[0]}, "DeadLetterReason"), reason)
}

// settle waits for the confirmation.
func settle(c *brokertest.Client, e broker.Event, action jms.Action) {
	c.SettleAndConfirm(brokertest.Settlement(e, action), 0)
	c.Expect(broker.Settled)
}

var at = brokertest.Address

func in(d time.Duration) jms.Time { return jms.TimeOf(time.Now().Add(d)) }

func peekedTexts(deliveries []jms.Delivery) (texts []string) {
	for _, d := range deliveries {
		texts = append(texts, brokertest.Text(broker.Event{Delivery: d}))
	}
	return texts
}

// refused checks the next event's error.
func (f *fixture) refused(c *brokertest.Client, kind broker.EventKind, code jms.Code, hint string) {
	f.Helper()
	if err := c.ExpectError(kind, code); !strings.Contains(err.Error(), hint) {
		f.Errorf("%q does not say %q", err, hint)
	}
}

// delivered checks the next event's text, and returns it.
func (f *fixture) delivered(c *brokertest.Client, text string) broker.Event {
	f.Helper()
	e := c.Expect(broker.Delivered)
	f.equal("delivered", brokertest.Text(e), text)
	return e
}

func textsOf(deliveries []broker.Event) (texts []string) {
	for _, e := range deliveries {
		texts = append(texts, brokertest.Text(e))
	}
	return texts
}

func propertyOf(e broker.Event, want string) string {
	m := message.Read(&e.Delivery)
	for name, value := range m.Application() {
		if name == want {
			return value.String()
		}
	}
	return ""
}
