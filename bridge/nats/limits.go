package nats

import "time"

const (
	// writeLimit is how long a server may take none of our bytes before it
	// counts as gone. It is well within the core's patience with a subscriber.
	writeLimit = 3 * time.Second
	// replyLimit is how long it may take to confirm that it has them, and JetStream to answer.
	replyLimit = 10 * time.Second
	// stopGrace is how long that may hold up a stop.
	stopGrace = time.Second
	// probePause comes between looks for its return, while a topic's messages are dropped.
	probePause = 20 * time.Millisecond
	// retryPause comes before a task runs again, and reopenPause before the whole bridge does.
	retryPause  = 250 * time.Millisecond
	reopenPause = time.Second

	// maxPrefix and maxSubject keep a subject and its reply subject within a server's
	// control line of 4,096 bytes, past which it hangs up. An escaped name has up to 3,072.
	maxPrefix  = 128
	maxSubject = 768
	// maxStreamName is JetStream's limit, for a consumer's name too.
	maxStreamName = 255

	// An intake holds maxBacklog bytes that wait their turn, and maxUnconfirmed that
	// wait for the disk. maxArrivals messages may come while it is busy.
	maxBacklog     = 64 << 20
	maxUnconfirmed = 8 << 20
	maxArrivals    = 1 << 17
	// maxIdleProducers is how many links it keeps for its next messages.
	maxIdleProducers = 1024
	// It passes on the answers to maxRequests requests, each until it has had none for answerLimit.
	maxRequests = 10_000
	answerLimit = 5 * time.Minute

	// maxBatch is how many messages a task moves at once.
	maxBatch = 512
	// maxPlaces ends a loop that a trail cannot show, since something renames the subject on each round.
	maxPlaces = 64
)
