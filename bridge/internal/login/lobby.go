package login

import (
	"sync/atomic"

	"jetbus/jms"
)

const (
	// smallLogin is how much of a frame anyone may have half sent before logging in.
	smallLogin = 2 << 10
	// MaxLarge is how many clients of a bridge may have more, as a long token takes.
	MaxLarge = 1024
)

var errCrowded = jms.Errorf(jms.Slowed, "%d other clients are in the middle of a login of over %d bytes: try again later", MaxLarge, smallLogin)

// Lobby bounds the buffers of clients that have not logged in. The zero Lobby is empty.
type Lobby struct{ large atomic.Int32 }

// Visit is one client's stay in a lobby.
type Visit struct {
	Lobby *Lobby
	large bool
}

// Admit says why the client, for which so many bytes are buffered, must not be read further.
func (v *Visit) Admit(buffered int) error {
	if buffered <= smallLogin || v.large {
		return nil
	}
	if v.large = true; v.Lobby.large.Add(1) > MaxLarge {
		v.End()
		return errCrowded
	}
	return nil
}

// End makes room for another.
func (v *Visit) End() {
	if v.large {
		v.large = false
		v.Lobby.large.Add(-1)
	}
}
