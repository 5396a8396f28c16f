package amqp

import (
	"bytes"
	"slices"
	"testing"

	"jetbus/bridge/amqp/wire"
)

func TestInboxGrowsWithTheBytesAndShrinksWhenIdle(t *testing.T) {
	heartbeat := wire.AppendEmptyFrame(nil, wire.FrameAMQP, 0)
	frame := append(slices.Clone(heartbeat), bytes.Repeat([]byte("0123456789abcdef"), maxFrameSize/16)...)[:maxFrameSize]
	wire.SetFrameSize(frame, len(frame))
	var in inbox
	feed := func(b []byte) (frames int) {
		for r := bytes.NewReader(b); in.fill(r) == nil; {
			for f, ok, _ := in.next(maxFrameSize); ok; f, ok, _ = in.next(maxFrameSize) {
				if frames++; !bytes.HasPrefix(frame[len(heartbeat):], f.Body) {
					t.Fatal("a frame was damaged")
				}
			}
			if r.Len() == 0 {
				break
			}
		}
		return frames
	}

	if feed(frame[:100]); len(*in.buf) != minReadBuffer {
		t.Errorf("a claimed length grew the buffer to %d", len(*in.buf))
	}
	if frames := feed(bytes.Repeat(frame, 8)[100:]); frames != 8 || len(*in.buf) != maxReadBuffer {
		t.Errorf("got %d frames and a buffer of %d", frames, len(*in.buf))
	}
	feed(heartbeat)
	if feed(nil); len(*in.buf) != minReadBuffer {
		t.Errorf("an idle reader waits with a buffer of %d", len(*in.buf))
	}
}

func TestOutboxBorrowsLargePayloads(t *testing.T) {
	var o outbox
	var want, got bytes.Buffer
	for i, size := range []int{10, writeBatch / 2, 20, minBorrowed, writeBatch / 2, 30} {
		payload := bytes.Repeat([]byte{byte(i)}, size)
		o.addShared(payload)
		want.Write(payload)
	}
	if err := o.writeTo(&got); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("the bytes changed, error %v", err)
	}
	if len(o.buf) != 60 || !o.full() {
		t.Errorf("copied %d bytes, full is %v", len(o.buf), o.full())
	}
}

func TestPartialJoinsTinyFrames(t *testing.T) {
	var p partial
	for range 2 * minPart {
		p.add([]byte("x"))
	}
	if whole := p.join([]byte("y")); len(p.parts) != 2 || cap(whole) != 2*minPart+1 || whole[2*minPart] != 'y' {
		t.Errorf("got %d parts, and a message with room for %d bytes", len(p.parts), cap(whole))
	}
}
