package rest

import (
	"context"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/definition"
)

// Dev is what only a broker in development mode does, to all of its namespaces.
type Dev interface {
	Reset(context.Context) error
	Advance(context.Context, time.Duration) (time.Time, error)
}

func (x *exchange) permitDev() error {
	if x.Dev == nil {
		return jms.Errorf(jms.NotFound, "this exists only in a broker that was started with --dev")
	}
	return x.Node.Permit(x.client.Identity, access.Manage)
}

func reset(x *exchange) (any, error) {
	if err := x.permitDev(); err != nil {
		return nil, err
	}
	return nil, x.audit(x.Dev.Reset(x.r.Context()), "reset the broker")
}

func advance(x *exchange) (any, error) {
	if err := x.permitDev(); err != nil {
		return nil, err
	}
	var body api.Advance
	if err := x.decode(&body, maxBody); err != nil {
		return nil, err
	}
	by, err := definition.ParseDuration(body.By)
	if err != nil {
		return nil, invalid("by: %v", err)
	}
	now, err := x.Dev.Advance(x.r.Context(), by)
	return api.Advanced{Now: now.UTC()}, x.audit(err, "advanced the clock", "by", body.By)
}
