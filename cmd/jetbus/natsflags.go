package main

import (
	"strings"

	"jetbus"
)

// natsFlags are the flags of serve that make a [jetbus.NATS].
type natsFlags struct {
	Listen     string   `env:"LISTEN" placeholder:"HOST:PORT" help:"Open the embedded server to NATS clients here (default off)."`
	URL        []string `env:"URL" placeholder:"URL" help:"Keep the messages on these existing servers, in place of the embedded one."`
	Leaf       []string `env:"LEAF" placeholder:"URL" help:"Join the embedded server to these as a leaf node."`
	MaxDisk    size     `env:"MAX_DISK" placeholder:"SIZE" help:"The most that the embedded server's other streams may take (default 16GiB)."`
	MaxPayload size     `env:"MAX_PAYLOAD" placeholder:"SIZE" help:"The embedded server's max_payload (default: the hub's, or 1MiB)."`

	User     string `env:"USER" placeholder:"NAME" help:"The user at --nats-url or --nats-leaf."`
	Password secret `env:"PASSWORD" placeholder:"TEXT" help:"That user's password."`
	Token    secret `env:"TOKEN" placeholder:"TEXT" help:"A token, in place of a user."`
	NKey     string `env:"NKEY" name:"nkey" placeholder:"FILE" help:"An nkey seed, in place of a user."`
	Creds    string `env:"CREDS" placeholder:"FILE" help:"A JWT and its seed, in place of a user."`
	TLSCA    string `env:"TLS_CA" name:"tls-ca" placeholder:"FILE" help:"The authority to trust there, in PEM form (default: the system's)."`
	TLSCert  string `env:"TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"A client certificate in PEM form."`
	TLSKey   string `env:"TLS_KEY" name:"tls-key" placeholder:"FILE" help:"Its private key in PEM form."`
	TLSFirst bool   `env:"TLS_FIRST" name:"tls-first" help:"Start TLS before the server greets, as one with handshake_first requires."`

	Domain        string   `env:"DOMAIN" placeholder:"NAME" help:"The JetStream domain at --nats-url, or beyond --nats-leaf."`
	Monitor       []string `env:"MONITOR" placeholder:"URL" help:"The HTTP monitoring ports of the servers at --nats-url, to check that they sync each write."`
	Replicas      int      `env:"REPLICAS" placeholder:"N" help:"How many servers keep each stream, from 1 to 5 (default: 3 in a cluster, else 1)."`
	Tag           []string `env:"TAG" placeholder:"TAG" help:"Keep the streams only on servers with these tags."`
	StreamPrefix  string   `env:"STREAM_PREFIX" placeholder:"PREFIX" help:"What the names of the streams begin with (default ${streamPrefix})."`
	SubjectPrefix string   `env:"SUBJECT_PREFIX" placeholder:"PREFIX" help:"What the subjects of queues and topics begin with (default ${subjectPrefix})."`
}

func (f *natsFlags) config() jetbus.NATS {
	return jetbus.NATS{
		Listen: address(f.Listen), URL: strings.Join(items(f.URL), ","), Leaf: strings.Join(items(f.Leaf), ","),
		User: f.User, Password: string(f.Password), Token: string(f.Token), NKey: f.NKey, Creds: f.Creds,
		TLSCA: f.TLSCA, TLSCert: f.TLSCert, TLSKey: f.TLSKey, TLSFirst: f.TLSFirst,
		MaxDisk: int64(f.MaxDisk), MaxPayload: int64(f.MaxPayload), Monitor: strings.Join(items(f.Monitor), ","),
		Domain: f.Domain, Replicas: f.Replicas, Tags: items(f.Tag), StreamPrefix: f.StreamPrefix, SubjectPrefix: f.SubjectPrefix,
	}
}
