package broker

import "jetbus/jms"

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event. Err says that the command was refused.
const (
	// Opened answers the opening of a link. One that was refused needs no
	// CloseLink, and gets no Closed. For a consumer that asks for the next session
	// it comes once there is one; if CloseLink comes first, the link is refused.
	Opened EventKind = iota
	// Sent answers Send. Count is how many of its messages were left out as duplicates.
	Sent
	// Delivered carries a message to a consumer, and uses one credit.
	Delivered
	// Drained answers a Flow that drains, once nothing more is there to deliver.
	// The consumer's credit is gone, and Count is its count of deliveries after
	// the unused credit was added.
	Drained
	// Settled answers SettleAndConfirm.
	Settled
	// Stopped tells a producer with credit that its destination is full, and
	// Resumed that it may go on. The first can come before Opened.
	Stopped
	Resumed
	// Begun answers Begin.
	Begun
	// Discharged answers Commit and RollBack.
	Discharged
	// Answered answers Ask, with Answer or Err.
	Answered
	// Synced answers Sync.
	Synced
	// Advanced and Cleared are for a consumer that tracks its locks: those that it was
	// given are older by Ref nanoseconds, or have gone with their messages.
	Advanced
	Cleared
	// Closed ends a link, once: it answers CloseLink or Unsubscribe or, with Err,
	// says why the broker closed the link itself. No delivery follows it.
	Closed
	// Ended is a connection's last event. It answers Close or, with Err, says
	// why the broker hangs up. Its links get no Closed.
	Ended
)

// Event is what the broker has to tell a connection. A connection gets its
// events in the order in which they were decided, each only once all that it
// depends on is stored. The one exception is Sent, which the broker may hold
// back to slow a producer; a link's own events still keep their order.
type Event struct {
	Kind EventKind
	Link *Link
	// Ref repeats the value that the bridge gave with the command.
	Ref      uint64
	Count    uint32
	Err      error
	Delivery jms.Delivery
	Answer   *Answer
}
