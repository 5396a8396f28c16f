package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"jetbus"
)

// A certificate turns these on.
const (
	defaultAMQPS  = "127.0.0.1:5671"
	defaultSTOMPS = "127.0.0.1:61614"
)

type serveCommand struct {
	Config   string `env:"JETBUS_CONFIG" placeholder:"FILE" help:"A YAML file of these flags, and of queues, topics, routes and namespaces. Flags and variables override it."`
	Entities string `env:"JETBUS_ENTITIES" placeholder:"FILE" help:"A Config.json of the Azure Service Bus emulator, whose queues and topics are declared at each start."`
	Data     string `env:"JETBUS_DATA" default:"${data}" placeholder:"DIR" help:"Where messages are stored (default ${default})."`
	Dev      bool   `env:"JETBUS_DEV" help:"For an application's tests: a throw-away store, free ports, and \"jetbus reset\" and \"jetbus advance\"."`

	AMQP           string   `group:"Ports" env:"JETBUS_AMQP" default:"${amqp}" placeholder:"HOST:PORT" help:"The AMQP 1.0 address, or off (default ${default})."`
	STOMP          string   `group:"Ports" env:"JETBUS_STOMP" default:"${stomp}" placeholder:"HOST:PORT" help:"The STOMP address, or off (default ${default})."`
	HTTP           string   `group:"Ports" env:"JETBUS_HTTP" default:"${http}" placeholder:"HOST:PORT" help:"The HTTP address, or off (default ${default})."`
	AllowAnonymous bool     `group:"Ports" env:"JETBUS_ALLOW_ANONYMOUS" help:"Permit addresses beyond loopback with no --users, although any credentials are then accepted."`
	AllowOrigin    []string `group:"Ports" env:"JETBUS_ALLOW_ORIGIN" placeholder:"ORIGIN" help:"Let web pages from here open a WebSocket, such as https://app.example.com, or * for all."`

	AMQPS   string `group:"Ports" env:"JETBUS_AMQPS" placeholder:"HOST:PORT" help:"The address for AMQP over TLS, or off (default ${amqps} once there is a certificate)."`
	STOMPS  string `group:"Ports" env:"JETBUS_STOMPS" placeholder:"HOST:PORT" help:"The address for STOMP over TLS, or off (default ${stomps} once there is a certificate)."`
	TLSCert string `group:"Ports" env:"JETBUS_TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"The certificate chain in PEM form. \"jetbus cert\" makes a local one."`
	TLSKey  string `group:"Ports" env:"JETBUS_TLS_KEY" name:"tls-key" placeholder:"FILE" help:"Its private key in PEM form."`

	STOMPServerName string `group:"Ports" env:"JETBUS_STOMP_SERVER_NAME" name:"stomp-server-name" default:"${stompServerName}" placeholder:"TEXT" help:"The server header of CONNECTED, by which stomp-php picks its dialect (default \"${default}\")."`

	MaxMessageSize size `group:"Limits" env:"JETBUS_MAX_MESSAGE_SIZE" default:"${maxMessageSize}" placeholder:"SIZE" help:"Refuse larger messages (default ${default})."`
	Memory         size `group:"Limits" env:"JETBUS_MEMORY" default:"${memory}" placeholder:"SIZE" help:"The budget for caches, buffers, connections and entities (default ${default})."`
	MaxDisk        size `group:"Limits" env:"JETBUS_MAX_DISK" placeholder:"SIZE" help:"The most that the store may take (default: three quarters of the free space)."`

	NoAutoCreate         bool         `group:"Queues and topics" env:"JETBUS_NO_AUTO_CREATE" help:"Refuse an unknown queue or topic instead of creating it."`
	ServiceBusAutoCreate bool         `group:"Queues and topics" env:"JETBUS_SERVICE_BUS_AUTO_CREATE" help:"Create one for Service Bus clients too, which otherwise hear that it is not found."`
	Settings             settingFlags `group:"Queues and topics" embed:""`

	Access  accessFlags  `group:"Users" embed:""`
	NATS    natsFlags    `group:"NATS" embed:"" prefix:"nats-" envprefix:"JETBUS_NATS_"`
	Cluster clusterFlags `group:"Cluster" embed:""`

	LogLevel        logLevel  `group:"Monitoring" env:"JETBUS_LOG_LEVEL" default:"info" placeholder:"debug|info|warn|error" help:"The least that is logged (default ${default})."`
	LogFormat       logFormat `group:"Monitoring" env:"JETBUS_LOG_FORMAT" default:"console" placeholder:"console|json" help:"For people, or for programs (default ${default})."`
	MetricsEntities int       `group:"Monitoring" env:"JETBUS_METRICS_ENTITIES" default:"${metricsEntities}" placeholder:"N" help:"How many entities of a namespace have metrics of their own (default ${default})."`
	Pprof           bool      `group:"Monitoring" env:"JETBUS_PPROF" help:"Serve Go's profiles at /debug/pprof/ on the HTTP port."`

	file configFile
}

