// Package backupfile reads and writes the frames of a backup, which holds one
// or more namespaces. docs/storage.md gives the format.
package backupfile

import (
	"hash/crc32"
	"time"
)

const (
	// magic shows, as PNG's does, whether a file has been treated as text.
	magic   = "\x89jetbus backup\r\n\x1a\n"
	version = 1

	// maxFrame is the most content in a frame.
	maxFrame = 256 << 10
)

// The kinds of frame.
const (
	headFrame = 'N'
	dataFrame = 'D'
	endFrame  = 'E'
	// failureFrame takes the place of the end, and says why there is none.
	failureFrame = 'X'
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Head begins a namespace.
type Head struct {
	Namespace string    `json:"namespace"`
	Taken     time.Time `json:"taken"`
	// Version is that of the jetbus that took it, and Format that of its journal.
	Version string `json:"version"`
	Format  int    `json:"format"`
	// Bytes is about how much data follows.
	Bytes int64 `json:"bytes"`
}
