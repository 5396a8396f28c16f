package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// role is what a node is to a namespace.
type role string

const (
	// absent is a node that cannot take the namespace: it cannot reach the lease, or is leaving.
	absent     role = "absent"
	standby    role = "standby"
	recovering role = "recovering"
	serving    role = "serving"
)

// member is what a node announces.
type member struct {
	holder
	Addresses []string        `json:"addresses,omitempty"`
	Roles     map[string]role `json:"roles"`
	Leaving   bool            `json:"leaving,omitempty"`

	heard time.Time
	// staying ends when the node says that it is leaving.
	staying context.Context
	leave   context.CancelFunc
}

// roster has what the nodes last announced.
type roster struct {
	conn    *nats.Conn
	subject string
	period  time.Duration
	self    func() member
	// announcing keeps a stale announcement from overtaking a fresh one.
	announcing sync.Mutex

	mu     sync.Mutex
	others map[string]member // by run
}

func newRoster(conn *nats.Conn, subject string, period time.Duration, self func() member) *roster {
	return &roster{conn: conn, subject: subject, period: period, self: self, others: map[string]member{}}
}

func (r *roster) listen() error {
	_, err := r.conn.Subscribe(r.subject, func(msg *nats.Msg) {
		var m member
		if json.Unmarshal(msg.Data, &m) == nil && m.Run != r.self().Run && r.note(m) {
			r.announce() // so that a newcomer need not wait for a beat
		}
	})
	return err
}

func (r *roster) note(m member) (newcomer bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, known := r.others[m.Run]
	if m.staying, m.leave = old.staying, old.leave; !known {
		m.staying, m.leave = context.WithCancel(context.Background())
	}
	if m.Leaving {
		m.leave()
	}
	maps.DeleteFunc(r.others, func(_ string, old member) bool {
		silence := time.Since(old.heard)
		return silence > memberBeats*r.period || old.Node == m.Node && silence > liveBeats*r.period
	})
	m.heard = time.Now()
	r.others[m.Run] = m
	return !known
}

func (r *roster) beat(ctx context.Context) {
	for tick := time.Tick(r.period); ; {
		r.announce()
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (r *roster) announce() {
	r.announcing.Lock()
	defer r.announcing.Unlock()
	if data, err := json.Marshal(r.self()); err == nil {
		_ = r.conn.Publish(r.subject, data) // the next beat makes up for it
	}
}

// heardWithin returns this node, and those that were heard in the last beats.
func (r *roster) heardWithin(beats int) []member {
	members := []member{r.self()}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.others {
		if time.Since(m.heard) <= time.Duration(beats)*r.period {
			members = append(members, m)
		}
	}
	return members
}

// stay returns a context that ends when a run says that it is leaving.
func (r *roster) stay(run string) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.others[run].staying, context.Background())
}

func (r *roster) plan() map[string]string { return place(r.heardWithin(liveBeats)) }

func (r *roster) serves(run, namespace string) bool {
	return slices.ContainsFunc(r.heardWithin(liveBeats), func(m member) bool { return m.Run == run && m.Roles[namespace] == serving })
}

// inFlux reports whether a namespace has candidates and no server, or a server that is
// leaving. With wary, any server counts, since its word may be on the way.
func (r *roster) inFlux(wary bool) bool {
	live := r.heardWithin(liveBeats)
	for namespace := range place(live) {
		if wary || !slices.ContainsFunc(live, func(m member) bool { return m.Roles[namespace] == serving && !m.Leaving }) {
			return true
		}
	}
	return false
}

func (r *roster) addresses() (all []string) {
	for _, m := range r.heardWithin(memberBeats) {
		all = append(all, m.Addresses...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
