// Package server runs the built jetbus binary as a child process, on loopback
// ports that the system picks, for tests and benchmarks that see it only from outside.
package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// patience bounds a start or a stop, so that a hang ends as a failure with the broker's log.
const patience = 2 * time.Minute

const anyPort = "127.0.0.1:0"

// Server is one run of `jetbus serve`. Its methods are for one goroutine.
type Server struct {
	// AMQP, STOMP and HTTP are the URLs that the broker printed. AMQPS and STOMPS are empty without a certificate.
	AMQP, AMQPS, STOMP, STOMPS, HTTP string

	cmd *exec.Cmd
	log bytes.Buffer // written by cmd until Wait returns
}

// Start runs the broker on the data directory with extra flags, and returns once it serves.
func Start(data string, flags ...string) (*Server, error) {
	path, err := binary()
	if err != nil {
		return nil, err
	}
	args := []string{"serve", "--data", data, "--amqp", anyPort, "--stomp", anyPort, "--http", anyPort}

	s := &Server{cmd: exec.Command(path, append(args, flags...)...)}
	s.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "JETBUS_") })
	s.cmd.Stderr = &s.log
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}

	defer s.dumpIfStuck().Stop()
	if !s.readAddresses(stdout) {
		return nil, s.failure("did not start", s.cmd.Wait())
	}
	return s, nil
}

// readAddresses reads the start-up banner, and reports whether it was complete.
func (s *Server) readAddresses(stdout io.Reader) bool {
	urls := map[string]*string{"AMQP": &s.AMQP, "AMQPS": &s.AMQPS, "STOMP": &s.STOMP, "STOMPS": &s.STOMPS, "HTTP": &s.HTTP}
	for lines := bufio.NewScanner(stdout); s.HTTP == "" && lines.Scan(); { // HTTP is the last
		if words := strings.Fields(lines.Text()); len(words) == 2 && urls[words[0]] != nil {
			*urls[words[0]] = words[1]
		}
	}
	return s.HTTP != ""
}

// Pid returns the broker's process id.
func (s *Server) Pid() int { return s.cmd.Process.Pid }

// Running reports whether the broker has yet to be stopped or killed.
func (s *Server) Running() bool { return s.cmd.ProcessState == nil }

// Log returns what a broker logged. It must not be running.
func (s *Server) Log() []byte { return s.log.Bytes() }

// Stop sends SIGTERM and waits. Any exit status but 0 is an error.
func (s *Server) Stop() error {
	defer s.dumpIfStuck().Stop()
	if err := errors.Join(s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait()); err != nil {
		return s.failure("did not stop cleanly", err)
	}
	return nil
}

// Kill sends SIGKILL and waits. It is an error if the broker had already ended.
func (s *Server) Kill() error {
	err := errors.Join(s.cmd.Process.Kill(), s.cmd.Wait())
	if status, ok := s.cmd.ProcessState.Sys().(syscall.WaitStatus); !ok || status.Signal() != syscall.SIGKILL {
		return s.failure("ended before it was killed", err)
	}
	return nil
}

// AwaitFailure waits for a broker that is to give up by itself. It is an error unless it exits with 1.
func (s *Server) AwaitFailure() error {
	defer s.dumpIfStuck().Stop()
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != 1 {
		return s.failure("did not give up", err)
	}
	return nil
}

// dumpIfStuck arms a timer that makes the broker log its goroutines and exit.
func (s *Server) dumpIfStuck() *time.Timer {
	return time.AfterFunc(patience, func() { _ = s.cmd.Process.Signal(syscall.SIGQUIT) })
}

func (s *Server) failure(what string, cause error) error {
	return errors.Join(fmt.Errorf("jetbus %s; its log:\n%s", what, &s.log), cause)
}
