package stomp

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
)

// heartBeats are the agreed periods, where zero means none.
type heartBeats struct{ fromServer, fromClient time.Duration }

// agreeHeartBeats answers a heart-beat header by mirroring it.
func agreeHeartBeats(header string) (heartBeats, error) {
	if header == "" {
		return heartBeats{}, nil
	}
	offered, wanted, _ := strings.Cut(header, ",")
	var periods [2]time.Duration
	for i, text := range []string{wanted, offered} {
		ms, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
		if err != nil {
			return heartBeats{}, jms.Errorf(jms.Invalid,
				"heart-beat must be two counts of milliseconds, as in 10000,10000, not %.40q", header)
		}
		if ms > 0 {
			periods[i] = max(time.Duration(ms)*time.Millisecond, minHeartBeat)
		}
	}
	return heartBeats{fromServer: periods[0], fromClient: periods[1]}, nil
}

func (h heartBeats) String() string {
	return fmt.Sprintf("%d,%d", h.fromServer.Milliseconds(), h.fromClient.Milliseconds())
}

// quiet is how long the writer may write nothing. It must not be much less than the period,
// since stomp-php returns from a read only after a pause of half that, nor more, which ends stompit.
func (h heartBeats) quiet() time.Duration { return h.fromServer * 9 / 10 }

// watchClient ends the connection once a read has waited for two periods. Time
// in which the server did not read is not held against the client. It has its
// own timer, since the writer may be stuck on the very client that has gone.
func (c *conn) watchClient() (stop func()) {
	const checks = 4 // in two periods
	if c.beats.fromClient == 0 {
		return func() {}
	}
	interval := 2 * c.beats.fromClient / checks
	var (
		timer  *time.Timer
		last   uint64
		missed int
	)
	c.mu.Lock()
	defer c.mu.Unlock()
	timer = time.AfterFunc(interval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if turn := c.socket.turns.Load(); turn == last && turn%2 == 1 {
			missed++
		} else {
			last, missed = turn, 0
		}
		if missed == checks {
			c.endLocked(jms.Lost, jms.Errorf(jms.Invalid, "the client agreed to a heart-beat every %v, but was silent for %v",
				c.beats.fromClient, 2*c.beats.fromClient))
		}
		if !c.ending {
			timer.Reset(interval)
		}
	})
	return func() { timer.Stop() }
}
