// Package freeport finds loopback addresses for tests that must know a port before its program starts.
//
// A port is below those that the system hands out, so no outgoing connection
// takes it meanwhile, and no process is given the same one twice.
package freeport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
)

var taken sync.Map

// Address returns a host:port at which nothing listens.
func Address() (string, error) {
	for {
		address := fmt.Sprint("127.0.0.1:", 10_000+rand.N(22_000))
		if _, again := taken.LoadOrStore(address, true); again {
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err == nil {
			return address, listener.Close()
		} else if !errors.Is(err, syscall.EADDRINUSE) {
			return "", err
		}
	}
}
