package amqp

import (
	"cmp"
	"net"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/internal/hangup"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// conn is an open connection.
//
// However it ends, the steps are the same: finish tells the broker, the reader
// stops handling frames, and the writer goes on until the broker's Ended, which
// it answers with the close frame. So the peer hears of all that was stored.
type conn struct {
	nc             net.Conn
	in             *inbox // the reader's alone
	broker         *broker.Conn
	log            zerolog.Logger
	frameSize      int           // the largest frame to send
	heartbeat      time.Duration // zero if the peer wants none
	maxMessageSize int
	extension      *Extension
	// qpidJMS marks the client that releases a message when a listener throws.
	qpidJMS bool
	wake    chan struct{} // tells the writer that the reader left it work

	mu    sync.Mutex
	out   *outbox
	taken sync.Cond // signalled when the writer takes out

	sessions map[uint16]*session // by the peer's channel
	channels numbers
	// ready are the sessions that have a transfer to send and the window for it.
	ready     fifo[*session]
	names     map[linkName]*link
	linkCount int
	// unpaid counts the links for which the broker had no memory.
	unpaid int
	// locked counts the deliveries so far that were to be settled.
	locked       uint64
	transactions transactions
	calls        calls
	// dialect is nil while the peer speaks the standard.
	dialect Dialect
	// partialBytes is the size of all half-sent messages.
	partialBytes int
	// One run for each role, so that sending and receiving do not break each other's.
	sends, settlements run

	closing       bool
	closeErr      error
	closeReceived bool
	closeSent     bool
	hangUpTimer   *time.Timer
	hangUpAt      time.Time
}

func newConn(nc net.Conn, in *inbox, open *wire.Open, client *broker.Conn, maxMessageSize int) *conn {
	c := &conn{
		nc:             nc,
		in:             in,
		broker:         client,
		frameSize:      int(min(open.MaxFrameSize, maxFrameSize)),
		heartbeat:      idleTimeoutOf(open) / 2,
		maxMessageSize: maxMessageSize,
		qpidJMS:        open.Properties.Text("product") == "QpidJMS",
		wake:           make(chan struct{}, 1),
		sessions:       map[uint16]*session{},
		channels:       numbers{highest: uint32(min(open.ChannelMax, maxSessions-1))},
		names:          map[linkName]*link{},
		calls:          calls{running: map[uint64]*call{}, repliers: map[string][]*replier{}},
		sends:          run{role: wire.Receiver},
		settlements:    run{role: wire.Sender},
	}
	c.taken.L = &c.mu
	return c
}

func (c *conn) run(core *broker.Broker) {
	var reader sync.WaitGroup
	reader.Go(func() { c.readLoop(core) })
	c.writeLoop()

	c.mu.Lock()
	linger := !c.closeReceived
	c.hangUpIn(hangup.Linger)
	logEnd(&c.log, c.closeErr).Msg("AMQP connection closed")
	c.mu.Unlock()
	if linger {
		hangup.CloseWrite(c.nc)
	} else {
		c.nc.Close()
	}
	reader.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.hangUpTimer.Stop()
}

// outbox returns where frames go.
func (c *conn) outbox() *outbox {
	if c.out == nil {
		c.out = outboxes.Get().(*outbox)
	}
	return c.out
}

// send queues a frame, unless it is too large for the peer.
func (c *conn) send(channel uint16, p wire.Performative) (fits bool) {
	c.flushRuns()
	o := c.outbox()
	b := wire.AppendFrame(o.buf, wire.FrameAMQP, channel, p)
	if fits = len(b)-len(o.buf) <= c.frameSize; fits {
		o.buf = b
	}
	return fits
}

func (c *conn) wireError(err error) *wire.Error { return wireError(err, c.frameSize) }

func (c *conn) onClose(body *wire.Body) error {
	var closing wire.Close
	if err := closing.Parse(&body.Fields); err != nil {
		return err
	}
	c.closeReceived = true
	if closing.Error == nil {
		c.finish(jms.Clean, nil)
		return nil
	}
	c.log.Debug().Err(closing.Error).Msg("AMQP peer closed with an error")
	c.finish(jms.Lost, nil)
	return nil
}

// finish starts to close the connection, with err unless that is nil.
func (c *conn) finish(how jms.Ending, err error) {
	if c.closing {
		return
	}
	c.closing, c.closeErr = true, err
	c.broker.Close(how)
	c.hangUpIn(closeTimeout)
	c.taken.Signal()
}

func (c *conn) fail(err error) { c.finish(jms.Lost, err) }

func (c *conn) onEnded(err error) {
	c.fail(err)
	c.closeErr = cmp.Or(c.closeErr, err)
	for _, s := range c.sessions {
		s.dropDeliveries(nil)
	}
	c.send(0, &wire.Close{Error: c.wireError(c.closeErr)})
	c.closeSent = true
}

func (c *conn) shutdown() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finish(jms.Interrupted, jms.ErrStopping)
	c.hangUpIn(shutdownTimeout)
}

// hangUpIn closes the socket after d at the latest, which frees a reader or a
// writer that waits for the peer.
func (c *conn) hangUpIn(d time.Duration) {
	at := time.Now().Add(d)
	switch {
	case c.hangUpTimer == nil:
		c.hangUpAt, c.hangUpTimer = at, time.AfterFunc(d, c.hangUp)
	case at.Before(c.hangUpAt):
		c.hangUpAt = at
		c.hangUpTimer.Reset(d)
	}
}

func (c *conn) hangUp() {
	c.nc.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(net.ErrClosed)
}
