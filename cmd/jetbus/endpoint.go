package main

import (
	"context"

	"jetbus/cmd/jetbus/internal/client"
)

// endpoint is what send and receive have in common.
type endpoint struct {
	Destination string `arg:"" predictor:"entity" help:"A queue or topic: NAME, /queue/NAME or /topic/NAME."`
	Topic       bool   `help:"The destination is a topic."`
	brokerFlags
}

func (e *endpoint) dial(ctx context.Context) (client.Conn, error) {
	options, err := e.options()
	if err != nil {
		return nil, err
	}
	return client.Dial(ctx, options)
}

func (e *endpoint) destination() client.Destination {
	return client.Destination{Name: e.Destination, Topic: e.Topic}
}
