//go:build linux

package main

import (
	"context"
	"errors"
	"path/filepath"

	"jetbus/interop/internal/server"
)

// startNodeAndCluster runs a single node and a cluster of three side by side,
// so that their rounds can alternate. One is idle while the other is measured.
func startNodeAndCluster(ctx context.Context, dir string) (*broker, error) {
	peers, err := server.FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	nodes, err := server.StartTogether(len(peers), func(i int) (*server.Server, error) {
		return server.Start(filepath.Join(dir, server.NodeName(i)), server.ClusterFlags(i, peers)...)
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
	single, err := startJetbus(ctx, filepath.Join(dir, "single"))
	if err != nil {
		return nil, errors.Join(err, stopNodes())
	}
	find := func(ctx context.Context, c contender) (endpoint, error) {
		if c == oneNode {
			return single.find(ctx, c)
		}
		at, err := server.AwaitOwner(ctx, nodes)
		if err != nil {
			return endpoint{}, err
		}
		if c == atStandby {
			at = (at + 1) % len(nodes)
		}
		return endpointAt(nodes[at], c, nodes...)
	}
	return &broker{find, func() error { return errors.Join(single.stop(), stopNodes()) }}, nil
}
