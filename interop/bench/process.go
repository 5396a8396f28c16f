//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"jetbus/interop/internal/server"
)

// patience bounds the start or the stop of a peer.
const patience = time.Minute

// process is a peer's program, with its output in a file.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// startProcess returns once the program listens on all the ports.
func startProcess(ctx context.Context, cmd *exec.Cmd, log string, ports ...string) (*process, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that stop can kill a script's children too
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, log, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(p.exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for poll := time.Tick(50 * time.Millisecond); len(ports) > 0; {
		select {
		case <-p.exited:
			return nil, p.ended()
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("wait for %s: %w", cmd.Path, ctx.Err()), p.stop())
		case <-poll:
			if conn, err := net.Dial("tcp", net.JoinHostPort(loopback, ports[0])); err == nil {
				conn.Close()
				ports = ports[1:]
			}
		}
	}
	return p, nil
}

// stop ends the program and waits. It is an error if it had already ended, or has to be killed.
func (p *process) stop() error {
	if p.cmd.Process.Signal(syscall.SIGTERM) != nil {
		<-p.exited
		return p.ended()
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		err := syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		<-p.exited
		return errors.Join(fmt.Errorf("%s did not stop", p.cmd.Path), err)
	}
}

func (p *process) ended() error {
	output, err := os.ReadFile(p.log)
	return errors.Join(fmt.Errorf("%s ended early (%v):\n%s", p.cmd.Path, p.cmd.ProcessState, output), err)
}

// findInFile returns what the one group of each pattern first matches.
func findInFile(file string, patterns ...string) (found []string, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		match := regexp.MustCompile(pattern).FindSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("nothing in %s matches %s:\n%s", file, pattern, text)
		}
		found = append(found, string(match[1]))
	}
	return found, nil
}

// freePorts returns n different loopback ports that nothing listens on.
func freePorts(n int) ([]string, error) {
	ports, err := server.FreeAddresses(n)
	for i, address := range ports {
		ports[i] = portOf(address)
	}
	return ports, err
}

// portOf takes an address or a URL that ends with its port.
func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
