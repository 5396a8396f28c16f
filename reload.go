package jetbus

import (
	"context"
	"errors"
	"time"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// Reload reads the users file and the certificates again, as SIGHUP does to "jetbus serve". When it
// returns, open connections have lost what their users have. If one of the two has a mistake, which
// is a [*ConfigError], that one stays as it was.
func (b *Broker) Reload(ctx context.Context) error {
	b.reloading.Lock()
	defer b.reloading.Unlock()
	err := errors.Join(b.reloadUsers(ctx), b.reloadTLS())
	if err != nil {
		b.cfg.Log.Error().Err(err).Msg("cannot reload a file, and goes on with what that had before")
	} else {
		b.cfg.Log.Info().Msg("reloaded the users and certificates")
	}
	return err
}

func (b *Broker) reloadTLS() error {
	secure, err := b.cfg.loadTLS(time.Now())
	if secure != nil {
		b.secure.Store(secure)
	}
	return err
}

func (b *Broker) reloadUsers(ctx context.Context) error {
	policy, err := b.cfg.loadUsers()
	if policy == nil {
		return err
	}
	old := b.gate.Policy()
	b.gate.Set(policy)
	if b.cfg.NATS.Listen != "" && narrowsNATS(old, policy) {
		err = b.substrate.DropClients()
	}
	for _, ns := range b.namespaces {
		// A core that is not serving yet has no clients, and one that is stopping hangs up on them all.
		if core := ns.core.Load(); core != nil {
			if _, failure := core.Call(ctx, broker.Self, broker.Review{}); jms.CodeOf(failure) != jms.Stopping {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// narrowsNATS reports whether a login that NATS clients could use is gone.
func narrowsNATS(old, policy *access.Policy) bool {
	for name, was := range old.Users {
		if u := policy.Users[name]; was.NATS && (u == nil || !u.NATS || u.Secrets != was.Secrets) {
			return true
		}
	}
	return false
}
