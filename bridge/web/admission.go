package web

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxWorking admin requests are served at once.
	maxWorking = 64
	// MaxRequests counts those that wait for their turn too. One more is refused.
	MaxRequests = 3 * maxWorking
	turnTimeout = 20 * time.Second
	// lingerTimeout is how long one that is refused has to finish its request.
	lingerTimeout = 250 * time.Millisecond
)

// admission keeps slow admin requests from taking all of the HTTP connections, which health checks need too.
type admission struct {
	present atomic.Int32
	setUp   sync.Once
	working chan struct{}
}

// do reports false if there was no turn for the work.
func (a *admission) do(ctx context.Context, work func()) bool {
	defer a.present.Add(-1)
	if a.present.Add(1) > MaxRequests {
		return false
	}
	a.setUp.Do(func() { a.working = make(chan struct{}, maxWorking) })
	select {
	case a.working <- struct{}{}:
		defer func() { <-a.working }()
		work()
		return true
	case <-time.After(turnTimeout):
	case <-ctx.Done():
	}
	return false
}
