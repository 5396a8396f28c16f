package nats

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Embedded is a NATS server inside this process.
type Embedded struct {
	Dir string
	Log zerolog.Logger
}

// StartEmbedded starts a server that fsyncs every write before it answers.
func StartEmbedded(e Embedded) (*Substrate, error) {
	dir, err := openDataDir(e.Dir, alone)
	if err != nil {
		return nil, err
	}
	s := &Substrate{dir: dir, streams: Streams{Prefix: DefaultPrefix}, log: e.Log}
	if err := s.start(); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting JetStream in %s: %w", e.Dir, err)
	}
	return s, nil
}

func (s *Substrate) start() (err error) {
	s.server, err = server.NewServer(&server.Options{
		ServerName: "jetbus",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   s.dir.path,
		SyncAlways: true,
		// The journal keeps its own limit. The server's would refuse settlements
		// too, and after a restart on a fuller disk could refuse everything.
		JetStreamMaxStore:      math.MaxInt64 / 2,
		DisableJetStreamBanner: true,
	})
	if err != nil {
		return err
	}
	logger := &serverLogger{log: s.log.With().Str("part", "nats").Logger()}
	s.server.SetLoggerV2(logger, false, false, false)

	// Start recovers the streams before it returns, and reports failure only to the logger.
	s.server.Start()
	if fatal := logger.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !s.server.ReadyForConnections(time.Minute) || !s.server.JetStreamEnabled() {
		return errors.New("the server did not become ready")
	}
	s.own = []nats.Option{nats.InProcessServer(s.server)}
	if s.conn, err = s.dial("journal", s.own...); err != nil {
		return err
	}
	s.js, err = jetstream.New(s.conn)
	return err
}

// FreeSpace returns the bytes that are free on the data directory's disk.
func (s *Substrate) FreeSpace() (int64, error) { return freeSpace(s.dir.path) }
