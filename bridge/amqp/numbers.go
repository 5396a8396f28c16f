package amqp

// numbers hands out our channels or handles. They cannot mirror the peer's,
// which may use one again before we have answered the end of its last use.
type numbers struct {
	highest uint32
	next    uint32
	free    []uint32
}

func (n *numbers) take() (number uint32, ok bool) {
	if last := len(n.free) - 1; last >= 0 {
		number, n.free = n.free[last], n.free[:last]
		return number, true
	}
	if n.next > n.highest {
		return 0, false
	}
	n.next++
	return n.next - 1, true
}

func (n *numbers) put(number uint32) { n.free = append(n.free, number) }
