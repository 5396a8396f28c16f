//go:build interop

package cluster

import "syscall"

// fault takes a node away. The function that it returns brings it back.
type fault struct {
	name   string
	strike func(c *cluster, node int) (mend func())
}

var (
	faults   = []fault{{"kill", kill}, {"freeze", freeze}, {"cut off", cutOff}}
	handover = fault{"SIGTERM", terminate}
)

func kill(c *cluster, node int) func() {
	c.check(c.nodes[node].Kill())
	return func() { c.restart(node) }
}

func terminate(c *cluster, node int) func() {
	c.check(c.nodes[node].Stop())
	return func() { c.restart(node) }
}

func freeze(c *cluster, node int) func() {
	pid := c.nodes[node].Pid()
	c.check(syscall.Kill(pid, syscall.SIGSTOP))
	return func() { c.check(syscall.Kill(pid, syscall.SIGCONT)) }
}

// cutOff parts the node from its peers, but not from its clients.
func cutOff(c *cluster, node int) func() {
	for _, l := range c.links[node] {
		l.cut()
	}
	return func() {
		for _, l := range c.links[node] {
			l.heal()
		}
	}
}
