package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"jetbus/jms"
	"jetbus/jms/message"
)

// sighting is what a client sees of a message.
type sighting struct {
	id         int
	priority   uint8
	state      jms.MessageState
	deliveries uint32
	note       string
	expires    jms.Time
}

// number is a sequence number of a place.
type number struct {
	from     place
	sequence uint64
}

func (s sighting) String() string {
	state := [...]string{jms.Deferred: " deferred", jms.Scheduled: " scheduled"}[s.state]
	return fmt.Sprintf("(%d%s, delivered %d times %q, expires at %d)", s.id, state, s.deliveries, s.note, s.expires)
}

func (e *entry) sighting() sighting {
	s := sighting{e.id, e.priority, e.state, e.deliveries, e.note, e.expires}
	if e.hidden && e.deliveries == 0 {
		s.state = jms.Scheduled
	}
	return s
}

// sight also checks the body, and that no other message was ever seen with that sequence number.
func (s *simulation) sight(from place, d *jms.Delivery) sighting {
	m := message.Read(d)
	digits, _, _ := strings.Cut(string(m.Body.Data), " ")
	id, _ := strconv.Atoi(digits)
	if string(m.Body.Data) != textOf(id) {
		s.Fatalf("message %d came back as %q", id, m.Body.Data)
	}
	if other, used := s.numbers[number{from, d.Sequence}]; used && other != id {
		s.Fatalf("%v gave the sequence number %d to the messages %d and %d", from, d.Sequence, other, id)
	}
	s.numbers[number{from, d.Sequence}] = id
	seen := sighting{id: id, priority: m.Priority, state: d.State, deliveries: d.Count, expires: d.Expires}
	for name, value := range m.Application() {
		if name == "note" {
			seen.note = value.String()
		}
	}
	return seen
}

// sightAll puts a peek in the order of delivery, since order holds only within a priority.
func (s *simulation) sightAll(from place, peeked []jms.Delivery) (all []sighting) {
	for i := range peeked {
		all = append(all, s.sight(from, &peeked[i]))
	}
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(b.priority, a.priority) })
	return all
}

func (m *model) peek(p place) (all []sighting) {
	for _, e := range byPriority(slices.Clone(m.queues[p])) {
		all = append(all, e.sighting())
	}
	return all
}

func (m *model) hidden() (counts [entities]int) {
	for p := range entities {
		counts[p] = len(m.where(p, func(e *entry) bool { return e.hidden }))
	}
	return counts
}

// view is all that clients can see of a broker.
type view struct {
	queues [places][]sighting
	rules  [entities][]string
	// hidden counts what is not due, which a peek does not say of a message that was delivered before.
	hidden [entities]int
}

// differences names the regular entities in which a view is not the model's.
func (v *view) differences(m *model) (all []string) {
	for p := range places {
		if want := m.peek(p); p != express && !slices.Equal(v.queues[p], want) {
			all = append(all, fmt.Sprintf("%v has\n\t%v\nand the model\n\t%v", p, v.queues[p], want))
		}
	}
	if want := m.hidden(); v.hidden != want {
		all = append(all, fmt.Sprintf("the entities have %v messages that are not due, and the model %v", v.hidden, want))
	}
	for _, p := range subscriptions {
		if !slices.Equal(v.rules[p], m.rules[p]) {
			all = append(all, fmt.Sprintf("%v has the rules %v, and the model %v", p, v.rules[p], m.rules[p]))
		}
	}
	return all
}
