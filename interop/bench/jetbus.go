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
	b := &broker{ports: map[string]string{}, pid: s.Pid(), stop: s.Stop}
	for _, printed := range []string{s.AMQP, s.STOMP} {
		address, err := url.Parse(printed)
		if err != nil {
			return nil, errors.Join(err, s.Stop())
		}
		b.ports[address.Scheme] = address.Port()
	}
	return b, nil
}
