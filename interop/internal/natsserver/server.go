// Package natsserver runs the real nats-server, in the version that go.mod
// names, as a child process on a loopback port that the system picks.
package natsserver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"jetbus/interop/internal/build"
)

// patience bounds a start, so that a hang ends as a failure with the server's log.
const patience = 2 * time.Minute

var binary = build.Once("github.com/nats-io/nats-server/v2", ".cache/bin/nats-server")

// Server is a NATS server that can be killed and started again. Its methods are for one goroutine.
type Server struct {
	// URL stays the same over restarts.
	URL string

	config, port string
	cmd          *exec.Cmd
	log          bytes.Buffer  // of every run; written until logged is closed
	logged       chan struct{} // nil unless it runs
}

// Start runs a server with conf in its configuration file, and returns once it
// serves. JetStream stores under dir and syncs always, unless conf has a
// jetstream block of its own.
func Start(dir, conf string) (*Server, error) {
	s := &Server{config: filepath.Join(dir, "nats.conf"), port: "-1"}
	conf = fmt.Sprintf("jetstream { store_dir: %q, sync_interval: always }\n%s\n", dir, conf)
	if err := os.WriteFile(s.config, []byte(conf), 0o600); err != nil {
		return nil, err
	}
	return s, s.Restart()
}

// MustStart is Start for a test. The server is killed when the test ends, and
// its log is shown if the test failed.
func MustStart(t testing.TB, conf string) *Server {
	t.Helper()
	s, err := Start(t.TempDir(), conf)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if s.logged != nil {
			if err := s.Kill(); err != nil {
				t.Error(err)
			}
		}
		if t.Failed() {
			t.Logf("nats-server log:\n%s", &s.log)
		}
	})
	return s
}

// Restart runs a killed server again, on the same port and store.
func (s *Server) Restart() error {
	path, err := binary()
	if err != nil {
		return err
	}
	cmd := exec.Command(path, "--config", s.config, "--addr", "127.0.0.1", "--port", s.port)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()

	log := io.TeeReader(stderr, &s.log)
	if !s.readPort(log) {
		return errors.Join(fmt.Errorf("nats-server did not start; its log:\n%s", &s.log), cmd.Wait())
	}
	s.cmd, s.logged = cmd, make(chan struct{})
	go func() {
		defer close(s.logged)
		_, _ = io.Copy(io.Discard, log)
	}()
	return nil
}

// readPort reads the log until the server listens, and reports whether it came to that.
func (s *Server) readPort(log io.Reader) bool {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, port, ok := strings.Cut(lines.Text(), "Listening for client connections on 127.0.0.1:"); ok {
			s.port, s.URL = port, "nats://127.0.0.1:"+port
			return true
		}
	}
	return false
}

// Kill sends SIGKILL and waits. It is an error if the server had already ended.
func (s *Server) Kill() error {
	err := s.cmd.Process.Kill()
	<-s.logged
	s.logged, err = nil, errors.Join(err, s.cmd.Wait())
	if status, ok := s.cmd.ProcessState.Sys().(syscall.WaitStatus); !ok || status.Signal() != syscall.SIGKILL {
		return errors.Join(fmt.Errorf("nats-server ended before it was killed; its log:\n%s", &s.log), err)
	}
	return nil
}
