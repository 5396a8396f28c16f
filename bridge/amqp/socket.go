package amqp

import (
	"io"
	"time"

	"jetbus/jms/broker"
)

// input reads as the memory for half-sent messages allows.
type input struct {
	arrival *broker.Arrival
	held    int
}

func (in *input) Read(p []byte) (int, error) { return in.arrival.Read(p, in.held) }

// watchedSocket fails a read after too long a silence. The time in which the broker does not read is no part of that.
type watchedSocket struct {
	socket   io.Reader
	patience patience
}

func (s *watchedSocket) Read(p []byte) (int, error) {
	s.patience.renew()
	return s.socket.Read(p)
}

// patience keeps a deadline of the socket silenceLimit ahead. It moves it at
// most once a second, since each move resets a timer.
type patience struct {
	set     func(time.Time) error
	renewed time.Time
}

func (p *patience) renew() {
	if time.Since(p.renewed) >= time.Second {
		p.renewed = time.Now()
		_ = p.set(p.renewed.Add(silenceLimit + time.Second)) // if the socket is dead, its next use says so
	}
}
