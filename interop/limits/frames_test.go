//go:build interop && linux

package limits

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Just enough of AMQP's encoding for what no client library would send.

const amqpHeader, saslHeader = "AMQP\x00\x01\x00\x00", "AMQP\x03\x01\x00\x00"

var null, yes, no = []byte{0x40}, []byte{0x41}, []byte{0x42}

func coded(code byte, n int, rest ...byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{code}, uint32(n)), rest...)
}

func number(n int) []byte    { return coded(0x70, n) }
func text(s string) []byte   { return coded(0xb1, len(s), []byte(s)...) }
func symbol(s string) []byte { return coded(0xb3, len(s), []byte(s)...) }

func compound(code byte, items ...[]byte) []byte {
	content := slices.Concat(items...)
	return append(binary.BigEndian.AppendUint32(coded(code, 4+len(content)), uint32(len(items))), content...)
}

func described(code byte, value []byte) []byte { return append([]byte{0, 0x53, code}, value...) }
func fields(code byte, items ...[]byte) []byte { return described(code, compound(0xd0, items...)) }

func frame(channel int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(append(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), 2, 0, byte(channel>>8), byte(channel)), body...)
}

func begin(channel int) []byte {
	return frame(channel, fields(0x11, null, number(0), number(math.MaxInt32), number(math.MaxInt32)))
}

// A session has handles for so many links, and the next goes on the next channel.
const handles = 1 << 16

func linkName(link int) string { return fmt.Sprintf("<link %d>", link) }

func attach(link int, receives, source, target []byte) []byte {
	return frame(link/handles, fields(0x12, text(linkName(link)), number(link%handles), receives, null, null, source, target, null, null, number(0)))
}

func sender(link int, target []byte) []byte   { return attach(link, no, null, target) }
func receiver(link int, source []byte) []byte { return attach(link, yes, source, null) }

var (
	toQueue       = fields(0x29, text("q"))
	toTemporary   = fields(0x29, null, null, null, null, yes)
	toCoordinator = fields(0x30)
	fromQueue     = fields(0x28, text("q"))
	browseQueue   = fields(0x28, text("q"), null, null, null, null, null, symbol("copy"))
)

func selecting(selector string) []byte {
	filter := slices.Concat([]byte{0}, symbol("apache.org:selector-filter:string"), text(selector))
	return fields(0x28, text("q"), null, null, null, null, null, null, compound(0xd1, symbol("selector"), filter))
}

func credit(link, count int) []byte {
	return frame(0, fields(0x13, number(0), number(math.MaxInt32), number(0), number(math.MaxInt32), number(link), number(0), number(count)))
}

func transfer(link, id int, more, payload []byte) []byte {
	return frame(0, fields(0x14, number(link), number(id), []byte{0xa0, 0}, number(0), no, more), payload)
}

// unfinished is frames of one delivery, none of which is its last.
func unfinished(size int) input { return repeat(size/len(block), transfer(0, 0, yes, block)) }

// amqp returns a peer that has opened so many sessions.
func (t *trial) amqp(sessions int) *peer {
	return t.dial(t.broker.AMQP).offer(once(amqpHeader), once(frame(0, fields(0x10, text("")))), each(0, sessions, begin))
}

const stompConnect = "CONNECT\naccept-version:1.2\n\n\x00"

func (t *trial) stomp() *peer {
	return t.dial(t.broker.STOMP).offer(once(stompConnect)).await("CONNECTED", 1)
}

// numbered makes STOMP frames of a format that takes their number.
func numbered(format string) func(int) string {
	return func(i int) string { return fmt.Sprintf(format, i) }
}

// confirmed waits until the broker has dealt with the STOMP frames so far.
func (p *peer) confirmed() *peer {
	p.Helper()
	return p.offer(once("SEND\ndestination:/queue/marks\nreceipt:mark\n\n\x00")).await("RECEIPT\nreceipt-id:mark", 1)
}
