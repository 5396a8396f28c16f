package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/rs/zerolog"

	"jetbus/bridge/web/metrics"
	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// node serves the namespace "a", and knows of "b".
type node struct {
	*testing.T
	*brokertest.Client
	journal *memjournal.Journal
	core    *broker.Broker
	handler http.Handler
}

func withNode(t *testing.T, entities int, test func(*node)) {
	synctest.Test(t, func(t *testing.T) {
		n := &node{T: t, journal: memjournal.New(1 << 20)}
		n.restart()
		n.handler = metrics.Handler(metrics.Config{Version: "v1", Entities: entities, Log: zerolog.Nop(), Namespaces: map[string]func() *broker.Broker{
			"a": func() *broker.Broker { return n.core },
			"b": func() *broker.Broker { return nil },
		}})
		test(n)
	})
}

func (n *node) restart() {
	n.journal = n.journal.Clone()
	n.core = brokertest.New(n.T, func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: n.journal, Capacity: 1 << 30, CacheSize: 1 << 20})
	})
	n.Client = brokertest.ConnectAs(n.T, n.core, broker.Client{Protocol: "amqp", ID: "not\xffUTF-8"})
}

func (n *node) declare(addresses ...string) {
	var all broker.Declare
	for _, a := range addresses {
		all.Entities = append(all.Entities, jms.Declaration{Address: brokertest.Address(a)})
	}
	n.Answer(all)
}

func (n *node) scrape() string {
	synctest.Wait()
	w := httptest.NewRecorder()
	n.handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func (n *node) wantLines(page string, lines ...string) {
	n.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			name, _, _ := strings.Cut(line, "{")
			n.Errorf("want %s, got\n%s", line, strings.Join(regexp.MustCompile(`(?m)^`+name+`\{.*`).FindAllString(page, -1), "\n"))
		}
	}
}

// wantEnqueued scrapes, and compares each queue's counter, as NAME=COUNT.
func (n *node) wantEnqueued(want string) {
	n.Helper()
	var got []string
	for _, m := range regexp.MustCompile(`jetbus_entity_enqueued_total\{entity="(.*)",kind="queue".*} (\d+)`).FindAllStringSubmatch(n.scrape(), -1) {
		got = append(got, m[1]+"="+m[2])
	}
	if got := strings.Join(got, " "); got != want {
		n.Fatalf("got %s, want %s", got, want)
	}
}

func TestThePageHasTheFigures(t *testing.T) {
	withNode(t, 10, func(n *node) {
		n.declare("t::s")
		n.SendAll("/topic/t", "published")
		n.SendAll(`q"\`, "dies", "comes back", "waits")
		n.Consumer(`q"\`, jms.ConsumerOptions{}, 3)
		got := []broker.Event{n.Next(), n.Next(), n.Next()}
		n.Settle(brokertest.Settlement(got[0], jms.DeadLetter))
		n.Settle(brokertest.Settlement(got[1], jms.Abandon))
		n.Flow(got[0].Link, 3, 1, false)
		n.Expect(broker.Delivered)
		n.Consumer("/topic/t", jms.ConsumerOptions{}, 0)
		n.Consumer("/topic/t", jms.ConsumerOptions{Subscription: jms.Subscription{Name: "d", Durable: true}}, 0)
		<-time.After(90 * time.Second)

		const q = `{entity="q\"\\",kind="queue",namespace="a",`
		page := n.scrape()
		n.wantLines(page,
			`jetbus_namespace_owned{namespace="a"} 1`,
			`jetbus_namespace_owned{namespace="b"} 0`,
			`jetbus_connections{namespace="a",protocol="amqp"} 1`,
			`jetbus_entities{kind="subscription",namespace="a"} 2`,
			`jetbus_namespace_enqueued_total{namespace="a"} 4`,
			`jetbus_disk_capacity_bytes{namespace="a"} 1.073741824e+09`,
			`jetbus_entity_messages`+q+`state="locked",subscription=""} 2`,
			`jetbus_entity_messages`+q+`state="dead_letter",subscription=""} 1`,
			`jetbus_entity_delivered_total`+q+`subscription=""} 4`,
			`jetbus_entity_redelivered_total`+q+`subscription=""} 1`,
			`jetbus_entity_dead_lettered_total`+q+`subscription=""} 1`,
			`jetbus_entity_oldest_message_age_seconds`+q+`subscription=""} 90`,
			`jetbus_entity_published_total{entity="t",kind="topic",namespace="a",subscription=""} 1`,
			`jetbus_entity_messages{entity="t",kind="subscription",namespace="a",state="ready",subscription="s"} 1`,
			`jetbus_entity_consumers{entity="",kind="temporary",namespace="a",subscription=""} 1`,
			`jetbus_entity_consumers{entity="t",kind="subscription",namespace="a",subscription=`+strconv.Quote(`"not\xffUTF-8|d"`)+`} 1`,
		)
		if count := strings.Count(page, `namespace="b"`); count != 1 {
			n.Errorf("a namespace that is not owned has %d series", count)
		}
	})
}

func TestThePageIsWhatTheManualSays(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed, served []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(string(manual), -1) {
		listed = append(listed, fmt.Sprint(row[1], " ", row[2], regexp.MustCompile(`\w+`).FindAllString(row[3], -1)))
	}
	withNode(t, 10, func(n *node) {
		n.declare("q", "t::s")
		page := n.scrape()
		if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
			n.Errorf("promlint: %v %v", problems, err)
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(page))
		if err != nil || families["go_goroutines"] == nil {
			n.Fatalf("got %v, and the page\n%s", err, page)
		}
		for name, family := range families {
			common := []string{"namespace"}
			if strings.HasPrefix(name, "jetbus_entity_") {
				common = append(common, "kind", "entity", "subscription")
			}
			var more []string
			for _, label := range family.Metric[0].Label {
				if !slices.Contains(common, label.GetName()) {
					more = append(more, label.GetName())
				}
			}
			if strings.HasPrefix(name, "jetbus_") {
				served = append(served, fmt.Sprint(name, " ", strings.ToLower(family.GetType().String()), more))
			}
		}
		for _, name := range regexp.MustCompile(`jetbus_\w*[a-z]\b`).FindAllString(string(manual), -1) {
			if families[strings.TrimSuffix(name, "_bucket")] == nil {
				n.Errorf("the manual uses %s, which is not served", name)
			}
		}
	})
	slices.Sort(listed)
	if slices.Sort(served); !slices.Equal(listed, served) {
		t.Errorf("the manual lists\n%s\nbut these are served:\n%s", strings.Join(listed, "\n"), strings.Join(served, "\n"))
	}
}

