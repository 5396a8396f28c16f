package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// startStreams starts the routes to and from streams, which share a connection.
func (b *bridge) startStreams(ctx context.Context) (err error) {
	routes := slices.DeleteFunc(b.cfg.allRoutes(), func(r route) bool { return !r.hasStream() })
	if len(routes) == 0 {
		return nil
	}
	nc, err := b.dial("streams")
	if err != nil {
		return err
	}
	api := jetstream.DefaultAPIPrefix
	if b.cfg.Domain != "" {
		api = "$JS." + b.cfg.Domain + ".API."
	}
	js, err := jetstream.NewWithAPIPrefix(nc, api)
	if err != nil {
		return err
	}
	for _, r := range routes {
		name := r.From.Stream + r.To.Stream
		end := streamEnd{bridge: b, route: r, js: js, api: api, name: name, log: b.routeLog(r).With().Str("stream", name).Logger()}
		if r.From.Stream != "" {
			err = end.startSource(ctx)
		} else {
			err = end.startSink(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
	}
	return nil
}

// unlessAway lets a route start whose stream may yet come. Its task logs that it waits.
func (b *bridge) unlessAway(err error) error {
	if errors.Is(err, ErrUnavailable) || (b.cfg.Embedded && errors.Is(err, errNoStream)) {
		return nil
	}
	return err
}
