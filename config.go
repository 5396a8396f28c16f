package jetbus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"jetbus/bridge/stomp"
	"jetbus/bridge/web"
	"jetbus/jms"
)

// Config is what a broker is started with. Begin with [DefaultConfig].
type Config struct {
	// Data is the directory of the store, which is made if it is missing.
	Data string
	// AMQP, STOMP and HTTP are where to listen, as host:port. Port 0 picks a
	// free one, and an empty address turns that listener off.
	AMQP, STOMP, HTTP string
	// AMQPS and STOMPS are where to listen for those over TLS, likewise. They need a certificate.
	AMQPS, STOMPS string
	// TLSCert and TLSKey name the PEM files of a certificate chain and its key.
	// With them, the plain ports also take clients that start TLS.
	TLSCert, TLSKey string
	// TLSOnly has them refuse the others.
	TLSOnly bool
	// TLSClientCA names the PEM file of the authorities whose client certificates may stand for users.
	TLSClientCA string
	// Users names the users file. Without one, any credentials are accepted and everybody may do everything.
	Users string
	// AllowAnonymous permits addresses beyond loopback even so.
	AllowAnonymous bool
	// AllowOrigins are the web pages that may open a WebSocket, such as
	// "https://app.example.com". With "*", all may.
	AllowOrigins []string
	// STOMPServerName is the server header of CONNECTED, by which stomp-php picks its dialect.
	STOMPServerName string

	// MaxMessageSize is the size in bytes past which a message is refused.
	MaxMessageSize int64
	// Memory is the budget in bytes from which the caches, the buffers and the limits
	// on connections, links and entities are sized. The index of a backlog comes on top.
	Memory int64
	// MaxIndex is the memory in bytes that the index of waiting messages may take before sends are refused.
	// Zero means twice Memory.
	MaxIndex int64
	// MaxDisk is how many bytes the store may take; sends are refused short of
	// it. Zero means what it has at start-up and three quarters of the free space.
	MaxDisk int64

	// NoAutoCreate refuses an unknown address instead of creating it.
	NoAutoCreate bool
	// ServiceBusAutoCreate creates one for a Service Bus client too, which otherwise hears that it is not found.
	ServiceBusAutoCreate bool
	// Settings apply to each entity that does not have its own.
	Settings
	// Queues and Topics are declared by name at each start: created, or given
	// these settings in place of their old ones. The store keeps an entity with
	// its settings, also once it is no longer listed here.
	Queues map[string]Settings
	Topics map[string]Topic
	// Patterns give their settings to the entities that are created on first use.
	Patterns Patterns
	// Entities names a Config.json of the Azure Service Bus emulator. What it
	// lists is declared together with Queues and Topics, all or nothing.
	Entities string
	// Routes join entities to the subjects and streams of NATS, by name.
	Routes map[string]Route
	// Namespaces are those beside "default", whose entities and routes are the ones above.
	Namespaces map[string]Namespace

	// Dev is for an application's own tests: the store is thrown away, whatever Data says,
	// and [Broker.Reset] and [Broker.Advance] work.
	Dev bool
	// Pprof serves Go's profiles at /debug/pprof/ on the HTTP port.
	Pprof bool
	// MetricsEntities is how many entities of a namespace have metrics of their own. The rest are summed.
	MetricsEntities int

	NATS    NATS
	Cluster Cluster

	// Log takes the broker's log, and that of the embedded NATS server.
	Log zerolog.Logger
}

// DefaultConfig returns the defaults of "jetbus serve", but with no log.
func DefaultConfig() Config {
	return Config{
		Data:            "jetbus-data",
		AMQP:            "127.0.0.1:5672",
		STOMP:           "127.0.0.1:61613",
		HTTP:            "127.0.0.1:5300",
		STOMPServerName: stomp.DefaultName,
		MaxMessageSize:  100 << 20,
		Memory:          512 << 20,
		MetricsEntities: 1000,
		Settings: Settings{
			MaxDeliveries:        jms.DefaultMaxDeliveries,
			RedeliveryMultiplier: jms.DefaultRedeliveryMultiplier,
			DuplicateWindow:      jms.DefaultDuplicateWindow,
		},
		Log: zerolog.Nop(),
	}
}

// The bounds of the sizes in a Config.
const (
	minMessageSize = 1
	maxMessageSize = 1 << 30
	minMemory      = 32 << 20
	minMemoryShare = 16 << 20
	minDisk        = 16 << 20
	maxServerName  = 256

	maxMetricsEntities = 100_000
)

// ConfigError is a mistake in a [Config].
type ConfigError struct {
	// Entity is the keys that lead to the entity, route or namespace in a configuration file, such as
	// "queues", "orders". It is empty for a setting of the whole broker.
	Entity []string
	// Setting is the name of the flag of "jetbus serve", without its dashes. It
	// is empty if the mistake is the entity's name.
	Setting string
	Problem string
}

func (e *ConfigError) Error() string {
	switch {
	case len(e.Entity) == 0:
		return "--" + e.Setting + " " + e.Problem
	case e.Setting == "":
		return fmt.Sprintf("%v: %s", entityPath(e.Entity), e.Problem)
	}
	return fmt.Sprintf("%v: %s %s", entityPath(e.Entity), e.Setting, e.Problem)
}

