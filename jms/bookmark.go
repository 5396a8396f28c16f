package jms

// MaxBookmarks limits those of a namespace.
const MaxBookmarks = 10_000

// Bookmark is a stored place in a sequence of messages outside the broker. One
// that was never set has only its Name. The broker reads nothing else of it.
type Bookmark struct {
	Name string
	// Created is when the sequence began, which tells it from an earlier one of its name.
	Created Time
	// Sequence and Time are those of the last message that was dealt with.
	Sequence uint64
	Time     Time
	// Expires is when the bookmark is no longer worth keeping, or zero.
	Expires Time
}
