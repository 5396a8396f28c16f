//go:build linux

package main

import (
	"context"
	"net/url"

	"jetbus/interop/internal/server"
)

// startJetbus runs jetbus with its default settings.
func startJetbus(_ context.Context, dir string) (*broker, error) {
	s, err := server.Start(dir)
	if err != nil {
		return nil, err
	}
	return &broker{func(_ context.Context, c contender) (endpoint, error) { return endpointAt(s, c, s) }, s.Stop}, nil
}

// endpointAt has the contender connect to one server, and counts the CPU time of those that do the work.
func endpointAt(s *server.Server, c contender, working ...*server.Server) (endpoint, error) {
	address, err := url.Parse(map[string]string{"amqp": s.AMQP, "stomp": s.STOMP}[c.protocol])
	if err != nil {
		return endpoint{}, err
	}
	e := endpoint{port: address.Port()}
	for _, s := range working {
		e.pids = append(e.pids, s.Pid())
	}
	return e, nil
}
