package nats

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Behind reports whether the embedded server has a replica of the journal that has yet to catch up.
func (j *Journal) Behind() bool {
	s, group := j.substrate.server, j.stream.CachedInfo().Cluster
	if s == nil || group == nil {
		return false
	}
	member := slices.ContainsFunc(group.Replicas, func(peer *jetstream.PeerInfo) bool { return peer.Name == s.Name() })
	return member && !s.JetStreamIsStreamCurrent(journalAccount, j.name)
}

// warnOfLostReplicas tells of what nothing else shows: that the next node to stop may cost the quorum.
func (s *Substrate) warnOfLostReplicas(info *jetstream.StreamInfo) {
	if s.server == nil || info.Cluster == nil {
		return
	}
	for _, peer := range info.Cluster.Replicas {
		if peer.Offline && peer.Name != s.server.Name() {
			s.log.Warn().Str("stream", info.Config.Name).Str("node", peer.Name).
				Msg("a replica is on a node that is down; a machine that replaces it needs the same --node")
		}
	}
}

// Lead moves the journal's Raft leader to the embedded server, if it can. A
// record then saves a hop, and the loss of a standby holds nothing up.
func (j *Journal) Lead(ctx context.Context) {
	s := j.substrate
	if s.server == nil || !s.shared {
		return
	}
	leads := func() bool { return s.server.JetStreamIsStreamLeader(journalAccount, j.name) }
	if leads() || !s.server.JetStreamIsStreamCurrent(journalAccount, j.name) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, resendTimeout)
	defer cancel()
	request := fmt.Appendf(nil, `{"placement":{"preferred":%q}}`, s.server.Name())
	_, err := s.conn.RequestWithContext(ctx, s.api("STREAM.LEADER.STEPDOWN."+j.name), request)
	for err == nil && !leads() {
		err = pause(ctx, 10*time.Millisecond)
	}
}
