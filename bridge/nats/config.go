package nats

import (
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
)

// Config is what the bridge of one namespace is started with.
type Config struct {
	// Dial opens a connection that reconnects for ever, and buffers nothing meanwhile.
	Dial func(name string, options ...nats.Option) (*nats.Conn, error)
	// Linked reports whether the link to the hub is up. It is nil unless the server at Dial is a leaf node.
	Linked func() bool
	// Embedded says that the streams are in jetbus's own server, so nobody can make one before it runs.
	Embedded bool
	// Domain is the JetStream domain of the streams, or empty.
	Domain string
	// Prefix begins the subjects of the entities.
	Prefix string
	// StreamPrefix begins the names of the topics' streams, which have these Replicas and Tags.
	StreamPrefix string
	Replicas     int
	Tags         []string
	// Streamed are the topics that are streams too.
	Streamed []string
	Routes   []Route
	Log      zerolog.Logger
}

// Route carries messages between NATS and an entity. One end is each.
type Route struct {
	// Name is what the route's stored state is known by.
	Name     string
	From, To End
	// SkipOld has a new route from a stream pass over what that holds already.
	SkipOld bool
}

// End is an entity, a core subject, or a stream.
type End struct {
	Entity jms.Address
	// Subject, on a stream, is the filter to read by or the subject to publish to.
	Subject, QueueGroup string
	Stream              string
}
