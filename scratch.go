package jetbus

import (
	"fmt"
	"os"
)

// checkDev keeps what resets and moves the clock away from a store that others share.
func (c *Config) checkDev() *ConfigError {
	const alone = "has a throw-away store of its own, so it cannot stand beside --%s"
	switch {
	case c.Dev && c.NATS.URL != "":
		return mistake("dev", alone, "nats-url")
	case c.Dev && c.Cluster.Listen != "":
		return mistake("dev", alone, "cluster-listen")
	}
	return nil
}

// useScratch gives a broker in development mode a data directory, which dropScratch removes.
func (b *Broker) useScratch() (err error) {
	if b.cfg.Dev {
		if b.scratch, err = os.MkdirTemp("", "jetbus-dev-"); err != nil {
			return fmt.Errorf("cannot make the throw-away store: %w", err)
		}
		b.cfg.Data = b.scratch
	}
	return nil
}

func (b *Broker) dropScratch() {
	if err := os.RemoveAll(b.scratch); err != nil {
		b.cfg.Log.Warn().Err(err).Msg("cannot remove the throw-away store")
	}
}
