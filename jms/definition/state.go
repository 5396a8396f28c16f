package definition

import (
	"maps"
	"slices"

	"jetbus/jms"
)

// State is a namespace's definitions.
type State struct {
	Entities map[jms.Address]*Stored
	Patterns map[string]jms.Settings
}

// Stored is an entity as its namespace has it, or else a pattern, whose address has only a name.
type Stored struct {
	Address  jms.Address
	Settings jms.Settings
	// Rules are all of a subscription's. They must not be modified.
	Rules    []*jms.Rule
	Revision Revision
	// Messages counts dead letters too, and of a topic those that are scheduled on it.
	Messages int
	// Client is set for a durable subscription that a client made by name, and
	// Selective if it gave a selector or no-local, which a document cannot say.
	Client, Selective bool
}

// Revision changes when an entity is made anew or its rules change. It is zero for one that does not exist.
type Revision struct{ Entity, LastRule, Rules uint64 }

// Add takes a page of what is stored.
func (s *State) Add(page []Stored) {
	if s.Entities == nil {
		s.Entities, s.Patterns = map[jms.Address]*Stored{}, map[string]jms.Settings{}
	}
	for i := range page {
		if e := &page[i]; e.Address.Kind == jms.AnyKind {
			s.Patterns[e.Address.Name] = e.Settings
		} else {
			s.Entities[e.Address] = e
		}
	}
}

func (s *State) addresses() []jms.Address { return slices.SortedFunc(maps.Keys(s.Entities), Compare) }

// Document leaves out the clients' own subscriptions, which each client makes
// again. It has one only for the sake of settings or rules that it was given.
func (s *State) Document() Document {
	d := Document{Patterns: s.Patterns}
	for _, a := range s.addresses() {
		e := s.Entities[a]
		declared := jms.Declaration{Address: a, Settings: e.Settings}
		declared.Settings.Notes = "" // which has shared access keys
		if a.Subscription != "" && (len(e.Rules) != 1 || !isDefault(e.Rules[0])) {
			declared.Rules = make([]jms.Rule, len(e.Rules))
			for i, r := range e.Rules {
				declared.Rules[i] = *r
			}
		}
		given := declared.Settings != jms.Settings{} || declared.Rules != nil
		if !e.Client || (given && !e.Selective && CheckName(a) == nil) {
			d.Entities = append(d.Entities, declared)
		}
	}
	return d
}

func isDefault(r *jms.Rule) bool {
	return r.Name == jms.DefaultRule && r.Filter.Kind == jms.TrueFilter && r.Action.Text == ""
}
