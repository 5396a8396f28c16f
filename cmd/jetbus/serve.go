package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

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

	AMQP           string   `group:"Ports" env:"JETBUS_AMQP" default:"${amqp}" placeholder:"HOST:PORT" help:"The AMQP 1.0 address, or off (default ${default})."`
	STOMP          string   `group:"Ports" env:"JETBUS_STOMP" default:"${stomp}" placeholder:"HOST:PORT" help:"The STOMP address, or off (default ${default})."`
	HTTP           string   `group:"Ports" env:"JETBUS_HTTP" default:"${http}" placeholder:"HOST:PORT" help:"The HTTP address, or off (default ${default})."`
	AllowAnonymous bool     `group:"Ports" env:"JETBUS_ALLOW_ANONYMOUS" help:"Permit addresses beyond loopback, although any credentials are accepted."`
	AllowOrigin    []string `group:"Ports" env:"JETBUS_ALLOW_ORIGIN" placeholder:"ORIGIN" help:"Let web pages from here open a WebSocket, such as https://app.example.com, or * for all."`

	AMQPS   string `group:"Ports" env:"JETBUS_AMQPS" placeholder:"HOST:PORT" help:"The address for AMQP over TLS, or off (default ${amqps} once there is a certificate)."`
	STOMPS  string `group:"Ports" env:"JETBUS_STOMPS" placeholder:"HOST:PORT" help:"The address for STOMP over TLS, or off (default ${stomps} once there is a certificate)."`
	TLSCert string `group:"Ports" env:"JETBUS_TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"The certificate chain in PEM form. \"jetbus cert\" makes a local one."`
	TLSKey  string `group:"Ports" env:"JETBUS_TLS_KEY" name:"tls-key" placeholder:"FILE" help:"Its private key in PEM form."`

	STOMPServerName string `group:"Ports" env:"JETBUS_STOMP_SERVER_NAME" name:"stomp-server-name" default:"${stompServerName}" placeholder:"TEXT" help:"The server header of CONNECTED, by which stomp-php picks its dialect (default \"${default}\")."`

	MaxMessageSize size `group:"Limits" env:"JETBUS_MAX_MESSAGE_SIZE" default:"${maxMessageSize}" placeholder:"SIZE" help:"Refuse larger messages (default ${default})."`
	Memory         size `group:"Limits" env:"JETBUS_MEMORY" default:"${memory}" placeholder:"SIZE" help:"The budget for caches and buffers (default ${default})."`
	MaxDisk        size `group:"Limits" env:"JETBUS_MAX_DISK" placeholder:"SIZE" help:"The most that the store may take (default: three quarters of the free space)."`

	NoAutoCreate         bool         `group:"Queues and topics" env:"JETBUS_NO_AUTO_CREATE" help:"Refuse an unknown queue or topic instead of creating it."`
	ServiceBusAutoCreate bool         `group:"Queues and topics" env:"JETBUS_SERVICE_BUS_AUTO_CREATE" help:"Create one for Service Bus clients too, which otherwise hear that it is not found."`
	Settings             settingFlags `group:"Queues and topics" embed:""`

	Access  accessFlags  `group:"Users" embed:""`
	NATS    natsFlags    `group:"NATS" embed:"" prefix:"nats-" envprefix:"JETBUS_NATS_"`
	Cluster clusterFlags `group:"Cluster" embed:""`

	LogLevel logLevel `env:"JETBUS_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error (default ${default})."`

	file configFile
}

func serveDefaults() kong.Vars {
	cfg := jetbus.DefaultConfig()
	return kong.Vars{
		"data": cfg.Data, "amqp": cfg.AMQP, "amqps": defaultAMQPS, "stomp": cfg.STOMP, "stomps": defaultSTOMPS, "http": cfg.HTTP,
		"stompServerName": cfg.STOMPServerName,
		"maxMessageSize":  size(cfg.MaxMessageSize).String(), "memory": size(cfg.Memory).String(),
		"maxDeliveries": strconv.Itoa(cfg.MaxDeliveries), "redeliveryMultiplier": fmt.Sprint(cfg.RedeliveryMultiplier),
		"duplicateWindow": fmt.Sprintf("%gh", cfg.DuplicateWindow.Hours()),
		"streamPrefix":    jetbus.DefaultStreamPrefix, "subjectPrefix": jetbus.DefaultSubjectPrefix,
	}
}

// Run serves until a signal comes or the store fails.
func (c *serveCommand) Run(ctx context.Context, command *kong.Context, stdio *streams) error {
	cfg := c.config()
	cfg.Log = newLog(stdio.err, zerolog.Level(c.LogLevel))
	defer limitMemory(cfg.Memory)()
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
		MetricsEntities: jetbus.DefaultConfig().MetricsEntities,
	}
	c.Settings.addTo(&cfg)
	c.file.addTo(&cfg)
	c.Access.addTo(&cfg)
	return cfg
}

func newLog(w io.Writer, level zerolog.Level) zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: zerolog.SyncWriter(w), NoColor: true, TimeFormat: time.RFC3339}
	return zerolog.New(console).Level(level).With().Timestamp().Logger()
}

// announce prints where to connect, in one write, so that a script that waits
// for the first line has them all.
func announce(w io.Writer, cfg *jetbus.Config, b *jetbus.Broker) error {
	data, err := storage(cfg)
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "jetbus is serving; data in %s\n", data)
	for _, l := range [][2]string{
		{"AMQP", b.AMQPAddr()}, {"AMQPS", b.AMQPSAddr()}, {"STOMP", b.STOMPAddr()}, {"STOMPS", b.STOMPSAddr()}, {"NATS", b.NATSAddr()}, {"HTTP", b.HTTPAddr()},
	} {
		if protocol, address := l[0], l[1]; address != "" {
			text = fmt.Appendf(text, "  %-6s %s://%s\n", protocol, strings.ToLower(protocol), address)
		}
	}
	if address, err := netip.ParseAddrPort(b.AMQPAddr()); err == nil {
		text = fmt.Appendf(text, "Azure Service Bus connection string:\n  %s\n", connectionString(address))
	}
	_, err = w.Write(text)
	return err
}

// storage says where the messages are, without the credentials that a URL may have.
func storage(cfg *jetbus.Config) (string, error) {
	if cfg.NATS.URL == "" {
		return filepath.Abs(cfg.Data)
	}
	var hosts []string
	for text := range strings.SplitSeq(cfg.NATS.URL, ",") {
		if u, err := url.Parse(text); err == nil { // the broker has checked them
			hosts = append(hosts, u.Host)
		}
	}
	return "JetStream at " + strings.Join(hosts, ", "), nil
}

// connectionString has the emulator's published key, which is no secret: any key is accepted.
func connectionString(amqp netip.AddrPort) string {
	host := amqp.String()
	if amqp.Addr().IsUnspecified() {
		host = fmt.Sprint("localhost:", amqp.Port())
	}
	return "Endpoint=sb://" + host + ";SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE;UseDevelopmentEmulator=true"
}
