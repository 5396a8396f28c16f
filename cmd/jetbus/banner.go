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
	for _, l := range []struct{ protocol, secureScheme, address string }{
		{"AMQP", "amqps", b.AMQPAddr()}, {"AMQPS", "amqps", b.AMQPSAddr()}, {"STOMP", "stomps", b.STOMPAddr()}, {"STOMPS", "stomps", b.STOMPSAddr()},
		{"NATS", "tls", b.NATSAddr()}, {"HTTP", "https", b.HTTPAddr()},
	} {
		scheme := strings.ToLower(l.protocol)
		if cfg.TLSOnly {
			scheme = l.secureScheme
		}
		if l.address != "" {
			text = fmt.Appendf(text, "  %-6s %s://%s\n", l.protocol, scheme, l.address)
		}
	}
	if address, err := netip.ParseAddrPort(b.AMQPAddr()); err == nil {
		text = fmt.Appendf(text, "Azure Service Bus connection string:\n  %s\n", connectionString(cfg, address))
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

func connectionString(cfg *jetbus.Config, amqp netip.AddrPort) string {
	host := amqp.String()
	if amqp.Addr().IsUnspecified() {
		host = fmt.Sprint("localhost:", amqp.Port())
	}
	// Without users any key is accepted, and the emulator's published one is no secret.
	login := "SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE"
	if cfg.Users != "" {
		login = "SharedAccessKeyName=USER;SharedAccessKey=KEY"
	}
	text := "Endpoint=sb://" + host + ";" + login
	if !cfg.TLSOnly {
		text += ";UseDevelopmentEmulator=true" // with which the SDKs do without TLS
	}
	return text
}
