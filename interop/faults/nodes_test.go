//go:build interop

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jetbus/interop/internal/natsserver"
	"jetbus/interop/internal/server"
)

// maxDisk is so small that checkpoints, copying and purging never rest.
const maxDisk = 64 * mib

// Faults count as deliveries, and no message here may leave for the dead-letter queue by itself.
var serveFlags = []string{"--config", "testdata/entities.yaml", "--max-disk", fmt.Sprint(maxDisk), "--max-deliveries", "65535"}

// cluster is one node or more, and the network around them.
type cluster struct {
	t     *testing.T
	nodes []*node
	// runs are all the processes so far.
	runs []*server.Server
}

// node is a broker's place, and its newest run. Only its doors are for the clients' goroutines.
type node struct {
	*server.Server
	disk  disk
	data  string
	flags []string
	// doors are the clients' ways in, by protocol.
	doors [len(protocols)]*link
	// peers are all that join it to the rest, in either direction.
	peers []*link
}

func startCluster(t *testing.T, size int) *cluster {
	t.Helper()
	c := &cluster{t: t}
	for range size {
		n := &node{disk: mountDisk(t)}
		n.data = filepath.Join(string(n.disk), "data")
		for i := range n.doors {
			n.doors[i] = newLink(t, "")
		}
		c.nodes = append(c.nodes, n)
	}
	if size > 1 {
		routes, err := server.FreeAddresses(size)
		c.check(err)
		if *external {
			c.wireExternal(routes)
		} else {
			c.wireEmbedded(routes)
		}
	}
	logs := t.ArtifactDir()
	t.Cleanup(func() { c.end(logs) })
	c.start(c.nodes...)
	return c
}

// wireEmbedded gives each node a link of its own to each other one. They advertise
// a port that accepts nothing, so that gossip leads to no way round the links.
func (c *cluster) wireEmbedded(routes []string) {
	for i, from := range c.nodes {
		peers := slices.Clone(routes)
		for j, to := range c.nodes {
			if to != from {
				l := newLink(c.t, routes[j])
				peers[j], from.peers, to.peers = l.address, append(from.peers, l), append(to.peers, l)
			}
		}
		from.flags = append(server.ClusterFlags(i, peers), "--cluster-advertise", listen(c.t).Addr().String())
	}
}

// wireExternal starts three NATS servers, which advertise nothing, and gives each node a link to each.
func (c *cluster) wireExternal(routes []string) {
	var servers []string
	for i, route := range routes {
		s := natsserver.MustStart(c.t, fmt.Sprintf("server_name: nats-%d\ncluster { name: test, listen: %q, routes: [nats://%s], no_advertise: true }",
			i, route, strings.Join(routes, ", nats://")))
		servers = append(servers, hostOf(s.URL))
	}
	for i, n := range c.nodes {
		var urls []string
		for _, s := range servers {
			l := newLink(c.t, s)
			urls, n.peers = append(urls, "nats://"+l.address), append(n.peers, l)
		}
		n.flags = []string{"--node", server.NodeName(i), "--nats-url", strings.Join(urls, ","), "--nats-replicas", "3"}
	}
}

func hostOf(url string) string {
	_, host, _ := strings.Cut(url, "://")
	return host
}

// start returns once the nodes serve.
func (c *cluster) start(nodes ...*node) {
	c.t.Helper()
	runs, err := server.StartTogether(len(nodes), func(i int) (*server.Server, error) {
		return server.Start(nodes[i].data, slices.Concat(nodes[i].flags, serveFlags)...)
	})
	c.check(err)
	c.runs = append(c.runs, runs...)
	for i, n := range nodes {
		n.Server = runs[i]
		for p, door := range n.doors {
			door.target.Store(hostOf(protocols[p].url(n.Server)))
		}
	}
}

func (c *cluster) doors() (all []*link) {
	for _, n := range c.nodes {
		all = append(all, n.doors[:]...)
	}
	return all
}

func (c *cluster) without(n *node) []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(other *node) bool { return other == n })
}

// awaitOwner waits for the nodes to be healthy, and for one of them to say that it is the owner.
func (c *cluster) awaitOwner(among []*node) *node {
	c.t.Helper()
	if len(c.nodes) == 1 {
		return c.nodes[0]
	}
	var servers []*server.Server
	for _, n := range among {
		servers = append(servers, n.Server)
	}
	i, err := server.AwaitOwner(c.t.Context(), servers)
	c.check(err)
	return among[i]
}

// end kills what still runs, and saves the logs, which go test keeps with -artifacts.
func (c *cluster) end(logs string) {
	for i, s := range c.runs {
		if s.Running() {
			if err := s.Kill(); err != nil {
				c.t.Error(err)
			}
		}
		if err := os.WriteFile(filepath.Join(logs, fmt.Sprintf("%02d.log", i)), s.Log(), 0o600); err != nil {
			c.t.Error(err)
		}
		if c.t.Failed() {
			c.t.Logf("the log of run %d:\n%s", i, s.Log())
		}
	}
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
