package jetbus

import (
	"maps"
	"slices"

	"jetbus/internal/users"
	"jetbus/jms/access"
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

// namespaceOf returns the namespace that a host's name leads to.
func (c *Config) namespaceOf(host string) string {
	if _, known := c.Namespaces[host]; known {
		return host
	}
	return defaultNamespace
}
