package nats

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Nothing crosses between the two accounts. Each has one user, of its own name.
const (
	journalAccount = "JOURNALS"
	clientAccount  = "CLIENTS"
)

// clientMemory bounds the memory streams of the NATS clients.
const clientMemory = 64 << 20

// MaxPayload is the largest max_payload that a NATS server can have.
const MaxPayload = server.MAX_PENDING_SIZE

// Embedded is a NATS server inside this process.
type Embedded struct {
	Dir string
	// Listen is the port for NATS clients, if any, and ClientDisk what their streams may take.
	Listen     *net.TCPAddr
	Door       Door
	ClientDisk int64
	// ClientPayload is their max_payload. Zero means the hub's, or else NATS's default.
	ClientPayload int64
	// Leaf has the URLs of a system to join as a leaf node, if any.
	Leaf string
	Credentials
	// Name is what that system knows the server by, and its JetStream domain there.
	Name string
	// Cluster is nil for a server that is alone.
	Cluster *Cluster
	Log     zerolog.Logger
}

// StartEmbedded starts a server that fsyncs every write before it answers.
func StartEmbedded(e Embedded) (s *Substrate, err error) {
	s = &Substrate{streams: Streams{Prefix: DefaultPrefix, Replicas: 1}, log: e.Log}
	m := alone
	if e.Cluster != nil {
		m, s.shared = clustered+mode(e.Cluster.Node), true
		s.streams.Replicas, s.streams.usual = e.Cluster.Replicas, e.Cluster.usualReplicas()
	}
	if s.dir, err = openDataDir(e.Dir, m); err != nil {
		return nil, err
	}
	password := rand.Text()
	options, err := s.serverOptions(&e, password)
	if err == nil {
		err = s.start(options, password)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	if e.Leaf != "" {
		ctx, stop := context.WithCancel(context.Background())
		s.stopWatching = stop
		go s.watchLink(ctx)
	}
	return s, nil
}

func (s *Substrate) serverOptions(e *Embedded, password string) (*server.Options, error) {
	o := &server.Options{
		// A hub takes two leaf nodes of one name for the same.
		ServerName: "jetbus-" + s.dir.id,
		// A clustered server does not start without a port, even if nobody can log in on it.
		DontListen: e.Listen == nil && e.Cluster == nil,
		Host:       "127.0.0.1",
		Port:       server.RANDOM_PORT,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   s.dir.path,
		SyncAlways: true,
		// The journal keeps its own limit. The server's would refuse settlements
		// too, and after a restart on a fuller disk could refuse everything.
		JetStreamMaxStore:      math.MaxInt64 / 2,
		JetStreamMaxMemory:     clientMemory,
		DisableJetStreamBanner: true,
		// Zero would keep the last 10,000 with all their subscriptions, for a monitoring port that it lacks.
		MaxClosedClients: 1,
	}
	if e.Leaf != "" {
		remote, err := leafRemote(e.Leaf, e.Credentials)
		if err != nil {
			return nil, err
		}
		if e.ClientPayload == 0 {
			e.ClientPayload = hubPayload(remote)
		}
		remote.LocalAccount = clientAccount
		o.LeafNode.Remotes, o.JetStreamDomain, o.PingInterval = []*server.RemoteLeafOpts{remote}, strings.ToLower(e.Name), linkPing
	}
	// Only the server's own syntax can give an account limits. They count each replica.
	copies, payload := int64(cmp.Or(s.streams.Replicas, clusterReplicas)), cmp.Or(e.ClientPayload, server.MAX_PAYLOAD_SIZE)
	err := o.ProcessConfigString(fmt.Sprintf(`accounts {
		%[1]s {jetstream: enabled, users: [{user: %[1]s, password: %[3]q, allowed_connection_types: [%[4]s]}]}
		%[2]s {jetstream: {max_file: %[5]d, max_mem: %[6]d}, limits: {max_payload: %[7]d}, users: [{user: %[2]s, password: %[3]q}]}
	}`, journalAccount, clientAccount, password, jwt.ConnectionTypeInProcess, copies*e.ClientDisk, copies*clientMemory, payload))
	if err != nil {
		return nil, err
	}
	o.MaxPayload = int32(max(payload, maxMessage))
	if e.Listen != nil {
		e.Door.configure(o, s, password)
		o.Host, o.Port = hostOf(e.Listen), cmp.Or(e.Listen.Port, server.RANDOM_PORT)
	}
	if e.Cluster != nil {
		err = e.Cluster.configure(o, strings.ToLower(e.Name))
	}
	return o, err
}

// hostOf returns "" for all interfaces, as the server wants.
func hostOf(a *net.TCPAddr) string {
	if a.IP == nil {
		return ""
	}
	return a.IP.String()
}

func (s *Substrate) start(options *server.Options, password string) (err error) {
	if err = s.startServer(options); err != nil {
		return fmt.Errorf("starting the NATS server in %s: %w", s.dir.path, err)
	}
	s.own = []nats.Option{nats.InProcessServer(s.server), nats.UserInfo(journalAccount, password)}
	s.clients = []nats.Option{nats.InProcessServer(s.server), nats.UserInfo(clientAccount, password)}
	if s.conn, err = s.dial("journal", s.own...); err != nil {
		return err
	}
	s.js, err = jetstream.New(s.conn)
	return err
}

func (s *Substrate) startServer(options *server.Options) (err error) {
	if err = s.dir.forgetFailedWrites(); err != nil {
		return err
	}
	if s.server, err = server.NewServer(options); err != nil {
		return err
	}
	logger := newServerLogger(s.log)
	s.writable, logger.diskFailed = context.WithCancelCause(context.Background())
	s.server.SetLoggerV2(logger, false, false, false)

	// Start recovers the streams before it returns, and reports failure only to the logger.
	s.server.Start()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		ready := s.server.ReadyForConnections(100 * time.Millisecond)
		if fatal := logger.fatal.Load(); fatal != nil {
			return errors.New(*fatal)
		}
		if ready && s.server.JetStreamEnabled() {
			return nil
		}
	}
	return errors.New("it did not become ready")
}

// ClientAddr returns the host:port on which the embedded server listens.
func (s *Substrate) ClientAddr() string { return s.server.Addr().String() }
