package nats

import "jetbus/jms"

// Unrestorable names the bookmarks that a restore must drop. It takes sequence
// numbers back, so under the old identity a sink would give new messages the ids
// of some that its stream has, and complete them unsent.
func Unrestorable() []string { return []string{identityMark} }

// Subscriptions returns those that [Prepare] makes.
func (c *Config) Subscriptions() (all []jms.Address) {
	for _, r := range c.allRoutes() {
		if r.readsSubscription() {
			all = append(all, r.From.Entity)
		}
	}
	return all
}
