//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"jetbus/interop/internal/server"
)

// Each is created on first use.
var jetbusAddresses = addresses{
	queue: "bench", stompHost: "localhost", stompQueue: "/queue/bench", topic: "fan", subscription: "fan/Subscriptions/s",
}

// startJetbus runs jetbus with its default settings, but for those of -serve.
func startJetbus(ctx context.Context, dir string, _ load) (*broker, error) {
	s, err := server.Start(dir, strings.Fields(*serveFlags)...)
	if err != nil {
		return nil, err
	}
	version, err := exec.CommandContext(ctx, fmt.Sprintf("/proc/%d/exe", s.Pid()), "version").Output()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("jetbus version: %w", err), s.Stop())
	}
	if *serveFlags != "" {
		progress("  jetbus has process id %d, and serves HTTP at %s", s.Pid(), s.HTTP)
	}
	return &broker{strings.Join(strings.Fields(string(version)), " "), at(jetbusEndpoint(s, s)), s.Stop}, nil
}

// jetbusEndpoint has the client connect to one server, and counts the CPU time of those that do the work.
func jetbusEndpoint(s *server.Server, working ...*server.Server) endpoint {
	e := endpoint{amqpPort: portOf(s.AMQP), stompPort: portOf(s.STOMP), addresses: jetbusAddresses}
	for _, s := range working {
		e.pids = append(e.pids, s.Pid())
	}
	return e
}
