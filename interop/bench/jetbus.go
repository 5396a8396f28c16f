//go:build linux

package main

import (
	"context"
	"errors"
	"net/url"

	"jetbus/interop/internal/server"
)

// startJetbus runs jetbus with its default settings.
func startJetbus(_ context.Context, dir string) (*broker, error) {
	s, err := server.Start(dir)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(s.AMQP)
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return &broker{port: address.Port(), pid: s.Pid(), stop: s.Stop}, nil
}
