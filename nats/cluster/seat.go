package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/nats"
)

// holder is the value of a lease. The zero holder is nobody.
type holder struct {
	// Name is for people, Node stays with a data directory, and Run with a process.
	Name string `json:"name,omitempty"`
	Node string `json:"node,omitempty"`
	Run  string `json:"run,omitempty"`
}

// seat is one namespace's lease, as this node has seen it.
type seat struct {
	node      *Node
	namespace string
	log       zerolog.Logger

	// These belong to the one goroutine that campaigns or renews.
	revision uint64
	// since is when the revision was first seen, and first is the first ever seen.
	since time.Time
	first uint64

	mu   sync.Mutex
	held holder
	// reached is when the lease was last in reach. It is zero once the node has withdrawn.
	reached time.Time
	tenure  *Tenure
}

// Campaign stands by until this node has the namespace's lease. If ctx ends
// first, the node has withdrawn.
func (n *Node) Campaign(ctx context.Context, namespace string) (*Tenure, error) {
	s := n.seats[namespace]
	failures := s.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	for poll := time.Tick(n.cfg.Beat / pollsPerBeat); ; {
		t, err := s.contend(ctx)
		switch {
		case t != nil:
			return t, nil
		case errors.Is(err, natsgo.ErrConnectionClosed) || n.conn.IsClosed():
			return nil, errors.New("the NATS server has closed the connection for good; its log says why")
		case err == nil || errors.Is(err, nats.ErrRevised):
			s.reach(time.Now())
		case ctx.Err() == nil && s.cutOff():
			failures.Warn().Err(err).Msg("cannot reach the namespace's lease, so clients are refused")
		}
		select {
		case <-poll:
		case <-ctx.Done():
			s.reach(time.Time{})
			return nil, ctx.Err()
		}
	}
}

// contend reads the lease, and takes it if it is this node's turn.
func (s *seat) contend(ctx context.Context) (*Tenure, error) {
	if err := s.read(ctx); err != nil || !s.due() {
		return nil, err
	}
	began := time.Now()
	if err := s.write(ctx, s.node.self); err != nil {
		return nil, err
	}
	return s.begin(began), nil
}

func (s *seat) due() bool {
	n, held, waited := s.node, s.holder(), time.Since(s.since)
	switch {
	case held.Run == n.self.Run:
		return true
	case held.Node == n.self.Node && s.revision == s.first:
		return true // that run is over, since this one has the lock on its directory
	case held.Run != "":
		waited -= n.beats(takeoverBeats)
	}
	return waited >= n.beats(deferBeats) || waited >= 0 && n.roster.plan()[s.namespace] == n.self.Run
}

func (s *seat) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.node.cfg.Beat)
	defer cancel()
	value, revision, err := s.node.leases.Get(ctx, s.namespace)
	if err != nil {
		return err
	}
	var held holder
	if revision != 0 {
		if err := json.Unmarshal(value, &held); err != nil {
			return fmt.Errorf("the lease is not one that jetbus wrote: %w", err)
		}
	}
	s.see(held, revision)
	return nil
}

func (s *seat) write(ctx context.Context, held holder) error {
	ctx, cancel := context.WithTimeout(ctx, s.node.cfg.Beat)
	defer cancel()
	value, err := json.Marshal(held)
	if err != nil {
		return err
	}
	revision, err := s.node.leases.Set(ctx, s.namespace, value, s.revision)
	if err == nil {
		s.see(held, revision)
	}
	return err
}

// replace writes over this run's lease, or fails with errDeposed.
func (s *seat) replace(ctx context.Context, held holder) error {
	err := s.write(ctx, held)
	if !errors.Is(err, nats.ErrRevised) {
		return err
	}
	// The revision may be that of a write whose answer was lost.
	if err := s.read(ctx); err != nil {
		return err
	}
	if s.holder().Run != s.node.self.Run {
		return errDeposed
	}
	return s.write(ctx, held)
}

func (s *seat) see(held holder, revision uint64) {
	if s.since.IsZero() {
		s.first = revision
	} else if revision == s.revision {
		return
	}
	s.revision, s.since = revision, time.Now()
	s.mu.Lock()
	was := s.held
	s.held = held
	s.mu.Unlock()
	if held != was && held.Run != "" && held.Node != s.node.self.Node {
		s.log.Info().Str("owner", held.Name).Msg("stands by for the namespace")
	}
}

func (s *seat) holder() holder {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held
}

func (s *seat) reach(at time.Time) { s.change(func() { s.reached = at }) }

// change tells the other nodes at once if it gives this one another role.
func (s *seat) change(f func()) {
	was := s.role()
	s.mu.Lock()
	f()
	s.mu.Unlock()
	if s.role() != was {
		s.node.roster.announce()
	}
}

// cutOff gives a node that has just joined as long to reach the lease as any other.
func (s *seat) cutOff() bool {
	return s.role() == absent && time.Since(s.node.joined) >= s.node.beats(leaseBeats)
}

func (s *seat) role() role {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case time.Since(s.reached) >= s.node.beats(leaseBeats):
		return absent
	case s.tenure == nil:
		return standby
	case s.tenure.serve == nil:
		return recovering
	}
	return serving
}
