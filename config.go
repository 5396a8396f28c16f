package jetbus

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"jetbus/jms"
)

// Config is what a broker is started with. Begin with [DefaultConfig].
type Config struct {
	// Data is the directory of the store, which is made if it is missing.
	Data string
	// AMQP, STOMP and HTTP are where to listen, as host:port. Port 0 picks a
	// free one, and an empty address turns that listener off.
	AMQP, STOMP, HTTP string
	// AllowAnonymous permits addresses beyond loopback, although any
	// credentials are accepted.
	AllowAnonymous bool

	// MaxMessageSize is the size in bytes past which a message is refused.
	MaxMessageSize int64
	// Memory is the budget in bytes from which the caches and buffers for
	// messages are sized. The index of a backlog comes on top.
	Memory int64
	// MaxDisk is how many bytes the store may take; sends are refused short of
	// it. Zero means what it has at start-up and three quarters of the free space.
	MaxDisk int64

	// NoAutoCreate refuses an unknown address instead of creating it.
	NoAutoCreate bool
	// LockDuration is how long a consumer may hold a message unsettled. Zero
	// means until its link closes.
	LockDuration time.Duration
	// MaxDeliveries is the number of failed deliveries at which a message is dead-lettered.
	MaxDeliveries int
	// DefaultTTL is the longest that a message waits for a consumer. Zero means for ever.
	DefaultTTL time.Duration
	// DeadLetterExpired moves an expired message to the dead-letter queue
	// instead of discarding it.
	DeadLetterExpired bool

	// Log takes the broker's log, and that of the embedded NATS server.
	Log zerolog.Logger
}

// DefaultConfig returns the defaults of "jetbus serve", but with no log.
func DefaultConfig() Config {
	return Config{
		Data:           "jetbus-data",
		AMQP:           "127.0.0.1:5672",
		STOMP:          "127.0.0.1:61613",
		HTTP:           "127.0.0.1:5300",
		MaxMessageSize: 100 << 20,
		Memory:         512 << 20,
		MaxDeliveries:  jms.DefaultMaxDeliveries,
		Log:            zerolog.Nop(),
	}
}

// The bounds of the sizes in a Config.
const (
	minMessageSize = 1
	maxMessageSize = 1 << 30
	minMemory      = 32 << 20
	minDisk        = 16 << 20
)

// ConfigError is a mistake in a [Config].
type ConfigError struct {
	// Setting is the name of the flag of "jetbus serve", without its dashes.
	Setting string
	Problem string
}

func (e *ConfigError) Error() string { return "--" + e.Setting + " " + e.Problem }

func mistake(setting, format string, args ...any) error {
	return &ConfigError{setting, fmt.Sprintf(format, args...)}
}

// Validate returns the first mistake, as a [*ConfigError]. [Start] calls it too.
func (c *Config) Validate() error {
	size := func(n int64) string { return humanize.IBytes(uint64(n)) }
	switch {
	case c.Data == "":
		return mistake("data", "must name a directory")
	case c.AMQP == "" && c.STOMP == "":
		return mistake("amqp", "and --stomp cannot both be off: no client could connect")
	case c.MaxMessageSize < minMessageSize || c.MaxMessageSize > maxMessageSize:
		return mistake("max-message-size", "must be from %s to %s", size(minMessageSize), size(maxMessageSize))
	case c.Memory < minMemory:
		return mistake("memory", "must be at least %s", size(minMemory))
	case c.MaxDisk != 0 && c.MaxDisk < minDisk:
		return mistake("max-disk", "must be at least %s", size(minDisk))
	case c.MaxDeliveries < 1 || c.MaxDeliveries > math.MaxUint16:
		return mistake("max-deliveries", "must be from 1 to %d", math.MaxUint16)
	case c.LockDuration != 0 && c.LockDuration < time.Millisecond:
		return mistake("lock-duration", "must be at least 1ms")
	case c.DefaultTTL != 0 && c.DefaultTTL < time.Millisecond:
		return mistake("default-ttl", "must be at least 1ms")
	}
	for _, l := range [][2]string{{"amqp", c.AMQP}, {"stomp", c.STOMP}, {"http", c.HTTP}} {
		if _, err := resolve(l[0], l[1], c.AllowAnonymous); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) defaults() jms.Settings {
	s := jms.Settings{LockDuration: c.LockDuration, MaxDeliveries: uint16(c.MaxDeliveries), TimeToLive: c.DefaultTTL}
	if c.DeadLetterExpired {
		s.Expired = jms.DeadLetterExpired
	}
	return s
}

// The shares of the memory budget. The rest is for JetStream, the connections
// and the collector.
func (c *Config) cacheSize() int64         { return c.Memory / 4 }
func (c *Config) transientBudget() int64   { return c.Memory / 4 }
func (c *Config) maxUnstored() int64       { return c.Memory / 16 }
func (c *Config) subscriberBacklog() int64 { return c.Memory / 32 }
