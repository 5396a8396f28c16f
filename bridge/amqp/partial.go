package amqp

import "bytes"

// partial is the frames so far of a message that takes several. Its final size
// is not known, so they are kept apart, rather than moved each time it grows.
type partial struct {
	parts [][]byte
	size  int
}

// minPart keeps tiny frames from costing more to list than they hold.
const minPart = 4 << 10

// add copies a frame's payload.
func (p *partial) add(payload []byte) {
	p.size += len(payload)
	if last := len(p.parts) - 1; last >= 0 && len(p.parts[last]) < minPart {
		p.parts[last] = append(p.parts[last], payload...)
		return
	}
	p.parts = append(p.parts, bytes.Clone(payload))
}

// join returns the whole message in a slice of its own.
func (p *partial) join(last []byte) []byte {
	if p.size > 0 {
		return bytes.Join(append(p.parts, last), nil)
	}
	whole := make([]byte, len(last))
	copy(whole, last)
	return whole
}