func mistake(setting, format string, args ...any) *ConfigError {
	return &ConfigError{Setting: setting, Problem: fmt.Sprintf(format, args...)}
}

// within adds the keys that lead to where the mistake is, if there is one.
func (e *ConfigError) within(path ...string) *ConfigError {
	if e != nil {
		e.Entity = slices.Concat(path, e.Entity)
	}
	return e
}

func size(n int64) string { return humanize.IBytes(uint64(n)) }

// Validate returns the first mistake, as a [*ConfigError]. [Start] calls it too,
// and reports in the same way a mistake in a file that c names.
func (c *Config) Validate() error {
	switch {
	case c.Data == "" && !c.Dev:
		return mistake("data", "must name a directory")
	case c.NoAutoCreate && c.ServiceBusAutoCreate:
		return mistake("service-bus-auto-create", "and --no-auto-create cannot both be on")
	case c.MaxMessageSize < minMessageSize || c.MaxMessageSize > maxMessageSize:
		return mistake("max-message-size", "must be from %s to %s", size(minMessageSize), size(maxMessageSize))
	case c.Memory < minMemory:
		return mistake("memory", "must be at least %s", size(minMemory))
	case c.MaxIndex != 0 && c.MaxIndex < minMemoryShare:
		return mistake("max-index", "must be at least %s", size(minMemoryShare))
	case c.MaxDisk != 0 && c.MaxDisk < minDisk:
		return mistake("max-disk", "must be at least %s", size(minDisk))
	case c.MetricsEntities < 0 || c.MetricsEntities > maxMetricsEntities:
		return mistake("metrics-entities", "must be from 0 to %d", maxMetricsEntities)
	case !isServerName(c.STOMPServerName):
		return mistake("stomp-server-name", "must be one line of text, of 1 to %d bytes", maxServerName)
	}
	if err := c.check(onBroker, jms.Settings{}); err != nil {
		return err
	}
	if err := cmp.Or(c.checkDev(), c.NATS.check(&c.Cluster), c.Cluster.check(&c.NATS), c.checkNamespaces()); err != nil {
		return err
	}
	return c.checkPorts()
}

// isServerName reports whether name can stand in CONNECTED, which has no escapes.
func isServerName(name string) bool {
	return name != "" && len(name) <= maxServerName && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// mayBeReached reports whether the broker may listen beyond loopback.
func (c *Config) mayBeReached() bool { return c.Users != "" || c.AllowAnonymous }

func (c *Config) checkPorts() error {
	const needsCertificate = `needs --tls-cert and --tls-key; "jetbus cert" makes a local pair`
	switch {
	case c.AMQP == "" && c.AMQPS == "" && c.STOMP == "" && c.STOMPS == "":
		return mistake("amqp", "and --stomp cannot both be off without --amqps or --stomps: no client could connect")
	case c.TLSCert != "" && c.TLSKey == "":
		return mistake("tls-cert", "needs --tls-key")
	case c.TLSKey != "" && c.TLSCert == "":
		return mistake("tls-key", "needs --tls-cert")
	case c.TLSOnly && c.TLSCert == "":
		return mistake("tls-only", needsCertificate)
	case c.TLSClientCA != "" && c.TLSCert == "":
		return mistake("tls-client-ca", needsCertificate)
	case c.TLSClientCA != "" && c.Users == "":
		return mistake("tls-client-ca", "needs --users, which says whose each certificate is")
	case c.Users != "" && c.AllowAnonymous:
		return mistake("allow-anonymous", "cannot stand beside --users: to let such clients in, give the user anonymous rights in that file")
	case c.AMQPS != "" && c.TLSCert == "":
		return mistake("amqps", needsCertificate)
	case c.STOMPS != "" && c.TLSCert == "":
		return mistake("stomps", needsCertificate)
	}
	for _, origin := range c.AllowOrigins {
		if !web.IsOrigin(origin) {
			return mistake("allow-origin", "%.100q is not an origin such as https://app.example.com:8443, with no path, or * for all", origin)
		}
	}
	for _, l := range [][2]string{{"amqp", c.AMQP}, {"amqps", c.AMQPS}, {"stomp", c.STOMP}, {"stomps", c.STOMPS}, {"http", c.HTTP}, {"nats-listen", c.NATS.Listen}} {
		if _, err := resolve(l[0], l[1], c.mayBeReached()); err != nil {
			return err
		}
	}
	return nil
}

// The shares of the memory budget, which docs/limits.md lists. They add up to more than
// the whole: each bounds one way to fill the memory.
func (c *Config) cacheSize() int64         { return c.Memory / 4 }
func (c *Config) transientBudget() int64   { return c.Memory / 4 }
func (c *Config) maxTransaction() int64    { return c.Memory / 4 }
func (c *Config) maxUnstored() int64       { return c.Memory / 16 }
func (c *Config) subscriberBacklog() int64 { return c.Memory / 32 }
func (c *Config) maxHalfRead() int64       { return c.Memory / 8 }
func (c *Config) maxUnwritten() int64      { return c.Memory / 4 }
func (c *Config) maxReserved() int64       { return c.Memory / 2 }
func (c *Config) maxIndex() int64          { return cmp.Or(c.MaxIndex, 2*c.Memory) }
