//go:build interop && linux

package limits

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"net"
	"slices"
	"strings"
	"time"
)

// peer is a client that heeds no limit. It knows the broker's answers by the texts in them.
type peer struct {
	*trial
	conn   net.Conn
	unread []byte
	// sent is closed once all that was offered is written, or the broker has hung up.
	sent chan struct{}
}

// input is bytes to send, in pieces.
type input = iter.Seq[[]byte]

func once[T string | []byte](piece T) input { return slices.Values([][]byte{[]byte(piece)}) }

func each[T string | []byte](from, to int, piece func(int) T) input {
	return func(yield func([]byte) bool) {
		for i := from; i < to && yield([]byte(piece(i))); i++ { //nolint:revive // the condition does the work
		}
	}
}

func repeat(count int, piece []byte) input { return each(0, count, func(int) []byte { return piece }) }

var block = bytes.Repeat([]byte{'x'}, 64*kib)

func filler(size int) input { return repeat(size/len(block), block) }

func (t *trial) dial(url string) *peer {
	t.Helper()
	_, address, _ := strings.Cut(url, "://")
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	p := &peer{trial: t, conn: conn, sent: make(chan struct{})}
	close(p.sent)
	return p
}

// offer writes in the background, after all that was offered before.
func (p *peer) offer(inputs ...input) *peer {
	earlier, sent := p.sent, make(chan struct{})
	p.sent = sent
	go func() {
		defer close(sent)
		<-earlier
		w := bufio.NewWriter(p.conn)
		defer w.Flush()
		for _, in := range inputs {
			for piece := range in {
				if _, err := w.Write(piece); err != nil {
					return // the broker has hung up, and await says whether it gave a reason
				}
			}
		}
	}()
	return p
}

// find reads until the text has come so many times.
func (p *peer) find(text string, times int) error {
	const kept = 512 // for a text that spans reads, and for a failure to show
	for {
		for ; times > 0 && bytes.Contains(p.unread, []byte(text)); times-- {
			_, p.unread, _ = bytes.Cut(p.unread, []byte(text))
		}
		if times == 0 {
			return nil
		}
		p.unread = slices.Grow(p.unread[max(len(p.unread)-kept, 0):], 16*kib)
		n, err := p.conn.Read(p.unread[len(p.unread):cap(p.unread)])
		if p.unread = p.unread[:len(p.unread)+n]; n == 0 {
			return err
		}
	}
}

func (p *peer) await(text string, times int) *peer {
	p.Helper()
	if err := p.find(text, times); err != nil {
		p.Fatalf("waiting for %q: %v, after %q", text, err, p.unread)
	}
	return p
}

// refusedFor offers input that begins at the limit, or ahead of it, and wants the reason.
// It returns once the broker has taken all of that input, or has hung up.
func (p *peer) refusedFor(reason string, excess ...input) {
	p.Helper()
	<-p.sent
	crossed := time.Now()
	p.offer(excess...).await(reason, 1)
	p.refusal = time.Since(crossed)
	go func() {
		_, _ = io.Copy(io.Discard, p.conn)
		p.conn.Close()
	}()
	<-p.sent
}
