//go:build interop

package soak

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A visit is one stay of a workload's clients. A method that fails ends its test.
type visit struct {
	*testing.T
	broker *broker
	// name is for the entities of the visit. No visit that runs at the same time has it.
	name string
	// ctx ends with the visit, or when a round has hung.
	ctx context.Context
	// another waits until a round is due, and reports whether there is to be one.
	another func() bool
	// cut ends the connections with a reset and no farewell.
	cut bool

	played    int
	watchdog  *time.Timer
	web       *http.Client
	farewells []func() error
	// Some clients dial on a goroutine of their own.
	mu      sync.Mutex
	sockets []*net.TCPConn
}

// visit plays one round.
func (b *broker) visit(t *testing.T, name string, play func(*visit)) {
	v := &visit{T: t, broker: b, name: name}
	v.another = func() bool { return v.played == 0 }
	v.run(play)
}

// reside plays all rounds on the same connections, to show what grows with a connection's age.
func (b *broker) reside(t *testing.T, w workload, stop <-chan struct{}) (rounds int) {
	v := &visit{T: t, broker: b, name: w.name + ".resident", another: paced(w.every, stop)}
	v.run(w.play)
	return v.played
}

// comeAndGo plays a few rounds at a time, to show what a connection leaves behind. Every second visit is cut.
func (b *broker) comeAndGo(t *testing.T, w workload, stop <-chan struct{}) (rounds int) {
	const roundsPerVisit = 2
	due := paced(max(w.every*roundsPerVisit, time.Second), stop)
	for cut := true; due(); cut = !cut {
		v := &visit{T: t, broker: b, name: w.name + ".visitor", cut: cut}
		v.another = func() bool { return v.played < roundsPerVisit }
		v.run(w.play)
		rounds += v.played
	}
	return rounds
}

// paced returns a function that waits for the next tick, and reports false once stop is closed.
func paced(every time.Duration, stop <-chan struct{}) func() bool {
	tick := time.Tick(every)
	return func() bool {
		select {
		case <-tick:
			return true
		case <-stop:
			return false
		}
	}
}

func (v *visit) run(play func(*visit)) {
	var hang context.CancelFunc
	v.ctx, hang = context.WithCancel(v.Context())
	defer hang()
	// Closing the sockets frees the clients that take no context.
	v.watchdog = time.AfterFunc(patience, func() {
		v.Errorf("%s has hung for %v", v.name, patience)
		hang()
		v.reset()
	})
	defer v.watchdog.Stop()
	defer v.leave()
	play(v)
}

var roundsBegun atomic.Int64

// rounds yields for each round an id that no other has.
func (v *visit) rounds() iter.Seq[string] {
	return func(yield func(string) bool) {
		for v.another() && yield(fmt.Sprint("r", roundsBegun.Add(1))) {
			v.played++
			v.watchdog.Reset(patience)
		}
	}
}

func (v *visit) leave() {
	if v.cut {
		v.reset()
	}
	// After a cut a farewell fails, but it still ends the client's goroutines.
	for _, farewell := range v.farewells {
		if err := farewell(); err != nil && !v.cut {
			v.Errorf("close a connection: %v", err)
		}
	}
}

func (v *visit) reset() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, socket := range v.sockets {
		_ = socket.SetLinger(0) // fails only if the client has closed it
		socket.Close()
	}
}

// Dial opens a socket that the visit can cut.
func (v *visit) Dial(network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(v.ctx, network, address)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sockets = append(v.sockets, socket.(*net.TCPConn))
	return socket, nil
}

// socket dials one of the broker's URLs.
func (v *visit) socket(url string) net.Conn {
	v.Helper()
	socket, err := v.Dial("tcp", hostOf(url))
	v.check(err)
	return socket
}

func hostOf(url string) string {
	_, host, _ := strings.Cut(url, "://")
	return host
}

func (v *visit) check(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

// expect compares bodies, so that a workload notices a message that is lost, repeated or damaged.
func (v *visit) expect(got, want []byte) {
	v.Helper()
	if !bytes.Equal(got, want) {
		v.Fatalf("received %.20q, %d bytes; want %.20q, %d bytes", got, len(got), want, len(want))
	}
}

// body is about 1 KiB that only this id has.
func body(id string) []byte { return bytes.Repeat([]byte(id+" "), 1024/(len(id)+1)) }
