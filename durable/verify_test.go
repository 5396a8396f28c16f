package durable_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/queue"
)

var verifySeeds = flag.Uint64("verify.seeds", 2, "how many stores the tests of Verify damage")

// smallStore checkpoints after every 8 KiB.
func smallStore(t *testing.T, j durable.Journal) (*broker.Broker, *brokertest.Client, *durable.Store) {
	t.Helper()
	cfg := brokertest.Config(durable.Config{Journal: j, Capacity: 256 << 10, CacheSize: 1 << 20})
	b := brokertest.New(t, func(c *broker.Config) { *c = cfg })
	return b, brokertest.Connect(t, b), cfg.Durable.(*durable.Store)
}

// liveIn gives a journal a short history of sends, settlements, deletions and restarts.
func liveIn(t *testing.T, j durable.Journal, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	targets := []string{"cold", "q", "q", "q", "fast", "sessions", "t", "t", "brief"}
	sources := []string{"q", "fast", "t/Subscriptions/a", "t/Subscriptions/b", "q/$DeadLetterQueue"}
	synctest.Test(t, func(t *testing.T) {
		for round := range 3 {
			b, c, _ := smallStore(t, j)
			c.Answer(broker.Declare{Entities: []jms.Declaration{
				{Address: jms.Address{Kind: jms.Queue, Name: "q"}},
				{Address: jms.Address{Kind: jms.Queue, Name: "fast"}, Settings: jms.Settings{Express: true}},
				{Address: jms.Address{Kind: jms.Queue, Name: "sessions"}, Settings: jms.Settings{RequiresSession: true}},
				{Address: brokertest.Address(sources[2])},
				{Address: brokertest.Address(sources[3]), Rules: []jms.Rule{{Name: "r", Action: jms.Expression{Text: "SET a = 1"}}}},
			}})
			for step := range 20 + random.IntN(20) {
				target, source := targets[random.IntN(len(targets))], sources[random.IntN(len(sources))]
				text := fmt.Sprint(target, round, "/", step, strings.Repeat(".", []int{0, 0, 0, 300, 1500}[random.IntN(5)]))
				c.Put(c.Producer(target), text, "JMSXGroupID", fmt.Sprint("g", step%3))
				if target == "brief" && step%2 == 0 {
					c.Answer(broker.Delete{Address: brokertest.Address(target)})
				}
				consumer := c.Consumer(source, jms.ConsumerOptions{}, 0)
				if all := c.Drain(consumer, 0); len(all) > 0 {
					action := jms.Complete
					if source == "q" && step%2 == 0 {
						action = jms.DeadLetter
					}
					c.SettleAndConfirm(brokertest.Settlement(all[random.IntN(len(all))], action), 0)
					c.Expect(broker.Settled)
				}
				c.Detach(consumer)
			}
			synctest.Wait()
			mustSucceed(t, b.Close())
		}
	})
}

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holdings has the texts of each entity and dead-letter queue, by their sequence numbers.
type holdings map[string]map[uint64]string

func allEntities(c *brokertest.Client) []jms.Description {
	list := func(a jms.Address) []jms.Description {
		return c.Answer(broker.List{Address: a, Page: jms.Page{Top: jms.MaxPage}}).Entities
	}
	all := list(jms.Address{Kind: jms.Queue})
	for _, topic := range list(jms.Address{Kind: jms.Topic}) {
		all = append(append(all, topic), list(topic.Address)...)
	}
	return all
}

// eachQueue visits what every entity and dead-letter queue holds.
func eachQueue(c *brokertest.Client, d jms.Description, visit func(jms.Address, []jms.Delivery)) {
	for _, deadLetters := range []bool{false, true} {
		a := d.Address
		if a.DeadLetter = deadLetters; deadLetters && a.Kind == jms.Topic && a.Subscription == "" {
			return
		}
		var all []jms.Delivery
		for from := uint64(0); ; from = all[len(all)-1].Sequence + 1 {
			page := c.Answer(broker.Peek{Address: a, From: from, Count: queue.MaxPeek}).Deliveries
			if all = append(all, page...); len(page) == 0 {
				break
			}
		}
		visit(a, all)
	}
}

// served starts a broker on a journal, and returns all that it has.
func served(t *testing.T, j durable.Journal) holdings {
	t.Helper()
	b := brokertest.New(t, func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: j, Capacity: 1 << 30, CacheSize: 1 << 20})
	})
	c, h := brokertest.Connect(t, b), holdings{}
	for _, d := range allEntities(c) {
		eachQueue(c, d, func(a jms.Address, all []jms.Delivery) {
			h[a.String()] = map[uint64]string{}
			for _, m := range all {
				h[a.String()][m.Sequence] = brokertest.Text(broker.Event{Delivery: m})
			}
		})
	}
	mustSucceed(t, b.Close())
	return h
}

