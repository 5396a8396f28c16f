// Package nats is the substrate: the embedded NATS server, and the JetStream
// stream that serves as a journal. No other package knows how JetStream stores.
package nats

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

const lockFile = "jetbus.lock"

// Server is a NATS server inside this process, with no port.
type Server struct {
	dir       string
	lock      *flock.Flock
	server    *server.Server
	conn      *nats.Conn
	witnesses []*witness
}

// StartEmbedded starts a server that fsyncs every write before it answers. It
// locks the data directory, which the NATS server would not.
func StartEmbedded(dir string, log zerolog.Logger) (*Server, error) {
	s := &Server{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if err := s.lockDir(); err != nil {
		return nil, err
	}
	if err := s.start(log); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting JetStream in %s: %w", dir, err)
	}
	return s, nil
}

func (s *Server) lockDir() error {
	locked, err := false, os.MkdirAll(s.dir, 0o750)
	if err == nil {
		locked, err = s.lock.TryLock()
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot use %s as the data directory (%w): choose another with --data", s.dir, err)
	case !locked:
		return fmt.Errorf("the data directory %s is in use by another jetbus: stop that one, or choose another directory with --data", s.dir)
	}
	return nil
}

func (s *Server) start(log zerolog.Logger) (err error) {
	s.server, err = server.NewServer(&server.Options{
		ServerName: "jetbus",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   s.dir,
		SyncAlways: true,
		// The journal keeps its own limit. The server's would refuse settlements
		// too, and after a restart on a fuller disk could refuse everything.
		JetStreamMaxStore:      math.MaxInt64 / 2,
		DisableJetStreamBanner: true,
	})
	if err != nil {
		return err
	}
	logger := &serverLogger{log: log.With().Str("part", "nats").Logger()}
	s.server.SetLoggerV2(logger, false, false, false)

	// Start recovers the streams before it returns, and reports failure only to the logger.
	s.server.Start()
	if fatal := logger.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !s.server.ReadyForConnections(time.Minute) || !s.server.JetStreamEnabled() {
		return errors.New("the server did not become ready")
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(s.server), nats.Name("jetbus journal"),
		nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Errorf("%v", err) }))
	return err
}

// FreeSpace returns the bytes that are free on the data directory's disk.
func (s *Server) FreeSpace() (int64, error) { return freeSpace(s.dir) }

// Close stops the server and unlocks the data directory.
func (s *Server) Close() {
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
	_ = s.lock.Close() // the lock ends with the file in any case
}
