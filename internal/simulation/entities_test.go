package simulation

import (
	"math"
	"strconv"
	"strings"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/message"
)

// place is where a message can be: an entity, or its dead-letter queue.
type place int

const (
	orders place = iota
	// fragile dead-letters a message at its first failure, and discards one that expires.
	fragile
	// unique detects duplicates.
	unique
	express
	// news is a topic, and its own messages are those that are scheduled on it.
	news
	audit
	billing
	// relay is the subscription that forwards to sink.
	relay
	sink
	entities
	places = 2 * entities
)

var (
	names         = [entities]string{"orders", "fragile", "unique", "express", "topic://news", "news::audit", "news::billing", "news::relay", "sink"}
	subscriptions = []place{audit, billing, relay}
	// Each colour has a rule of its name. That of marking has an action.
	colours = []string{"red", "green", marking}
)

const marking = "blue"

func (p place) deadLetters() place { return p + entities }
func (p place) isDead() bool       { return p >= entities }
func (p place) exists() bool       { return p != news.deadLetters() }

func (p place) String() string {
	if p.isDead() {
		return names[p-entities] + "/$DeadLetterQueue"
	}
	return names[p]
}

var addresses = func() (all [places]jms.Address) {
	for p := range places {
		if p.exists() {
			all[p] = brokertest.Address(p.String())
		}
	}
	return all
}()

func declarations() (all []jms.Declaration) {
	for _, p := range []place{orders, fragile, unique, express, sink, news, audit, billing, relay} {
		d := jms.Declaration{Address: addresses[p], Settings: jms.Settings{MaxDeliveries: math.MaxUint16, Express: p == express, DetectDuplicates: p == unique}}
		switch p {
		case orders:
			d.Settings.Expired = jms.DeadLetterExpired
		case fragile:
			d.Settings.MaxDeliveries = 1
		case relay:
			d.Settings.ForwardTo = names[sink]
		}
		if d.Address.Subscription != "" {
			d.Rules = []jms.Rule{ruleFor(colours[0])}
		} else if p != news {
			d.Address.Kind = jms.Queue
		}
		all = append(all, d)
	}
	return all
}

func selecting(colour string) string { return "colour = '" + colour + "'" }

func ruleFor(colour string) jms.Rule {
	r := jms.Rule{Name: colour, Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: selecting(colour)}}}
	if colour == marking {
		r.Action.Text = "SET note = 'marked'"
	}
	return r
}

// letter is a message as its sender writes it. At most one of its times is set.
type letter struct {
	id       int
	to       place
	priority uint8
	colour   string
	// key is its message id, which repeats.
	key        int
	scheduled  jms.Time
	delay, ttl time.Duration
}

// textOf gives some messages more bytes than a record takes.
func textOf(id int) string {
	size := id * 37 % 300
	if id%23 == 0 {
		size = 3000
	}
	return strconv.Itoa(id) + " " + strings.Repeat(string(rune('a'+id%26)), size)
}

func (l *letter) message() message.Message {
	properties := []string{"colour", l.colour, "JMSMessageID", strconv.Itoa(l.key), "JMSPriority", strconv.Itoa(int(l.priority))}
	switch {
	case l.scheduled != 0:
		return brokertest.Scheduled(l.scheduled, textOf(l.id), properties...)
	case l.delay != 0:
		properties = append(properties, "AMQ_SCHEDULED_DELAY", strconv.FormatInt(l.delay.Milliseconds(), 10))
	case l.ttl != 0:
		properties = append(properties, "TimeToLive", strconv.FormatInt(l.ttl.Milliseconds(), 10))
	}
	return brokertest.Message(textOf(l.id), properties...)
}
