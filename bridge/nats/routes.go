package nats

import (
	"fmt"

	"github.com/rs/zerolog"

	"jetbus/jms"
)

// route is a [Route] as the bridge runs it.
type route struct {
	Route
	// fanOut marks that of a topic with a stream of its own. It has no name.
	fanOut bool
}

// allRoutes returns them with the subscription, in place of a topic, that a sink reads.
func (c *Config) allRoutes() (all []route) {
	for _, topic := range c.Streamed { // first, since a route may read their streams
		all = append(all, c.fanOutOf(topic))
	}
	for _, r := range c.Routes {
		if a := &r.From.Entity; r.To.Stream != "" && a.Kind == jms.Topic && a.Subscription == "" {
			a.Subscription = routeSubscription + percentEncode(r.Name, unfitForToken)
		}
		all = append(all, route{Route: r})
	}
	return all
}

func (r route) hasStream() bool { return r.From.Stream != "" || r.To.Stream != "" }

func (r route) readsSubscription() bool {
	return r.From.Entity.Subscription != "" && !r.From.Entity.DeadLetter
}

func (r route) String() string {
	if r.fanOut {
		return fmt.Sprintf("the stream of topic %q", r.From.Entity.Name)
	}
	return fmt.Sprintf("route %q", r.Name)
}

func (b *bridge) routeLog(r route) zerolog.Logger {
	if r.fanOut {
		return b.cfg.Log.With().Str("topic", r.From.Entity.Name).Logger()
	}
	return b.cfg.Log.With().Str("route", r.Name).Logger()
}
