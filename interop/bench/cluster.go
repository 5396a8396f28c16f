//go:build linux

package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"jetbus/interop/internal/server"
)

// startNodeAndCluster runs a single node and a cluster of three side by side,
// so that their rounds can alternate. One is idle while the other is measured.
func startNodeAndCluster(ctx context.Context, dir string, l load) (*broker, error) {
	routes, err := server.FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	nodes, err := server.StartTogether(len(routes), func(i int) (*server.Server, error) {
		return server.Start(filepath.Join(dir, server.NodeName(i)), append(server.ClusterFlags(i, routes), strings.Fields(*serveFlags)...)...)
	})
	stopNodes := func() (err error) {
		for _, s := range nodes {
			err = errors.Join(err, s.Stop())
		}
		return err
	}
	if err != nil {
		return nil, err
	}
	single, err := startJetbus(ctx, filepath.Join(dir, "single"), l)
	if err != nil {
		return nil, errors.Join(err, stopNodes())
	}
	find := func(ctx context.Context, c contender) (endpoint, error) {
		if c == oneNode {
			return single.find(ctx, c)
		}
		node, err := server.AwaitOwner(ctx, nodes)
		if err != nil {
			return endpoint{}, err
		}
		if c == atStandby {
			node = (node + 1) % len(nodes)
		}
		return jetbusEndpoint(nodes[node], nodes...), nil
	}
	return &broker{single.about, find, func() error { return errors.Join(single.stop(), stopNodes()) }}, nil
}
