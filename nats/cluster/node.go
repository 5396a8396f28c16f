// Package cluster picks the one node that owns each namespace, and leads the
// other nodes' clients to it.
//
// A lease picks the owner. It needs no common clock: the owner counts from
// before it wrote a revision, and a standby from after it read that one, and
// for longer. Should two nodes believe in it all the same, the journal's fence
// lets only one of them store, and so confirm.
//
// What the nodes announce to one another is only a hint, of where to relay to
// and of who should take which namespace.
package cluster

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/nats"
	"jetbus/nats/tunnel"
)

// Times, in beats. A lease is renewed, and a node announces itself, at each beat.
const (
	// leaseBeats outlasts the election of a JetStream leader, which takes 4 to 9 s.
	leaseBeats    = 10
	takeoverBeats = leaseBeats + 1
	// pollsPerBeat is how often a standby reads the lease.
	pollsPerBeat = 4
	// deferBeats is how long a node leaves a vacant namespace to one that has less to do.
	deferBeats = 2
	// surplusBeats is how long the load must stay uneven before a namespace moves.
	surplusBeats = 5
	// liveBeats of silence make a node absent, and memberBeats make it forgotten.
	liveBeats   = 3
	memberBeats = 3600
)

// Config is what a node joins with.
type Config struct {
	Name       string
	Namespaces []string
	// Addresses are where clients reach this node.
	Addresses []string
	// Beat is a second, but for tests.
	Beat time.Duration
	Log  zerolog.Logger
}

// Node is this process's part in the cluster.
type Node struct {
	cfg     Config
	self    holder
	joined  time.Time
	leases  *nats.Leases
	conn    *natsgo.Conn
	tunnels *tunnel.Endpoint
	roster  *roster
	seats   map[string]*seat

	leaving atomic.Bool
	stop    context.CancelFunc
	running sync.WaitGroup
	// relayed counts the connections that tenures have taken.
	relayed sync.WaitGroup
}

// Join makes a node, which owns nothing until it campaigns.
func Join(ctx context.Context, s *nats.Substrate, cfg Config) (_ *Node, err error) {
	n := &Node{cfg: cfg, self: holder{Name: cfg.Name, Node: s.NodeID(), Run: rand.Text()}, seats: map[string]*seat{}}
	for _, namespace := range cfg.Namespaces {
		n.seats[namespace] = &seat{node: n, namespace: namespace, log: cfg.Log.With().Str("namespace", namespace).Logger()}
	}
	if n.leases, err = s.OpenLeases(ctx); err != nil {
		return nil, err
	}
	conn, base, err := s.DialPeers()
	if err != nil {
		return nil, err
	}
	n.conn, n.roster = conn, newRoster(conn, base+".nodes", cfg.Beat, n.describe)
	if err = n.roster.listen(); err == nil {
		n.tunnels, err = tunnel.Listen(conn, base+".relay", n.self.Run, cfg.Log)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	n.stop, n.joined = stop, time.Now()
	n.running.Go(func() { n.roster.beat(running) })
	n.running.Go(n.accept)
	return n, nil
}

func (n *Node) beats(count int) time.Duration { return time.Duration(count) * n.cfg.Beat }

func (n *Node) describe() member {
	m := member{holder: n.self, Addresses: n.cfg.Addresses, Roles: map[string]role{}, Leaving: n.leaving.Load()}
	for namespace, s := range n.seats {
		m.Roles[namespace] = s.role()
	}
	return m
}

// Addresses returns those of all nodes that were heard in the last hour, so
// that a client which connects during a rolling restart still learns of each.
// It returns none if no other node has any.
func (n *Node) Addresses() []string {
	all := n.roster.addresses()
	if !slices.ContainsFunc(all, func(a string) bool { return !slices.Contains(n.cfg.Addresses, a) }) {
		return nil
	}
	return all
}

// Knows reports whether any node that is up has the namespace in its configuration.
func (n *Node) Knows(namespace string) bool {
	return slices.ContainsFunc(n.roster.heardWithin(liveBeats), func(m member) bool {
		_, has := m.Roles[namespace]
		return has
	})
}

// Relays reports whether another node serves the namespace, and this one can reach it.
func (n *Node) Relays(namespace string) bool {
	_, err := n.owner(namespace)
	return err == nil
}

// AnnounceStop has the owners end the connections that this node relays, as at a stop of their own.
func (n *Node) AnnounceStop() {
	n.leaving.Store(true)
	n.roster.announce()
}

// Leave ends the node, once its tenures are released and what was relayed to them is over.
func (n *Node) Leave() {
	n.relayed.Wait()
	// An embedded server that stopped sooner would take its votes and leaders from under the
	// heirs, or from an owner that was told to stop at about the same time.
	for began := time.Now(); time.Since(began) < n.beats(liveBeats) && n.roster.inFlux(time.Since(began) < n.cfg.Beat/pollsPerBeat); {
		time.Sleep(n.cfg.Beat / 50)
	}
	n.stop()
	n.tunnels.Close()
	n.running.Wait()
	n.conn.Close()
}
