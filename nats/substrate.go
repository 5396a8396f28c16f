// Package nats is the substrate: a NATS server, embedded or not, and the
// JetStream streams that serve as journals and leases. No other package knows
// how JetStream stores.
package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// DefaultPrefix begins the names of the streams, unless another is set.
const DefaultPrefix = "JETBUS"

// reconnectWait is the pause between two attempts to reach a server.
const reconnectWait = 250 * time.Millisecond

// Streams says how the journals and the leases are kept.
type Streams struct {
	// Prefix begins their names and, after a $, their subjects.
	Prefix string
	// Replicas is zero to leave an existing stream as it is, and give a new one the default.
	Replicas int
	// Tags place them on the servers that have all of these.
	Tags []string
	// usual is the default of Replicas, if that is not three.
	usual int
}

// Substrate is the NATS system that jetbus stores in.
type Substrate struct {
	dir     *dataDir
	streams Streams
	log     zerolog.Logger
	// server is nil if it is not embedded.
	server *server.Server
	// writable ends when that server stores no more. It is nil along with it.
	writable context.Context
	// shared is set if other nodes can reach the same journals.
	shared bool

	url string
	// own reaches the journals, and clients the account of the NATS clients.
	own, clients []nats.Option
	conn         *nats.Conn
	js           jetstream.JetStream
	witnesses    []*witness
	// domain is that of an external server's JetStream, if one is named.
	domain string

	// single is set once it is known that JetStream is no cluster.
	single atomic.Bool
	// linked is set while the link to a hub is up.
	linked       atomic.Bool
	stopWatching context.CancelFunc

	// full paces the news that there is no room.
	full    zerolog.BurstSampler
	denials denials
	sizes   sizes
	sync    syncCheck
}

// dial opens a connection that never gives up. It buffers nothing while it is
// down, since what was published then would be stale on arrival.
func (s *Substrate) dial(name string, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(s.url, slices.Concat([]nats.Option{
		nats.Name("jetbus " + name), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectBufSize(-1),
		nats.IgnoreAuthErrorAbort(), nats.FlusherTimeout(answerTimeout), nats.ReconnectOnFlusherError(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			s.log.Error().Str("connection", name).Err(err).Msg("NATS reports an error")
		}),
	}, options)...)
	if errors.Is(err, nats.ErrMaxConnectionsExceeded) || errors.Is(err, nats.ErrMaxAccountConnectionsExceeded) {
		err = fmt.Errorf("%w: raise that limit; a node needs 2, up to 2 more for each namespace, and one for each route with a core subject", err)
	}
	return conn, err
}

// Dial opens a connection among the NATS clients. Its options are laid over the substrate's.
func (s *Substrate) Dial(name string, options ...nats.Option) (*nats.Conn, error) {
	return s.dial(name, slices.Concat(s.clients, options)...)
}

// DialPeers opens a connection among the nodes, and returns the subject under which they talk.
func (s *Substrate) DialPeers() (conn *nats.Conn, subject string, err error) {
	conn, err = s.dial("peers", s.own...)
	return conn, "$" + s.streams.Prefix, err
}

// Shared reports whether other nodes can reach the same journals.
func (s *Substrate) Shared() bool { return s.shared }

// NodeID stays the same from one start on a data directory to the next.
func (s *Substrate) NodeID() string { return s.dir.id }

// subject returns one of the subjects that only jetbus may use.
func (s *Substrate) subject(rest string) string { return "$" + s.streams.Prefix + "." + rest }

// Close leaves NATS, stops the embedded server and unlocks the data directory.
func (s *Substrate) Close() {
	if s.stopWatching != nil {
		s.stopWatching()
	}
	if s.conn != nil {
		s.conn.Close()
	}
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	for _, w := range s.witnesses {
		_ = w.file.Close() // it may lag
	}
	s.dir.close()
}
