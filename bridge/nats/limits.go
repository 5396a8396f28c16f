package nats

import "time"

const (
	// writeLimit is how long a server may take none of our bytes before it
	// counts as gone. It is well within the core's patience with a subscriber.
	writeLimit = 3 * time.Second
	// flushLimit is how long it may take to confirm that it has them.
	flushLimit = 10 * time.Second
	// retryPause comes before a task runs again, and reopenPause before the whole bridge does.
	retryPause  = 250 * time.Millisecond
	reopenPause = time.Second

	// maxPrefix and maxSubject keep a subject and its reply subject within a server's
	// control line of 4,096 bytes, past which it hangs up. An escaped name has up to 3,072.
	maxPrefix  = 128
	maxSubject = 768

	// maxBatch is how many messages an outlet has on their way at once.
	maxBatch = 512
	// maxPlaces ends a loop that a trail cannot show, since something renames the subject on each round.
	maxPlaces = 32
)
