package jetbus

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"jetbus/nats"
	"jetbus/nats/cluster"
)

// startSubstrate reaches JetStream, and the other nodes if there can be any.
func (b *Broker) startSubstrate(ctx context.Context) (err error) {
	began := time.Now()
	b.substrate, err = b.cfg.openSubstrate(ctx, b.natsDoor())
	if file, bad := errors.AsType[*nats.FileError](err); bad {
		return mistake(file.Flag, "%s", file.Problem)
	} else if err != nil {
		return err
	}
	if b.substrate.Shared() {
		host, _ := os.Hostname() // the name is only for the log
		node := cluster.Config{Name: cmp.Or(b.cfg.Cluster.Node, host), Addresses: b.advertised(), Beat: time.Second, Log: b.cfg.Log}
		for _, ns := range b.namespaces {
			node.Namespaces = append(node.Namespaces, ns.name)
		}
		if b.cluster, err = cluster.Join(ctx, b.substrate, node); err != nil {
			return err
		}
	}
	for _, ns := range b.namespaces {
		if ns.journal, err = b.substrate.OpenJournal(ctx, ns.name, b.cfg.MaxDisk, len(b.namespaces)); err != nil {
			return err
		}
	}
	b.cfg.Log.Info().Dur("took_ms", time.Since(began)).Msg("JetStream is ready")
	return nil
}

func (c *Config) openSubstrate(ctx context.Context, door nats.Door) (_ *nats.Substrate, err error) {
	n := &c.NATS
	credentials := nats.Credentials{
		User: n.User, Password: n.Password, Token: n.Token, NKey: n.NKey, Creds: n.Creds,
		TLSCA: n.TLSCA, TLSCert: n.TLSCert, TLSKey: n.TLSKey, TLSFirst: n.TLSFirst,
	}
	if n.URL != "" {
		return nats.Connect(ctx, nats.External{
			Dir: c.Data, URL: n.URL, Monitor: n.Monitor, Domain: n.Domain, Credentials: credentials, Log: c.Log,
			Streams: nats.Streams{Prefix: n.streamPrefix(), Replicas: n.Replicas, Tags: n.Tags},
		})
	}
	e := nats.Embedded{
		Dir: c.Data, Door: door, ClientDisk: cmp.Or(n.MaxDisk, DefaultNATSDisk), ClientPayload: n.MaxPayload,
		Leaf: n.Leaf, Credentials: credentials, Name: n.streamPrefix(), Log: c.Log,
	}
	if e.Listen, err = probe("NATS", "nats-listen", n.Listen, c.mayBeReached()); err != nil {
		return nil, err
	}
	if peers := &c.Cluster; peers.Listen != "" {
		e.Cluster = &nats.Cluster{Node: peers.Node, Advertise: peers.Advertise, Peers: peers.Peers, Secret: peers.Secret, Replicas: n.Replicas}
		if e.Cluster.Listen, err = probe("cluster", "cluster-listen", peers.Listen, true); err != nil {
			return nil, err
		}
	}
	return nats.StartEmbedded(e)
}

// advertised returns the addresses that this node puts in failover-server-list.
func (b *Broker) advertised() (urls []string) {
	if c := &b.cfg.Cluster; c.NoFailover || len(c.Failover) > 0 {
		return c.Failover
	}
	for _, l := range []listener{b.amqp, b.amqps} {
		if l.TCPListener != nil && !l.Addr().(*net.TCPAddr).IP.IsUnspecified() {
			urls = append(urls, strings.ToLower(l.protocol)+"://"+l.address())
		}
	}
	return urls
}
