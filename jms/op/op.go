// Package op is the vocabulary between the semantics and a store.
//
// An operation records an outcome, never a request, and sets absolute values.
// Replaying one therefore needs no clock and no rule, and replaying it over a
// state that already includes it, or something later, does no harm once the
// later operations are replayed too. Checkpoints rely on that.
package op

import "jetbus/jms"

// EntityID names an entity until it is deleted. Those of queues, topics and subscriptions
// are even; the next number is the entity's dead-letter queue.
type EntityID uint32

// BodyID names a stored message, wherever it lies.
type BodyID uint64

// Position counts the operations that a namespace has made since it started.
type Position uint64

// Kind says what an [Op] does, and which of its fields count.
type Kind uint8

// The kinds of operation. Their values are part of the journal format.
const (
	// Define creates Entity or replaces its Definition.
	Define Kind = iota + 1
	// Sequence notes that Entity has used the sequence numbers up to Seq.
	Sequence
	// Body stores Data as Entry.Body. A Put in the same group must refer to it.
	Body
	// Put adds Entry to Entity at Seq, with the changes in Data.
	Put
	// Mark sets Entry.State of the entry at Seq.
	Mark
	// Change sets the changes of the entry at Seq to Data.
	Change
	// Remove removes the entry at Seq. Entry.Body tells the store what it referred to.
	Remove
	// Delay hides the entry at Seq before the time Until.
	Delay
	// Delete ends Entity and its dead-letter queue, which have no entries left.
	Delete
	// Remember keeps the duplicate id whose digest is Data, as number Seq, to the time Until.
	Remember
	// Forget drops the duplicate id with the number Seq.
	Forget
	// Defer sets the flag [Deferred] of the entry at Seq.
	Defer
	// Session sets the session with the number Seq. Data is its id; Entry.Body,
	// unless zero, and Entry.Size are its state, and Entry.Enqueued is when that was set.
	Session
	// EndSession removes the session Seq. Entry.Body tells the store what state it had.
	EndSession
	// Rule sets Rule as number Seq of the subscription Entity.
	Rule
	// DropRule removes the rule with the number Seq.
	DropRule
	// Bookmark sets [Op.Bookmark], or drops one that has only its name.
	Bookmark
)

// Op is one change to a namespace.
type Op struct {
	Kind   Kind
	Entity EntityID
	Seq    uint64
	Entry  Entry
	Until  jms.Time
	Data   []byte
	// Replaced tells the store the size of the changes that a Change or a Remove does away with.
	Replaced   int
	Definition *Definition
	Rule       *jms.Rule
}

// Definition is a queue, a topic or a subscription. With an address of no kind, it is
// the settings for those that are created on first use and match its name.
type Definition struct {
	Address  jms.Address
	Settings jms.Settings
	// Subscriber is set for a subscription that a consumer made by name.
	Subscriber Subscriber
	// Adopted is set for a subscription that was made by its address before a consumer named it.
	Adopted bool
	// Ruled is set once a subscription's rules have been changed. Until then it
	// has the default rule, which is not stored.
	Ruled            bool
	Created, Updated jms.Time
	Targets          Targets
	// Deleted is set while the entries are being removed. The address is free again.
	Deleted bool
}

// Targets says which of the names that an entity forwards to meant a topic when
// they were set, so that a queue of the same name does not take the messages.
type Targets struct{ ToTopic, DeadLettersToTopic bool }

// Subscriber is what a consumer asked of its subscription.
type Subscriber struct {
	// ClientID is empty if the name is that of all clients.
	ClientID, Name  string
	Selector        string
	Shared, NoLocal bool
}

// Entry is a message's place in a queue. It holds no pointer, since a deep
// queue has millions.
type Entry struct {
	Body     BodyID
	Enqueued jms.Time
	Expires  jms.Time
	Size     uint32
	// Correlation and Group are the [message.Key]s of the two ids. In a queue
	// that requires sessions, Group is the session's number.
	Correlation, Group uint32
	State              State
	Priority           uint8
	// Hops counts how often the message has been forwarded.
	Hops  uint8
	Flags Flags
}

// Flags are what else there is to know of an entry.
type Flags uint8

// The flags.
const (
	// EndsGroup lets the group go to another consumer afterwards.
	EndsGroup Flags = 1 << iota
	// DeadLetter is set once the message has been dead-lettered.
	DeadLetter
	// Deferred is never ready again, and is received by its sequence number.
	Deferred
	// Scheduled can be cancelled, and arrives anew when it falls due.
	Scheduled
	// Unstored is an express entry that is only in memory. No store sees this flag.
	Unstored
)

// Is reports whether the entry has a flag.
func (e *Entry) Is(f Flags) bool { return e.Flags&f != 0 }

// SetKeys sets what the entry knows of a message's ids.
func (e *Entry) SetKeys(correlation, group uint32, endsGroup bool) {
	if e.Correlation, e.Group, e.Flags = correlation, group, e.Flags&^EndsGroup; endsGroup {
		e.Flags |= EndsGroup
	}
}

// PatientHolder stands for any consumer that a restart must not blame.
const PatientHolder = 1<<32 - 1

// State is what deliveries change about an entry.
type State struct {
	// Holder numbers the consumer that has the message, or is zero.
	Holder uint32
	// Deliveries counts those that may have been seen, and is shown to clients.
	Deliveries uint16
	// Failures counts those of them that go toward the limit.
	Failures uint16
}
