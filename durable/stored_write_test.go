package durable_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/backupfile"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

var storedWrite = flag.String("stored.write", "", "the name of a new folder of testdata/stored, for TestStoredDataIsServed to write first")

// writeStored makes a data directory, and a backup of it, on a clock that begins with the year 2000.
func writeStored(t *testing.T, dir string) {
	mustSucceed(t, os.MkdirAll(filepath.Dir(dir), 0o750))
	mustSucceed(t, os.Mkdir(dir, 0o750)) // one that exists is never written again
	j, file := &tape{Journal: memjournal.New(recordSize)}, &bytes.Buffer{}
	synctest.Test(t, func(t *testing.T) {
		b, c, store := smallStore(t, j)
		passGarbage(c)
		useEverything(c, "paged")
		mustSucceed(t, backUp(t, store, &bytes.Buffer{})) // for its checkpoint
		mustSucceed(t, b.Close())

		// In a roomy store no checkpoint is due, so all of this stays in the tail.
		b = brokertest.New(t, func(cfg *broker.Config) {
			*cfg = brokertest.Config(durable.Config{Journal: j, Capacity: 1 << 30, CacheSize: 1 << 20})
		})
		useEverything(brokertest.Connect(t, b), "tail")
		mustSucceed(t, b.Close())

		_, _, store = smallStore(t, j.Clone())
		mustSucceed(t, backUp(t, store, file))
	})
	j.playInto(t, filepath.Join(dir, "data"))
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "backup"), file.Bytes(), 0o640))
}

func backUp(t *testing.T, store *durable.Store, to *bytes.Buffer) error {
	defer synctest.Wait()
	file := backupfile.NewWriter(to)
	if err := store.Backup(t.Context(), file, backupfile.Head{Namespace: "default", Version: "stored"}); err != nil {
		return err
	}
	return file.End()
}

// passGarbage gives the first checkpoint something to purge.
func passGarbage(c *brokertest.Client) {
	c.SendAll("garbage", strings.Repeat("garbage ", 200))
	c.Answer(broker.Delete{Address: brokertest.Address("garbage")})
	synctest.Wait()
}

// useEverything makes every kind of operation, on entities whose names begin with the prefix.
func useEverything(c *brokertest.Client, prefix string) {
	queue := func(name string) jms.Address { return jms.Address{Kind: jms.Queue, Name: prefix + "." + name} }
	topic := prefix + ".topic"
	subscription := brokertest.Address(topic + "/Subscriptions/ruled")
	c.Answer(broker.Declare{Entities: []jms.Declaration{
		{Address: queue("work"), Settings: jms.Settings{
			LockDuration: time.Minute, MaxDeliveries: 7, RedeliveryDelay: time.Hour, RedeliveryMultiplier: 1.5, MaxRedeliveryDelay: 2 * time.Hour,
			MaxSize: 1 << 20, MaxMessageSize: 1 << 16, ExclusiveConsumer: true, Notes: `{"a":"b"}`,
		}},
		{Address: queue("brief"), Settings: jms.Settings{
			TimeToLive: 24 * time.Hour, Expired: jms.DeadLetterExpired, AutoDeleteOnIdle: 48 * time.Hour, ForwardDeadLettersTo: queue("work").Name,
		}},
		{Address: queue("once"), Settings: jms.Settings{DetectDuplicates: true, DuplicateWindow: 10 * time.Minute}},
		{Address: queue("sessions"), Settings: jms.Settings{RequiresSession: true}},
		{Address: queue("express"), Settings: jms.Settings{Express: true}},
		{Address: queue("closed"), Settings: jms.Settings{Status: jms.SendDisabled}},
		{Address: jms.Address{Kind: jms.Topic, Name: topic}},
		{Address: queue("forwards"), Settings: jms.Settings{ForwardTo: topic}},
		{Address: subscription, Settings: jms.Settings{SkipFilterErrors: true}, Rules: storedRules},
	}})
	c.Answer(broker.Apply{Edit: definition.Edit{Patterns: map[string]jms.Settings{prefix + ".new.*": {MaxDeliveries: 3}}}})
	c.Answer(broker.DeleteRule{Address: subscription, Name: "dropped"})
	c.Detach(c.Consumer(topic, jms.ConsumerOptions{Selector: "colour = 'red'", Subscription: jms.Subscription{Name: prefix + ".named", Durable: true, Shared: true}}, 0))

	once := c.Producer(queue("once").Name)
	c.Put(once, "forgotten", "JMSMessageID", "ID:forgotten")
	time.Sleep(11 * time.Minute)
	c.Answer(broker.Update{Address: queue("once"), Change: func(s jms.Settings) (jms.Settings, error) {
		s.DuplicateWindow = time.Hour
		return s, nil
	}})
	c.Put(once, "remembered", "JMSMessageID", "ID:remembered")

	settleEachWay(c, queue("work"))
	useSessions(c, queue("sessions"))
	c.SendAll(queue("brief").Name, "expires")
	c.SendAll(queue("express").Name, "express")
	c.Answer(broker.StoreExpress{})
	c.Put(c.Producer(queue("forwards").Name), "forwarded", "colour", "red")
	c.Answer(broker.Schedule{Address: brokertest.Address(topic), Messages: []message.Message{brokertest.Scheduled(inADay(), "on the topic")}})
	c.SendAll(queue("deleted").Name, "deleted")
	c.Answer(broker.Delete{Address: queue("deleted")})
	c.Answer(broker.SetBookmark{Bookmark: jms.Bookmark{Name: prefix, Created: 1, Sequence: 2, Time: 3}})
	synctest.Wait()
}

