package stomp

import (
	"time"

	"jetbus/bridge/stomp/frame"
)

// What a client may send. docs/limits.md states each of these.
var (
	loginLimits = frame.Limits{Line: 8 << 10, Headers: 64, Head: 16 << 10, Body: 1 << 10}
	// The broker gives the limit of a body.
	frameLimits = frame.Limits{Line: 64 << 10, Headers: 1000, Head: 256 << 10}
)

const (
	maxSubscriptions = 1000
	maxTemporaries   = 10_000
	maxTransactions  = 1000
	// maxIDLength limits what the connection has to keep: a receipt, and the name
	// of a subscription, a transaction or a temporary destination.
	maxIDLength = 1024
	// maxRequestID keeps a message-id within the 1,024 bytes that stompit takes in a line.
	maxRequestID    = 512
	defaultPrefetch = 1000
	maxPrefetch     = 65535
	// maxUnanswered is the number of frames that may await the broker before
	// the reader stops, which is how the broker slows a producer.
	maxUnanswered = 1024
	// maxAwaited does the same for the messages that cumulative ACKs cover. It is
	// below the broker's own bound, at which nobody would collect its events.
	maxAwaited = 1 << 15
	// maxProducers is the number of destinations whose links are kept open. At least half of them await no answer.
	maxProducers = 2 * maxUnanswered
)

const (
	loginTimeout    = 10 * time.Second
	maxLockDuration = 24 * time.Hour
	// subscribeGrace is how long after its first request a client has to subscribe to the replies.
	subscribeGrace = 500 * time.Millisecond
	// minHeartBeat is the shortest period that the server agrees to.
	minHeartBeat = 500 * time.Millisecond
	// deafTimeout is how long the reader may be stopped by receipts that the
	// client does not take. A client that only reads slowly has no limit.
	deafTimeout = 2 * time.Minute
	// endTimeout is the time that a client has to take what is left to write,
	// once its connection is ending. At shutdown it has stopTimeout.
	endTimeout  = 30 * time.Second
	stopTimeout = time.Second
)
