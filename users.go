package jetbus

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"jetbus/internal/users"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/nats"
)

// loadUsers returns nil if there is no users file.
func (c *Config) loadUsers() (*access.Policy, error) {
	if c.Users == "" {
		return nil, nil
	}
	f, err := users.Read(c.Users)
	if err != nil {
		return nil, mistake("users", "%s: %v", c.Users, err)
	}
	if len(f.Users) == 0 {
		c.Log.Warn().Str("file", c.Users).Msg(`the users file is empty, so nobody can log in: see "jetbus user add"`)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Users)) {
		for namespace := range f.Users[name].Namespaces {
			if _, known := c.Namespaces[namespace]; !known && namespace != access.EveryNamespace {
				c.Log.Warn().Str("user", name).Str("namespace", namespace).Msg("a user has rights in a namespace that the broker does not have")
			}
		}
	}
	return f.Policy(), nil
}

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

func (b *Broker) natsDoor() nats.Door {
	door := nats.Door{TLS: b.currentTLS(), TLSOnly: b.cfg.TLSOnly}
	if b.cfg.Users != "" {
		door.Admit = b.admitNATS
	}
	return door
}

// admitNATS lets in only the users who may, since a NATS client reaches every entity.
func (b *Broker) admitNATS(c nats.Login) bool {
	credentials := access.Credentials{User: c.User, Password: c.Password, Subject: access.Subject(c.Verified), Remote: c.Remote}
	id, err := b.gate.Authenticate(context.Background(), credentials)
	if err != nil {
		return false
	}
	u := b.gate.Policy().Users[id.User]
	return u != nil && u.NATS
}

func (n node) Authenticate(ctx context.Context, c access.Credentials) (jms.Identity, error) {
	return n.gate.Authenticate(ctx, c)
}

func (n node) Permit(id jms.Identity, right access.Right) error {
	for _, ns := range n.namespaces {
		pass := n.gate.Policy().Admit(id, ns.name, jms.TimeOf(time.Now()))
		if err := pass.Check(right, jms.Address{}); err != nil {
			return err
		}
	}
	return nil
}

// namespaceOf returns the namespace that a host's name leads to.
func (c *Config) namespaceOf(host string) string {
	if _, known := c.Namespaces[host]; known {
		return host
	}
	return defaultNamespace
}
