package durable_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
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
	"jetbus/nats"
)

// storedAt is the time by the clock of the brokers that open stored data, whatever the calendar says.
var storedAt = time.Date(2000, 1, 1, 0, 25, 0, 0, time.UTC)

// TestStoredDataIsServed opens what earlier versions wrote. Each folder of testdata/stored has a data
// directory, a backup of it, and what both hold. Only a change to [describeAll] may change any of that.
func TestStoredDataIsServed(t *testing.T) {
	if *storedWrite != "" {
		writeStored(t, filepath.Join("testdata", "stored", *storedWrite))
	}
	folders, err := filepath.Glob(filepath.Join("testdata", "stored", "*"))
	if err != nil || len(folders) == 0 {
		t.Fatal("there is no stored data:", err)
	}
	for _, dir := range folders {
		ways := map[string]func(*testing.T, string) *memjournal.Journal{"opened": openedByJetStream, "restored": restoredFrom, "salvaged": salvagedFrom}
		for way, open := range ways {
			t.Run(filepath.Base(dir)+" "+way, func(t *testing.T) {
				j := open(t, dir)
				synctest.Test(t, func(t *testing.T) {
					time.Sleep(time.Until(storedAt))
					_, c, _ := smallStore(t, j)
					got := describeAll(c)
					if want, err := os.ReadFile(filepath.Join(dir, "contents.txt")); got != string(want) {
						t.Errorf("contents.txt differs (%v) from:\n%s", err, got)
					}
				})
			})
		}
	}
}

// openedByJetStream returns the records that a real server finds, in memory, where the clock can be set.
func openedByJetStream(t *testing.T, dir string) *memjournal.Journal {
	j := memjournal.New(recordSize)
	inJetStream(t, copyOf(t, filepath.Join(dir, "data")), func(stream *nats.Journal) {
		first, last, err := stream.Bounds(t.Context())
		if mustSucceed(t, err); first == 1 {
			t.Error("no record is purged")
		}
		for seq := uint64(1); seq < first; seq++ {
			mustSucceed(t, j.Append(t.Context(), seq, nil))
		}
		mustSucceed(t, j.Purge(t.Context(), first))
		mustSucceed(t, stream.Read(t.Context(), first, last, func(seq uint64, record []byte) error { return j.Append(t.Context(), seq, record) }))
	})
	return j
}

func restoredFrom(t *testing.T, dir string) *memjournal.Journal {
	file, err := os.ReadFile(filepath.Join(dir, "backup"))
	mustSucceed(t, err)
	j, r := memjournal.New(recordSize), &durable.Restore{Replace: true}
	b, _, store := smallStore(t, j)
	mustSucceed(t, store.Vet(r, bytes.NewReader(file)))
	mustSucceed(t, b.Close())
	mustSucceed(t, store.Replace(t.Context(), r, bytes.NewReader(file)))
	return j
}

func salvagedFrom(t *testing.T, dir string) *memjournal.Journal {
	j, records := memjournal.New(recordSize), openStopped(t, filepath.Join(dir, "data"))
	if found, err := durable.Verify(t.Context(), records); err != nil || len(records.Flaws)+len(found.Damage) > 0 {
		t.Errorf("it is not sound: %q, %+v, %v", records.Flaws, found, err)
	}
	mustSucceed(t, durable.Salvage(t.Context(), records, j, nil))
	return j
}

// describeAll says all that a client can find out, and so changes some of it.
func describeAll(c *brokertest.Client) string {
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	for _, s := range c.Answer(broker.Export{}).Stored {
		say("%s has the settings %s", s.Address, nonZero(s.Settings))
		for _, r := range s.Rules {
			say("  and the rule %s", nonZero(r))
		}
	}
	for _, mark := range c.Answer(broker.ListBookmarks{}).Bookmarks {
		say("bookmark %s", nonZero(mark))
	}
	all := allEntities(c)
	for _, d := range all {
		say("\n%s, created %d, updated %d", d.Address, d.Created, d.Updated)
		eachQueue(c, d, func(a jms.Address, held []jms.Delivery) {
			for _, m := range held {
				say("  %s", describeMessage(a, m))
			}
		})
	}
	for _, d := range all {
		say("\n%s, when it is used:", d.Address)
		tryOut(c, d, say)
	}
	return text.String()
}

// tryOut shows what only use can: delays, sessions, duplicate ids, selectors and sequence numbers.
func tryOut(c *brokertest.Client, d jms.Description, say func(string, ...any)) {
	a, active := d.Address, func() int { return c.Answer(broker.Describe{Address: d.Address}).Entities[0].Active }
	switch {
	case a.Subscription != "":
		say("  it then has %d", active())
	case a.Kind == jms.Topic:
		say("  it is sent a red and a blue one")
		c.Put(c.Producer(a.Name), "red", "colour", "red")
		c.Put(c.Producer(a.Name), "blue", "colour", "blue")
	case d.Settings.RequiresSession:
		for _, id := range c.Answer(broker.ListSessions{Address: a, Page: jms.Page{Top: 10}}).Sessions {
			consumer := c.Consumer(a.Name, jms.ConsumerOptions{Session: &jms.SessionRequest{ID: id}}, 0)
			say("  the session %q has the state %q and delivers %d", id, c.Answer(broker.GetSessionState{Address: a, Session: id}).State, len(c.Drain(consumer, 0)))
		}
	case d.Settings.DetectDuplicates:
		for _, id := range []string{"ID:remembered", "ID:forgotten"} {
			c.Put(c.Producer(a.Name), "again", "JMSMessageID", id)
			say("  after %s again it has %d", id, active())
		}
	case d.Settings.Status == 0 && d.Settings.ForwardTo == "":
		next := c.Answer(broker.Schedule{Address: a, Messages: []message.Message{brokertest.Scheduled(inADay(), "next")}}).Sequences[0]
		say("  it delivers %.20q, and its next number is %d", c.Texts(a.Name), next)
	}
}

func describeMessage(a jms.Address, d jms.Delivery) string {
	m := message.Read(&d)
	body := string(m.Body.Data)
	if unit := "spans records "; strings.HasPrefix(body, unit) {
		body = fmt.Sprintf("%d times %s%s", strings.Count(body, unit), unit, strings.ReplaceAll(body, unit, ""))
	}
	text := fmt.Sprintf("%q %s", body, nonZero(struct {
		Dead                   bool
		Sequence               uint64
		State                  jms.MessageState
		Count                  uint32
		Enqueued, Expires      jms.Time
		ID, Correlation, Group string
	}{
		a.DeadLetter, d.Sequence, d.State, d.Count, d.Enqueued, d.Expires,
		m.Properties.MessageID.JMSMessageID(), m.Properties.CorrelationID.JMSCorrelationID(), m.Properties.GroupID,
	}))
	for name, value := range m.Application() {
		text += fmt.Sprintf(" %s=%s", name, value)
	}
	return text
}

// nonZero leaves out the fields that are zero, as any are that a later version adds.
func nonZero(value any) string {
	v := reflect.ValueOf(value)
	var parts []string
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case value.IsZero():
			case value.Kind() == reflect.Interface:
				parts = append(parts, fmt.Sprintf("%s:%s(%v)", field.Name, value.Elem().Kind(), value))
			default:
				parts = append(parts, field.Name+":"+nonZero(value.Interface()))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, nonZero(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Pointer:
		return nonZero(v.Elem().Interface())
	}
	return fmt.Sprint(value)
}
