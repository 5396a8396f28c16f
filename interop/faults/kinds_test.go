//go:build interop

package faults

import (
	"bytes"
	"errors"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// kind is a way to break the broker. Its strike also mends.
type kind struct {
	name   string
	strike func(r *round, owner *node)
	// needsPeers is for one that a lone node cannot have, and needsStore for one that needs JetStream on the node's own disk.
	needsPeers, needsStore bool
}

var kinds = []kind{
	{name: "kill", strike: kill},
	{name: "kill-all", strike: killAll, needsPeers: true},
	{name: "torn-block", strike: tearLastWrite, needsStore: true},
	{name: "sigterm", strike: terminate},
	{name: "freeze", strike: freeze},
	{name: "partition", strike: partition, needsPeers: true},
	{name: "cut", strike: cutClients},
	{name: "half-open", strike: halfOpen},
	{name: "store-full", strike: fillStore},
	{name: "disk-full", strike: fillDisk, needsStore: true},
	{name: "disk-exhausted", strike: exhaustDisk, needsStore: true},
	{name: "standby-exhausted", strike: exhaustStandby, needsPeers: true, needsStore: true},
}

// longestHiccup bounds a fault that no other node takes over from.
const longestHiccup = time.Second

func kill(r *round, owner *node) {
	r.lose(owner, func() { r.check(owner.Kill()) }, func() { r.start(owner) })
}

// tearLastWrite is a loss of power, but that the page cache survives.
func tearLastWrite(r *round, owner *node) {
	r.lose(owner, func() { r.check(owner.Kill()) }, func() {
		r.check(tear(owner.data, len(r.nodes) > 1, r.random))
		r.start(owner)
	})
}

func killAll(r *round, _ *node) {
	over := r.history.Crashing()
	for _, n := range r.nodes {
		r.check(n.Kill())
	}
	over()
	r.start(r.nodes...)
}

func terminate(r *round, owner *node) {
	r.history.Stopping()
	r.handOver(owner, func() { r.check(owner.Stop()) }, func() {}, func() { r.start(owner) })
}

// terminateAll signals all at once, as a cluster is to be stopped.
func terminateAll(r *round, _ *node) {
	r.history.Stopping()
	var stopping errgroup.Group
	for _, n := range r.nodes {
		stopping.Go(n.Stop)
	}
	r.check(stopping.Wait())
	r.start(r.nodes...)
}

func freeze(r *round, owner *node) {
	signal := func(s syscall.Signal) func() { return func() { r.check(syscall.Kill(owner.Pid(), s)) } }
	if len(r.nodes) > 1 {
		r.lose(owner, signal(syscall.SIGSTOP), signal(syscall.SIGCONT))
		return
	}
	signal(syscall.SIGSTOP)()
	r.pause(longestHiccup)
	signal(syscall.SIGCONT)()
}

// partition parts the owner from its peers, but not from its clients.
func partition(r *round, owner *node) {
	r.lose(owner, func() { each(owner.peers, (*link).part) }, func() { each(owner.peers, (*link).heal) })
}

func cutClients(r *round, _ *node) { each(r.doors(), (*link).cut) }

func halfOpen(r *round, _ *node) {
	var mends []func()
	for _, l := range r.doors() {
		mends = append(mends, l.halfOpen(r.random.Uint64()))
	}
	r.pause(longestHiccup)
	for _, mend := range mends {
		mend()
	}
}

func fillStore(r *round, _ *node) { r.overfill("the store is full", func() {}) }

// fillDisk has another program take all but a little more than the broker's reserve.
func fillDisk(r *round, owner *node) {
	r.overfill("the disk is full", func() { r.check(owner.disk.fill(maxDisk/4 + 6*mib)) })
	r.check(owner.disk.clear())
}

func exhaustDisk(r *round, owner *node) {
	defer r.keepWriting()()
	r.lose(owner, func() { r.exhaust(owner) }, func() { r.start(owner) })
}

func exhaustStandby(r *round, owner *node) {
	defer r.keepWriting()()
	standby := r.without(owner)[r.random.IntN(len(r.nodes)-1)]
	r.exhaust(standby)
	r.start(standby)
}

// exhaust has another program take every byte for a while. The node cannot even settle, so it must stop, and say why.
func (r *round) exhaust(n *node) {
	var filling errgroup.Group
	stopped := make(chan struct{})
	filling.Go(func() error { return n.disk.keepFull(stopped) })
	err := n.AwaitFailure()
	close(stopped)
	r.check(errors.Join(err, filling.Wait(), n.disk.clear()))
	lines := bytes.Split(bytes.TrimSpace(n.Log()), []byte("\n"))
	if last := lines[len(lines)-1]; !bytes.Contains(last, []byte("disk is full")) {
		r.t.Errorf("the broker's last words do not name the cause: %s", last)
	}
}

// lose is a handOver from an owner that is given no time to store anything.
func (r *round) lose(owner *node, away, back func()) {
	var over func()
	r.handOver(owner, func() {
		over = r.history.Crashing()
		away()
	}, func() { over() }, back)
}

// handOver takes the owner away, and brings it back once it is replaced. A lone node needs no replacing.
func (r *round) handOver(owner *node, away, replaced, back func()) {
	if len(r.nodes) == 1 {
		away()
		replaced()
		back()
		return
	}
	stayer := r.linger(owner)
	r.aim()
	stayer.askThroughOutage()
	away()
	r.awaitService(r.without(owner))
	r.awaitOwner(r.without(owner))
	replaced()
	stayer.askAfterTakeover()
	back()
	stayer.awaitDismissal()
}

func each(links []*link, do func(*link)) {
	for _, l := range links {
		do(l)
	}
}
