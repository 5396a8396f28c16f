package jetbus

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/nats/cluster"
)

const (
	// ownerWait is how long a client waits for its namespace to have an owner:
	// past a takeover, and short of the 15 s for which Qpid JMS waits.
	ownerWait = 13 * time.Second
	findPause = 50 * time.Millisecond
)

// node is the broker as its bridges see it. It is a relay.Node.
type node struct{ *Broker }

func (n node) Find(ctx context.Context, name string) (*broker.Broker, net.Conn, error) {
	ns, err := n.namespace(strings.ToLower(name))
	if err != nil {
		return nil, nil, err
	}
	for began := time.Now(); !n.stopping.Load(); {
		if core := ns.core.Load(); core != nil {
			return core, nil, nil
		}
		if n.cluster != nil {
			conn, err := n.cluster.Dial(ctx, ns.name)
			if err == nil {
				return nil, conn, nil
			}
			if errors.Is(err, cluster.ErrCutOff) || time.Since(began) > ownerWait {
				return nil, nil, jms.Errorf(jms.Stopping, "the namespace %q is out of reach: %v; connect again, to another node if there is one", ns.name, err)
			}
		}
		select {
		case <-time.After(findPause):
		case <-ctx.Done():
			return nil, nil, jms.ErrStopping
		}
	}
	return nil, nil, jms.ErrStopping
}

// namespace returns the default one for a name that is none.
func (n node) namespace(name string) (*namespace, error) {
	if i := slices.IndexFunc(n.namespaces, func(ns *namespace) bool { return ns.name == name }); i >= 0 {
		return n.namespaces[i], nil
	}
	if n.cluster != nil && n.cluster.Knows(name) {
		return nil, jms.Errorf(jms.Stopping, "other nodes have the namespace %q, but this one's configuration lacks it; connect to another", name)
	}
	return n.namespaces[0], nil
}

func (n node) Failover() (urls []*url.URL) {
	if n.cluster == nil || n.cfg.Cluster.NoFailover {
		return nil
	}
	for _, address := range n.cluster.Addresses() {
		if u, err := url.Parse(address); err == nil {
			urls = append(urls, u)
		}
	}
	return urls
}

func (n node) serves(ns *namespace) bool {
	return ns.core.Load() != nil || n.cluster != nil && n.cluster.Relays(ns.name)
}

// health reports whether a client of any namespace would be served, and which of them this node owns.
func (n node) health() (healthy bool, owned []string) {
	healthy = n.started.Load() && !n.stopping.Load()
	for _, ns := range n.namespaces {
		if healthy = healthy && n.serves(ns); ns.core.Load() != nil {
			owned = append(owned, ns.name)
		}
	}
	return healthy, owned
}

func (n node) Authenticate(ctx context.Context, c access.Credentials) (jms.Identity, error) {
	return n.gate.Authenticate(ctx, c)
}

func (n node) Permit(id jms.Identity, right access.Right) error {
	for _, ns := range n.namespaces {
		pass := n.gate.Policy().Admit(id, ns.name, jms.TimeOf(time.Now()))
		if err := pass.Check(right, jms.Address{}); err != nil {
			return err
		}
	}
	return nil
}
