//go:build interop && linux

package limits

import (
	"slices"
	"strings"
)

// hoarder is one AMQP connection that numbers its links and deliveries.
type hoarder struct {
	*peer
	links, deliveries int
}

// attach returns the first of the links, once the broker has answered for the last.
func (h *hoarder) attach(count int, role func(int, []byte) []byte, terminus []byte) (first int) {
	h.Helper()
	first, h.links = h.links, h.links+count
	h.offer(each(first, h.links, func(i int) []byte { return role(i, terminus) })).await(linkName(h.links-1), 1)
	return first
}

// offerSends spreads messages over links.
func (h *hoarder) offerSends(count, firstLink, links int, state, body []byte) *peer {
	first, message := h.deliveries, described(0x75, coded(0xb0, len(body), body...))
	h.deliveries += count
	return h.offer(each(0, count, func(i int) []byte {
		return frame(0, fields(0x14, number(firstLink+i%links), number(first+i), []byte{0xa0, 0}, number(0), no, no, null, state), message)
	}))
}

// send returns once the broker has dealt with the messages.
func (h *hoarder) send(count, firstLink, links int, state, body []byte) {
	h.Helper()
	h.offerSends(count, firstLink, links, state, body)
	h.attach(1, sender, toQueue)
}

// declare returns the state that puts a send into a new transaction.
func (h *hoarder) declare() []byte {
	h.Helper()
	link := h.attach(1, sender, toCoordinator)
	h.offer(once(transfer(link, h.deliveries, no, described(0x77, fields(0x31))))).await("\x00\x53\x33", 1).await("\xa0", 1)
	h.deliveries++
	return fields(0x34, slices.Concat([]byte{0xa0}, h.unread[:1+h.unread[0]]))
}

// everyShare has one connection take nearly all that each limit allows it, and keep it.
func everyShare(t *trial) {
	const temporaries, small, browsers = 50_000, 10 << 10, 100
	h := &hoarder{peer: t.amqp(1)}
	toDeep, fromDeep := fields(0x29, text("deep")), fields(0x28, text("deep"))

	h.attach(12, receiver, selecting(strings.Repeat("a OR ", 13_000)+"a"))
	h.send(temporaries, h.attach(temporaries, sender, toTemporary), temporaries, null, block[:2*kib])
	h.send(small, h.attach(16, sender, toQueue), 16, null, []byte("<body>"))
	deep := h.attach(8, sender, toDeep)
	h.send(160*mib/len(block), deep, 8, null, block)
	h.send(500, deep, 8, h.declare(), block)
	h.offerSends(1000, deep, 8, h.declare(), block).await("a transaction may take 128 MiB", 1)
	first := h.attach(browsers, receiver, browseQueue)
	h.offer(each(first, h.links, func(i int) []byte { return credit(i, small) })).await("<body>", browsers*small)

	first = h.attach(16, receiver, fromDeep)
	h.offer(each(first, h.links, func(i int) []byte { return credit(i, 1000) }))
	for i, size := range []int{99 * mib, 63 * mib} {
		h.offer(repeat(size/len(block), transfer(deep+i, h.deliveries+i, yes, block)))
	}
	<-h.sent
}
