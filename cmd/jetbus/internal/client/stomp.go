package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/cmd/jetbus/internal/exit"
)

// stompConn uses go-stomp's frames and not its Conn, which waits out each
// receipt in turn and drops an ERROR that comes while no call is waiting.
type stompConn struct {
	net.Conn
	out *frame.Writer
	// in has room for every receipt that can be due, so that the broker is never
	// stuck writing while we are. It is closed once readErr is set.
	in      chan *frame.Frame
	readErr error
	cancel  context.CancelFunc

	requested, confirmed int // receipts
}

func openSTOMP(ctx context.Context, nc net.Conn, host string, user *url.Userinfo) (Conn, error) {
	open, cancel := context.WithCancel(context.Background())
	c := &stompConn{Conn: nc, out: frame.NewWriter(nc), in: make(chan *frame.Frame, sendWindow), cancel: cancel}
	go c.readFrames(open)

	connect := frame.New(frame.CONNECT, frame.AcceptVersion, "1.2", frame.Host, host)
	if user != nil {
		password, _ := user.Password()
		connect.Header.Add(frame.Login, user.Username())
		connect.Header.Add(frame.Passcode, password)
	}
	err := c.write(ctx, connect)
	if err == nil {
		_, err = c.await(ctx, frame.CONNECTED)
	}
	if err != nil {
		cancel()
	}
	if _, refused := errors.AsType[refusal](err); refused { // an ERROR frame has no class, but this one answers a login
		err = exit.With(exit.NotAllowed, err)
	}
	return c, err
}

func (c *stompConn) Close() error {
	c.cancel()
	return c.Conn.Close()
}

func (c *stompConn) readFrames(open context.Context) {
	defer close(c.in)
	for r := frame.NewReader(c.Conn); c.readErr == nil; {
		switch f, err := r.Read(); {
		case err != nil:
			c.readErr = lost(err)
		case f == nil: // a heart-beat
		case f.Command == frame.RECEIPT && f.Header.Get("lock-lost") == "true":
			c.readErr = refusal("a message's lock ran out before it was removed, so it comes again: " +
				"use a smaller --prefetch, or a longer lock duration (the entity's, or else --lock-duration)")
		case f.Command == frame.ERROR:
			c.readErr = refusal(cmp.Or(string(f.Body), f.Header.Get(frame.Message)))
		default:
			select {
			case c.in <- f:
			case <-open.Done():
				c.readErr = net.ErrClosed
			}
		}
	}
}

// await returns the next frame with one of those commands, and drops those before it.
func (c *stompConn) await(ctx context.Context, commands ...string) (*frame.Frame, error) {
	for {
		select {
		case f, ok := <-c.in:
			if !ok {
				return nil, c.readErr
			}
			if f.Command == frame.RECEIPT {
				c.confirmed++
			}
			if slices.Contains(commands, f.Command) {
				return f, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *stompConn) write(ctx context.Context, f *frame.Frame) error {
	defer context.AfterFunc(ctx, func() { c.Conn.Close() })()
	if c.out.Write(f) == nil {
		return nil
	}
	_, err := c.await(ctx, frame.ERROR) // the reader learns the cause
	return err
}

// request writes a frame that is to be confirmed.
func (c *stompConn) request(ctx context.Context, f *frame.Frame) error {
	c.requested++
	f.Header.Add(frame.Receipt, strconv.Itoa(c.requested))
	return c.write(ctx, f)
}

// confirm waits until no more than left frames are unconfirmed.
func (c *stompConn) confirm(ctx context.Context, left int) error {
	for c.requested-c.confirmed > left {
		if _, err := c.await(ctx, frame.RECEIPT); err != nil {
			return err
		}
	}
	return nil
}

// address names a destination in a frame. The kind has a header of its own, so
// that a prefix in the name overrides it, as it does over AMQP.
func (d Destination) address(f *frame.Frame, kindHeader string) *frame.Frame {
	f.Header.Add(frame.Destination, d.Name)
	switch {
	case d.Topic:
		f.Header.Add(kindHeader, "MULTICAST")
	case d.Queue:
		f.Header.Add(kindHeader, "ANYCAST")
	}
	return f
}

func (c *stompConn) Sender(_ context.Context, to Destination) (Sender, error) {
	return &stompSender{c, to}, nil
}

type stompSender struct {
	*stompConn
	to Destination
}

func (s *stompSender) Send(ctx context.Context, m *Outgoing) error {
	if err := s.confirm(ctx, sendWindow-1); err != nil {
		return err
	}
	f, err := toSTOMP(m)
	if err != nil {
		return err
	}
	return s.request(ctx, s.to.address(f, "destination-type"))
}

func (s *stompSender) Confirm(ctx context.Context) error { return s.confirm(ctx, 0) }

func (s *stompSender) Confirmed() int { return s.confirmed }

func (c *stompConn) Receiver(ctx context.Context, from Destination, prefetch int) (Receiver, error) {
	f := frame.New(frame.SUBSCRIBE, frame.Id, "0", frame.Ack, frame.AckClientIndividual, "prefetch-count", strconv.Itoa(prefetch))
	if err := c.request(ctx, from.address(f, "subscription-type")); err != nil {
		return nil, err
	}
	return &stompReceiver{stompConn: c}, c.confirm(ctx, 0)
}

type stompReceiver struct {
	*stompConn
	last string // its ack header
}

func (r *stompReceiver) Receive(ctx context.Context) (*Incoming, error) {
	f, err := r.await(ctx, frame.MESSAGE)
	if err != nil {
		return nil, err
	}
	r.last = f.Header.Get(frame.Ack)
	return fromSTOMP(f), nil
}

func (r *stompReceiver) Accept(ctx context.Context) error {
	return r.request(ctx, frame.New(frame.ACK, frame.Id, r.last))
}

func (r *stompReceiver) Finish(ctx context.Context) error {
	if err := r.request(ctx, frame.New(frame.DISCONNECT)); err != nil {
		return err
	}
	return r.confirm(ctx, 0)
}