func inADay() jms.Time { return jms.TimeOf(time.Now().Add(24 * time.Hour)) }

var storedRules = []jms.Rule{
	{Name: "dropped"},
	{Name: "never", Filter: jms.Filter{Kind: jms.FalseFilter}},
	{Name: "sql", Action: jms.Expression{Text: "SET seen = @s", Parameters: []jms.NamedValue{{Name: "@s", Value: "yes"}}}, Filter: jms.Filter{
		Kind: jms.SQLFilter, SQL: jms.Expression{Text: "colour = 'red' OR n = @n", Parameters: []jms.NamedValue{{Name: "@n", Value: int64(5)}}},
	}},
	{Name: "correlation", Filter: jms.Filter{Kind: jms.CorrelationFilter, Fields: [jms.CorrelationFields]string{jms.LabelField: "label"}, Properties: []jms.NamedValue{
		{Name: "a", Value: true}, {Name: "b", Value: int32(-1)}, {Name: "c", Value: 2.5},
		{Name: "d", Value: jms.Time(100)}, {Name: "e", Value: time.Second}, {Name: "f", Value: [16]byte{1}},
	}}},
}

func settleEachWay(c *brokertest.Client, a jms.Address) {
	changes := message.NewChanges(nil, codec.Map{{Key: "tried", Value: "once"}})
	outcomes := []jms.Outcome{
		{Action: jms.Complete}, {Action: jms.Abandon, Changes: changes}, {Action: jms.Defer}, {Action: jms.DeadLetter, Reason: "why", Description: "because"},
	}
	c.SendAll(a.Name, "completed", "abandoned", "deferred", "dead")
	consumer := c.Consumer(a.Name, jms.ConsumerOptions{}, 0)
	for i, e := range c.Drain(consumer, 0) {
		c.SettleAndConfirm(broker.Settlement{Link: consumer, Token: e.Delivery.Token, Outcome: outcomes[i]}, 0)
		c.Expect(broker.Settled)
	}
	c.Detach(consumer)
	producer := c.Producer(a.Name)
	c.Put(producer, "keyed", "JMSCorrelationID", "c", "JMSXGroupID", "g", "JMSXGroupSeq", "-1")
	c.Put(producer, strings.Repeat("spans records ", 160))
	c.Answer(broker.Schedule{Address: a, Messages: []message.Message{brokertest.Scheduled(inADay(), "scheduled")}})
}

func useSessions(c *brokertest.Client, a jms.Address) {
	c.Put(c.Producer(a.Name), "in a session", "JMSXGroupID", "kept")
	for _, step := range []struct{ session, state string }{{"kept", "its state"}, {"ended", "for a while"}, {"ended", ""}} {
		consumer := c.Consumer(a.Name, jms.ConsumerOptions{Session: &jms.SessionRequest{ID: step.session}}, 0)
		set := broker.SetSessionState{Address: a, Session: step.session}
		if step.state != "" {
			set.State = []byte(step.state)
		}
		c.Answer(set)
		c.Detach(consumer)
	}
}