func serveDefaults() kong.Vars {
	cfg := fitted(jetbus.DefaultConfig(), memoryCap())
	return kong.Vars{
		"data": cfg.Data, "amqp": cfg.AMQP, "amqps": defaultAMQPS, "stomp": cfg.STOMP, "stomps": defaultSTOMPS, "http": cfg.HTTP,
		"stompServerName": cfg.STOMPServerName, "metricsEntities": strconv.Itoa(cfg.MetricsEntities),
		"maxMessageSize": size(cfg.MaxMessageSize).String(), "memory": size(cfg.Memory).String(),
		"maxDeliveries": strconv.Itoa(cfg.MaxDeliveries), "redeliveryMultiplier": fmt.Sprint(cfg.RedeliveryMultiplier),
		"duplicateWindow": fmt.Sprintf("%gh", cfg.DuplicateWindow.Hours()),
		"streamPrefix":    jetbus.DefaultStreamPrefix, "subjectPrefix": jetbus.DefaultSubjectPrefix,
	}
}

// Run serves until a signal comes or the store fails.
func (c *serveCommand) Run(ctx context.Context, command *kong.Context, stdio *streams) error {
	if c.Dev {
		c.freePorts(command)
	}
	cfg := c.config()
	cfg.Log = c.LogFormat.newLog(stdio.err, zerolog.Level(c.LogLevel))
	if c.LogFormat == jsonLog { // so that the error which ends it is an entry too
		stdio.err = cfg.Log.With().Stringer(zerolog.LevelFieldName, zerolog.FatalLevel).Logger()
	}
	allowed := memoryCap()
	cfg.MaxIndex = indexUnder(allowed)
	defer paceCollector(cfg.Memory, allowed)()
	serving := reloadOnHangup(ctx)
	b, err := jetbus.Start(ctx, cfg)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		return c.locate(command, err)
	}
	serving(b)
	if err := announce(stdio.out, &cfg, b); err != nil {
		cfg.Log.Warn().Err(err).Msg("cannot print the addresses")
	}
	return b.Wait()
}

func (c *serveCommand) config() jetbus.Config {
	amqps, stomps := c.AMQPS, c.STOMPS
	if c.TLSCert != "" {
		amqps, stomps = cmp.Or(amqps, defaultAMQPS), cmp.Or(stomps, defaultSTOMPS)
	}
	cfg := jetbus.Config{
		AMQPS: address(amqps), STOMPS: address(stomps), TLSCert: c.TLSCert, TLSKey: c.TLSKey, AllowOrigins: items(c.AllowOrigin), STOMPServerName: c.STOMPServerName,
		Data: c.Data, AMQP: address(c.AMQP), STOMP: address(c.STOMP), HTTP: address(c.HTTP), AllowAnonymous: c.AllowAnonymous,
		MaxMessageSize: int64(c.MaxMessageSize), Memory: int64(c.Memory), MaxDisk: int64(c.MaxDisk),
		NoAutoCreate: c.NoAutoCreate, ServiceBusAutoCreate: c.ServiceBusAutoCreate,
		Entities: c.Entities, NATS: c.NATS.config(), Cluster: c.Cluster.config(),
		Dev: c.Dev, Pprof: c.Pprof, MetricsEntities: c.MetricsEntities,
	}
	c.Settings.addTo(&cfg)
	c.file.addTo(&cfg)
	c.Access.addTo(&cfg)
	return cfg
}

// freePorts takes a free port for each that was not given, so that tests can run side by side.
func (c *serveCommand) freePorts(command *kong.Context) {
	given := func(name string) bool {
		flag := flagNamed(command.Selected().Flags, name)
		return os.Getenv(flag.Envs[0]) != "" || slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag })
	}
	ports := map[string]*string{"amqp": &c.AMQP, "stomp": &c.STOMP, "http": &c.HTTP}
	if c.TLSCert != "" {
		ports["amqps"], ports["stomps"] = &c.AMQPS, &c.STOMPS
	}
	for name, port := range ports {
		if !given(name) {
			*port = "127.0.0.1:0"
		}
	}
}
