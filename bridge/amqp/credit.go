package amqp

// allowance is the arithmetic that a session's window and a link's credit
// share. One counts frames and the other deliveries; both wrap at 32 bits.
type allowance struct {
	count uint32 // how many were sent
	left  uint32 // how many more may be
}

// grant applies a receiver's word that, having seen so many, it takes so many
// more. Those in flight count against the grant, which may be a cut.
func (a *allowance) grant(seen, more uint32) {
	inFlight := uint32(max(int32(a.count-seen), 0))
	a.left = more - min(inFlight, more)
}

// use counts one more as sent.
func (a *allowance) use() { a.advanceTo(a.count + 1) }

// advanceTo gives up the allowance for all up to count, as a drain does.
func (a *allowance) advanceTo(count uint32) {
	a.left -= min(count-a.count, a.left)
	a.count = count
}

// incomingWindow counts the transfer frames that a session receives.
type incomingWindow struct {
	nextID uint32
	used   uint32
}

// use counts a frame, and reports whether it is time to reopen the window.
func (w *incomingWindow) use() (low bool) {
	w.nextID++
	w.used++
	return w.used >= sessionWindow/2
}

// reopen returns the window to announce.
func (w *incomingWindow) reopen() uint32 {
	w.used = 0
	return sessionWindow
}

// sendCredit is a producer's credit. A send keeps its credit until the broker
// answers it, so a broker that holds answers back stops the producer.
type sendCredit struct {
	allowance
	unanswered uint32
	// withdrawn tells the peer that it has no credit. What it sent before it
	// heard of that is still taken.
	withdrawn bool
	// mayOverdraw is set for good by a withdrawal: go-amqp takes credit that is less
	// than its sends under way for a huge one, until a flow has caught up with them.
	mayOverdraw bool
}

func (c *sendCredit) withdraw(withdrawn bool) { c.withdrawn, c.mayOverdraw = withdrawn, true }

// misread reports whether the peer may believe in credit that it does not have.
func (c *sendCredit) misread() bool { return c.withdrawn || c.mayOverdraw && c.left == 0 }

// announced returns the credit as the peer is to know it.
func (c *sendCredit) announced() allowance {
	if c.withdrawn {
		return allowance{count: c.count}
	}
	return c.allowance
}

// take counts a new send, if there is credit for it.
func (c *sendCredit) take() bool {
	if c.left == 0 && (!c.mayOverdraw || c.unanswered >= maxOverdrawn) {
		return false
	}
	c.use()
	c.unanswered++
	return true
}

// answer ends a send.
func (c *sendCredit) answer() { c.unanswered-- }

// topUp renews the credit, and reports whether it did. It waits until that is
// worth a frame.
func (c *sendCredit) topUp() bool {
	room := producerCredit - min(c.unanswered, producerCredit)
	if c.withdrawn || room-c.left < producerCredit/4 {
		return false
	}
	c.left = room
	return true
}
