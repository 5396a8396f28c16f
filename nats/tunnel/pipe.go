package tunnel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/nats-io/nats.go"
)

const (
	// A message begins with two counts of bytes: how many its sender sent before
	// it, and how many its sender has read. An empty message ends the pipe.
	headerSize = 16
	// maxChunk keeps a message from holding up the others on a server's routes.
	maxChunk = 128 << 10
	// pipeWindow is how much may be written and not yet read. Without it the
	// windows of many connections would add up to a slow consumer.
	pipeWindow = 4 << 20
)

// errGone stands for the peer's last message and for a server's "no responders", which is empty too.
var errGone = errors.New("the other node has hung up, or is not running")

// pipe is an ordered stream of bytes in each direction between two subjects.
// NATS keeps the order but may lose a message, which ends the pipe.
type pipe struct {
	nc            *nats.Conn
	local, remote string

	mu sync.Mutex
	// Each is signalled for its one goroutine: the reader, the writer and send.
	readable, writable, sendable sync.Cond
	unread                       net.Buffers
	unsent                       bytes.Buffer
	// reported <= read <= received, and acknowledged <= sent <= written.
	reported, read, received    uint64
	acknowledged, sent, written uint64
	err                         error
}

func newPipe(nc *nats.Conn, local, remote string) *pipe {
	p := &pipe{nc: nc, local: local, remote: remote}
	p.readable.L, p.writable.L, p.sendable.L = &p.mu, &p.mu, &p.mu
	return p
}

// isFirst reports whether a message is the one that a pipe begins with.
func isFirst(message []byte) bool {
	return len(message) > headerSize && binary.BigEndian.Uint64(message) == 0
}

// receive takes over a message from the peer. It never waits.
func (p *pipe) receive(message []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(message) < headerSize {
		p.endLocked(errGone)
		return
	}
	offset, acknowledged, data := binary.BigEndian.Uint64(message), binary.BigEndian.Uint64(message[8:]), message[headerSize:]
	switch {
	case p.err != nil:
	case offset != p.received:
		p.endLocked(fmt.Errorf("NATS has lost a message: byte %d came in place of byte %d", offset, p.received))
	case acknowledged < p.acknowledged || acknowledged > p.sent || offset+uint64(len(data))-p.read > pipeWindow:
		p.endLocked(errors.New("the other node does not keep to the window"))
	default:
		if len(data) > 0 {
			p.unread, p.received = append(p.unread, data), offset+uint64(len(data))
			p.readable.Signal()
		}
		p.acknowledged = acknowledged
		p.writable.Signal()
	}
}

// Read returns all that has arrived before it reports the end.
func (p *pipe) Read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.unread) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.readable.Wait()
	}
	n, _ := p.unread.Read(b) // its EOF only says that no more has arrived
	if p.read += uint64(n); p.owesReport() {
		p.sendable.Signal()
	}
	return n, nil
}

func (p *pipe) owesReport() bool { return p.read-p.reported >= pipeWindow/4 }

// Write takes b whole, which the multiplexer keeps far below the window.
func (p *pipe) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.err == nil && p.written+uint64(len(b))-p.acknowledged > pipeWindow {
		p.writable.Wait()
	}
	if p.err != nil {
		return 0, p.err
	}
	p.written += uint64(len(b))
	p.sendable.Signal()
	return p.unsent.Write(b)
}

// send publishes what is written, as much at a time as has collected, and then
// the end. It returns why the pipe ended.
func (p *pipe) send() error {
	chunk := int(min(p.nc.MaxPayload(), maxChunk)) - headerSize
	var message []byte
	for {
		message = p.next(message[:0], chunk)
		if len(message) == 0 {
			break
		}
		if err := p.nc.PublishRequest(p.remote, p.local, message); err != nil {
			p.end(err)
			break
		}
	}
	_ = p.nc.Publish(p.remote, nil) // failing that, the peer misses its pings
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// next waits for a message to send, and appends it. After the last it appends nothing.
func (p *pipe) next(message []byte, chunk int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.unsent.Len() == 0 && !p.owesReport() {
		if p.err != nil {
			return message
		}
		p.sendable.Wait()
	}
	data := p.unsent.Next(chunk)
	message = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(message, p.sent), p.read)
	p.sent, p.reported = p.sent+uint64(len(data)), p.read
	return append(message, data...)
}

// Close does not wait for what was written, which is still sent.
func (p *pipe) Close() error {
	p.end(net.ErrClosed)
	return nil
}

func (p *pipe) end(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endLocked(cause)
}

func (p *pipe) endLocked(cause error) {
	if p.err == nil {
		p.err = cause
		p.readable.Signal()
		p.writable.Signal()
		p.sendable.Signal()
	}
}
