// Package servicebus adds to the AMQP bridge what the Azure Service Bus SDKs
// expect. It translates, and decides nothing.
package servicebus

import (
	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/jms/broker"
)

// Options configures a server.
type Options struct {
	// AutoCreate lets Service Bus clients create entities on first use, as other clients do.
	AutoCreate bool
}

// NewServer makes an AMQP bridge that serves Service Bus clients as well as all others.
func NewServer(core *broker.Broker, log zerolog.Logger, _ Options) *amqp.Server {
	return amqp.NewServer(core, log)
}
