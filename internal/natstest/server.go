// Package natstest runs a NATS server of a test's own, as a user's estate would be.
package natstest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"jetbus/internal/freeport"
)

// Start runs a server with JetStream on a free loopback port until the test
// ends. Its configuration file has conf in it.
func Start(t testing.TB, conf string) *server.Server {
	t.Helper()
	return run(t, conf, server.RANDOM_PORT, t.TempDir())
}

// Stop stops a server, and returns what starts it again on the same port and store.
func Stop(t testing.TB, s *server.Server, conf string) (restart func() *server.Server) {
	port, dir := s.Addr().(*net.TCPAddr).Port, filepath.Dir(s.StoreDir())
	s.Shutdown()
	s.WaitForShutdown()
	return func() *server.Server { return run(t, conf, port, dir) }
}

func run(t testing.TB, conf string, port int, dir string) *server.Server {
	t.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: dir, NoSigs: true}
	if err := options.ProcessConfigString(conf); err != nil && conf != "" {
		t.Fatal(err)
	}
	s := must(server.NewServer(options))
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// Cluster runs a server named n0, n1, … for each of confs, and waits until their leader knows them all.
func Cluster(t testing.TB, confs ...string) (servers []*server.Server) {
	t.Helper()
	var routes []string
	for range confs {
		routes = append(routes, FreeAddr())
	}
	for i, conf := range confs {
		servers = append(servers, Start(t, fmt.Sprintf("server_name: n%d\ncluster {name: estate, listen: %q, routes: [\"nats://%s\"]}\n%s",
			i, routes[i], strings.Join(routes, `", "nats://`), conf)))
	}
	Await(t, "a leader", func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == len(servers) })
	})
	return servers
}

// FreeAddr returns a loopback address at which nothing listens.
func FreeAddr() string { return must(freeport.Address()) }

// Await fails the test unless a condition comes true within a minute.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline, tick := time.After(time.Minute), time.Tick(10*time.Millisecond); !condition(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatal("waited in vain for " + what)
		}
	}
}

// File writes a file that lasts as long as the test.
func File(t testing.TB, content []byte) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