// salvaged returns the findings, and what a broker serves of the salvage.
func salvaged(t *testing.T, records durable.Records) (*durable.Findings, holdings) {
	t.Helper()
	found, err := durable.Verify(t.Context(), records)
	mustSucceed(t, err)
	into := memjournal.New(1 << 20)
	mustSucceed(t, durable.Salvage(t.Context(), records, into, nil))
	return found, served(t, into)
}

func held(f *durable.Findings) (all []durable.Content) {
	for _, d := range f.Damage {
		all = append(all, d.Held...)
	}
	return all
}

// wantAllNamed checks that a salvage differs from the truth only as the findings say.
func wantAllNamed(t *testing.T, truth, got holdings, f *durable.Findings) {
	t.Helper()
	losses, count := map[string]durable.Loss{}, 0
	for _, l := range f.Losses {
		losses[l.Entity] = l
	}
	entitiesMayGo := slices.Contains(held(f), durable.Operations) || slices.Contains(held(f), "a page of entities")
	for entity, messages := range truth {
		l := losses[entity]
		for seq, text := range messages {
			// A message whose dead-lettering is undone is back in its queue, or missing there.
			home := losses[strings.TrimSuffix(entity, "/$DeadLetterQueue")]
			switch kept := got[entity][seq] == text; {
			case kept && l.Missing.Has(seq):
				t.Errorf("%s %d is said to be missing, and is not", entity, seq)
			case kept, l.Missing.Has(seq), l.MayBeMissing.Has(seq), got[entity] == nil && entitiesMayGo:
			case home.MayComeBack.Has(seq), home.MayBeMissing.Has(seq), home.Missing.Has(seq):
			case l.MayComeBack.Has(seq) && entitiesMayGo: // the entity's deletion is undone
			default:
				t.Errorf("%s %d is lost, and not named in %+v", entity, seq, f)
			}
		}
	}
	for entity, messages := range got {
		count += len(messages)
		for seq, text := range messages {
			name, _, _ := strings.Cut(entity, "/")
			switch {
			case truth[entity][seq] == text, strings.HasPrefix(entity, "jetbus-salvaged"):
			case !strings.HasPrefix(text, name):
				t.Errorf("%s %d has another's body: %.20s", entity, seq, text)
			case !losses[entity].MayComeBack.Has(seq):
				t.Errorf("%s %d has come back, and is not named in %+v", entity, seq, f)
			}
		}
	}
	if count != f.Messages {
		t.Errorf("the salvage has %d messages, and the findings say %d", count, f.Messages)
	}
	if len(held(f)) == 0 && (len(f.Losses) > 0 || !reflect.DeepEqual(got, truth)) {
		t.Errorf("damage to garbage changes what is served: %+v", f)
	}
}

func without(j *memjournal.Journal, from, to uint64) durable.Records {
	j = j.Clone()
	for seq := from; seq <= to; seq++ {
		j.Edit(seq, func([]byte) []byte { return nil })
	}
	return durable.RecordsOf(j)
}

// TestASalvageHasAllThatIsNotNamed loses each record of a journal in turn, and a run of them from each.
func TestASalvageHasAllThatIsNotNamed(t *testing.T) {
	seen := map[durable.Content]bool{}
	for seed := range *verifySeeds {
		j := memjournal.New(recordSize)
		liveIn(t, j, seed)
		truth := served(t, j.Clone())
		if found, got := salvaged(t, durable.RecordsOf(j)); len(found.Damage) > 0 || !reflect.DeepEqual(got, truth) {
			t.Fatalf("seed %d: the salvage of a sound journal differs: %+v", seed, found)
		}
		first, last, _ := j.Bounds(t.Context())
		for from := first; from <= last; from++ {
			for _, to := range []uint64{from, min(from+1+from%40, last)} {
				found, got := salvaged(t, without(j, from, to))
				if wantAllNamed(t, truth, got, found); t.Failed() || from > first && len(found.Damage) == 0 {
					t.Fatalf("seed %d, without the records %d to %d of %d to %d: %+v", seed, from, to, first, last, found.Damage)
				}
				for _, content := range held(found) {
					seen[content] = true
				}
			}
		}
	}
	for _, want := range []durable.Content{
		durable.Operations, durable.Manifest, durable.Bodies,
		"a page of entities", "a page of entries", "a page of the bodies' locations", "a page of sessions", "a page of rules",
	} {
		if !seen[want] {
			t.Errorf("no damage hit %s, only %q", want, slices.Sorted(maps.Keys(seen)))
		}
	}
}
