package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"jetbus/internal/freeport"
)

// FreeAddresses returns loopback addresses for ports that must be known before their programs start.
func FreeAddresses(n int) (addresses []string, err error) {
	for range n {
		address, err := freeport.Address()
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// NodeName names the nodes a, b, c and so on.
func NodeName(i int) string { return string(rune('a' + i)) }

// ClusterFlags makes a node that listens at peers[i], and reaches the others at the rest.
func ClusterFlags(i int, peers []string) []string {
	return []string{
		"--node", NodeName(i), "--cluster-listen", peers[i], "--cluster-peers", strings.Join(peers, ","),
		"--cluster-secret", "known to the nodes of this test",
	}
}

// StartTogether starts n nodes at once, since none serves without a quorum. If one fails, it kills the rest.
func StartTogether(n int, start func(i int) (*Server, error)) ([]*Server, error) {
	nodes, errs := make([]*Server, n), make([]error, n)
	var starting sync.WaitGroup
	for i := range n {
		starting.Go(func() { nodes[i], errs[i] = start(i) })
	}
	starting.Wait()
	err := errors.Join(errs...)
	if err == nil {
		return nodes, nil
	}
	for _, s := range nodes {
		if s != nil {
			err = errors.Join(err, s.Kill())
		}
	}
	return nil, err
}

// AwaitOwner waits until all the nodes are healthy and just one of them owns
// the default namespace. It returns the index of that one.
func AwaitOwner(ctx context.Context, nodes []*Server) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	for poll := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-poll {
		owner, err := findOwner(ctx, nodes)
		if err == nil {
			return owner, nil
		}
		if ctx.Err() == nil {
			last = err
		}
	}
	return 0, errors.Join(last, context.Cause(ctx))
}

func findOwner(ctx context.Context, nodes []*Server) (int, error) {
	var owners []int
	for i, s := range nodes {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.HTTP+"/healthz", nil)
		if err != nil {
			return 0, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0, err
		}
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return 0, fmt.Errorf("%s answers %s", request.URL, response.Status)
		}
		if slices.Contains(strings.Fields(strings.ReplaceAll(response.Header.Get("Jetbus-Owns"), ",", " ")), "default") {
			owners = append(owners, i)
		}
	}
	if len(owners) != 1 {
		return 0, fmt.Errorf("%d nodes own the namespace", len(owners))
	}
	return owners[0], nil
}
