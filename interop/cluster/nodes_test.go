//go:build interop

package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"jetbus/interop/internal/natsserver"
	"jetbus/interop/internal/server"
)

const size = 3

// cluster is the nodes and the network between them.
type cluster struct {
	t     *testing.T
	dir   string
	flags [size][]string
	// links are all that join each node to the rest, in either direction.
	links [size][]*link
	nodes []*server.Server
	// urls has the AMQP address of each node's newest run, for the clients' goroutines.
	urls [size]atomic.Value
	// runs are all the processes so far, by the name of their log.
	runs map[string]*server.Server
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{t: t, dir: t.TempDir(), runs: map[string]*server.Server{}}
	routes, err := server.FreeAddresses(size)
	c.check(err)
	if *external {
		c.wireExternal(routes)
	} else {
		c.wireEmbedded(routes)
	}
	c.nodes, err = server.StartTogether(size, c.run)
	c.check(err)
	for i, s := range c.nodes {
		c.admit(i, s)
	}
	logs := t.ArtifactDir()
	t.Cleanup(func() { c.end(logs) })
	return c
}

// wireEmbedded gives each node a link of its own to each other one. They advertise
// a port that accepts nothing, so that gossip leads to no way round the links.
func (c *cluster) wireEmbedded(routes []string) {
	for from := range size {
		peers := slices.Clone(routes)
		for to := range size {
			if to != from {
				l := newLink(c.t, routes[to])
				peers[to], c.links[from], c.links[to] = l.address, append(c.links[from], l), append(c.links[to], l)
			}
		}
		c.flags[from] = append(server.ClusterFlags(from, peers), "--cluster-advertise", listen(c.t).Addr().String())
	}
}

// wireExternal starts three NATS servers, which advertise nothing, and gives each node a link to each.
func (c *cluster) wireExternal(routes []string) {
	var urls [size][]string
	for i, route := range routes {
		s := natsserver.MustStart(c.t, fmt.Sprintf("server_name: nats-%d\ncluster { name: test, listen: %q, routes: [nats://%s], no_advertise: true }",
			i, route, strings.Join(routes, ", nats://")))
		for node := range size {
			l := newLink(c.t, strings.TrimPrefix(s.URL, "nats://"))
			urls[node], c.links[node] = append(urls[node], "nats://"+l.address), append(c.links[node], l)
		}
	}
	for node := range size {
		c.flags[node] = []string{"--node", server.NodeName(node), "--nats-url", strings.Join(urls[node], ","), "--nats-replicas", "3"}
	}
}

func (c *cluster) run(node int) (*server.Server, error) {
	// Faults count as deliveries, and no message here may leave for the dead-letter queue.
	return server.Start(filepath.Join(c.dir, server.NodeName(node)), slices.Concat(c.flags[node], []string{"--max-deliveries", "1000"})...)
}

func (c *cluster) restart(node int) {
	c.t.Helper()
	s, err := c.run(node)
	c.check(err)
	c.admit(node, s)
}

func (c *cluster) admit(node int, s *server.Server) {
	c.nodes[node] = s
	c.urls[node].Store(s.AMQP)
	c.runs[fmt.Sprintf("%02d-%s.log", len(c.runs), server.NodeName(node))] = s
}

func (c *cluster) connect(ctx context.Context, node int) (*server.Client, error) {
	return server.Connect(ctx, c.urls[node].Load().(string))
}

// awaitOwner waits for all the nodes to be healthy.
func (c *cluster) awaitOwner() int {
	c.t.Helper()
	owner, err := server.AwaitOwner(c.t.Context(), c.nodes)
	c.check(err)
	return owner
}

// awaitSuccessor waits for one of the other nodes to say that it is the owner.
func (c *cluster) awaitSuccessor(old int) int {
	c.t.Helper()
	others := slices.Delete(slices.Clone(c.nodes), old, old+1)
	i, err := server.AwaitOwner(c.t.Context(), others)
	c.check(err)
	return slices.Index(c.nodes, others[i])
}

// end kills what still runs, and saves the logs, which go test keeps with -artifacts.
func (c *cluster) end(logs string) {
	for name, s := range c.runs {
		if s.Running() {
			if err := s.Kill(); err != nil {
				c.t.Error(err)
			}
		}
		if err := os.WriteFile(filepath.Join(logs, name), s.Log(), 0o600); err != nil {
			c.t.Error(err)
		}
		if c.t.Failed() {
			c.t.Logf("%s:\n%s", name, s.Log())
		}
	}
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
