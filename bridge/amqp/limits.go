package amqp

import "time"

// What a peer may use. The table in docs/limits.md says what happens at each limit.
const (
	maxFrameSize = 128 << 10
	// maxHandshakeFrameSize applies up to and including open. It is far over the
	// 512 bytes of the specification, since a password may be a signed token.
	maxHandshakeFrameSize = 32 << 10

	maxSessions = 1 << 13 // per connection
	maxLinks    = 1 << 16 // per connection
	maxLinkName = 4 << 10

	// partialAllowance is how far the half-sent messages of a connection may,
	// together, exceed the size limit of one message.
	partialAllowance = 64 << 20
	// maxDiscarded is how much more of a message is read once it is to be rejected, which waits for its end.
	maxDiscarded = 128 << 20
	// maxUnsettled limits the deliveries that a connection leaves unsettled. They are counted
	// at every unsettledStep-th delivery, since that takes a look at each session.
	maxUnsettled  = 1 << 20
	unsettledStep = 1 << 10
	// maxUnpaid limits the links that were refused for lack of memory, and never detached.
	maxUnpaid = 256

	// maxRunningCalls is how many of a connection's requests to nodes are with the
	// broker at once. The others wait, as all do while the unread replies are at
	// their limit. Both limits are in bytes.
	maxRunningCalls  = 8
	maxUnreadReplies = 32 << 20
	maxWaitingCalls  = 64 << 20
	// maxStrangersCalls stands in for both, and for half-sent requests, until a client has a right.
	maxStrangersCalls = 512 << 10
	// maxRepliers limits a connection's links from one node, among which each request looks for its own.
	maxRepliers = maxSessions

	// producerCredit is how many sends a link may have unanswered.
	producerCredit = 1000
	// maxOverdrawn takes its place on a link whose credit was ever withdrawn.
	maxOverdrawn = 1 << 16
	// sessionWindow is in frames. It is reopened as they are read, so it is
	// credit, not this window, that slows a producer.
	sessionWindow = 1 << 16
)

// What the bridge keeps for each, in bytes. A link's names come on top.
const (
	sessionWeight = 512
	linkWeight    = 512
)

// How long a peer may take.
const (
	// handshakeTimeout runs until the peer is let in. Its open may come
	// at any time after that: Qpid JMS sends it on a connection's first use.
	handshakeTimeout = 30 * time.Second
	// idleTimeout is what open announces: half of silenceLimit, as the
	// specification advises.
	idleTimeout = time.Minute
	// silenceLimit is how long a peer may send nothing, or leave a write untaken.
	silenceLimit   = 2 * idleTimeout
	minIdleTimeout = 50 * time.Millisecond

	// closeTimeout runs from the decision to close until the close is written.
	closeTimeout    = 30 * time.Second
	shutdownTimeout = time.Second
)

// Buffers.
const (
	minReadBuffer = 4 << 10
	maxReadBuffer = 2 * maxFrameSize
	// writeBatch is the size at which the writer stops collecting and writes.
	writeBatch = 256 << 10
	// minBorrowed is the size from which a payload is written from where it is.
	minBorrowed = 8 << 10
	// trimInterval is how long a connection keeps the room that a burst needed.
	trimInterval = 5 * time.Second

	maxLoggedName = 256
)
