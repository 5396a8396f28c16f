// Package durable keeps a namespace in a journal: it commits operations in
// groups, recovers them, caches bodies, writes checkpoints and reclaims space.
// It also verifies a journal that nobody writes, and salvages a damaged one.
// docs/storage.md gives the format.
//
// All of a [Store]'s state belongs to the namespace's owner. I/O happens on
// other goroutines, which hand their results back as completions.
//
// Invariants:
//   - One record is in flight at a time, and records are stored in order.
//   - A batch counts only once its last record is stored.
//   - A body that is not yet stored is in the cache.
//   - The newest stored checkpoint and the records after its start give the
//     stored state, and nothing that they refer to is purged.
package durable

import "context"

// Journal is a log of records numbered from 1. Its methods may be called at
// the same time, but never two Appends.
type Journal interface {
	// MaxRecord returns the size of the largest record, in bytes.
	MaxRecord() int
	// Bounds returns the numbers of the oldest and the newest record. The newest
	// is zero if there never was one.
	Bounds(ctx context.Context) (first, last uint64, err error)
	// Append returns once the record is on disk as number seq. It fails if
	// another writer took that number. It does not keep the slice.
	Append(ctx context.Context, seq uint64, record []byte) error
	// Read visits the records from first to last. It fails if one is missing.
	// A record stays valid after its visit.
	Read(ctx context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error
	// Purge removes the records before the given one.
	Purge(ctx context.Context, before uint64) error
}