func TestEntitiesInUseKeepTheirLabelsAndNoCounterGoesBack(t *testing.T) {
	withNode(t, 2, func(n *node) {
		remove := func(name string) { n.Answer(broker.Delete{Address: brokertest.Address(name)}) }
		n.declare("a", "b", "c", "d", "e", "f")
		n.wantEnqueued("a=0 b=0")
		n.SendAll("c", "")
		n.wantEnqueued("a=0 c=1")
		n.SendAll("d", "")
		n.SendAll("e", "", "", "")
		n.SendAll("f", "", "")
		n.wantEnqueued("$other=3 c=1 e=3")
		n.SendAll("d", make([]string, 10)...)
		n.wantEnqueued("$other=13 c=1 e=3")
		remove("f")
		n.wantEnqueued("$other=13 c=1 e=3")
		remove("c")
		n.SendAll("c", "")
		n.wantEnqueued("$other=14 d=11 e=3")

		n.restart()
		n.wantEnqueued("$other=0 d=0 e=0")
		<-time.After(time.Minute)
		n.wantLines(n.scrape(),
			`jetbus_entity_messages{entity="$other",kind="queue",namespace="a",state="ready",subscription=""} 1`,
			`jetbus_entity_oldest_message_age_seconds{entity="$other",kind="queue",namespace="a",subscription=""} 60`)
	})
}

func TestAnEntityInUseIsFoundBehindManyIdleOnes(t *testing.T) {
	withNode(t, 1, func(n *node) {
		var idle []string
		for i := range 2 * jms.MaxPage {
			idle = append(idle, fmt.Sprint("idle", i))
		}
		n.declare(idle...)
		n.SendAll("busy", "")
		n.wantEnqueued("busy=1")
	})
}

func TestASlowDiskShowsAndDoesNotHangAScrape(t *testing.T) {
	withNode(t, 10, func(n *node) {
		l := n.Producer("q")
		synctest.Wait()
		resume := n.journal.Stall()
		n.SendText(l, "", 0)
		n.Flush()
		n.wantLines(n.scrape(), `jetbus_namespace_responsive{namespace="a"} 0`)
		resume()
		page := n.scrape()
		n.wantLines(page, `jetbus_namespace_responsive{namespace="a"} 1`, fmt.Sprint(`jetbus_commit_duration_seconds_sum{namespace="a"} `, metrics.Patience.Seconds()))
		within := func(le string) int {
			count, _ := strconv.Atoi(regexp.MustCompile(`_bucket\{namespace="a",le="` + le + `"} (\d+)`).FindStringSubmatch(page)[1])
			return count
		}
		if within("5") == 0 || within("10") != within("5")+1 {
			n.Errorf("%d commits took up to 5 s and %d up to 10 s, want one more", within("5"), within("10"))
		}
	})
}
