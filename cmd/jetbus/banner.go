package main

import (
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"jetbus"
)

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
	if cfg.Dev {
		return "a throw-away store", nil
	}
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
