package bench

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"time"
)

// A body is the mark, a checksum of all that follows it, a [stamp], and random filler.
// All of it is in the body because that is what every broker and protocol passes on unchanged.
const (
	mark = "\x89jbench\x01"

	checksumAt = len(mark)
	runAt      = checksumAt + 4
	numberAt   = runAt + 4
	dueAt      = numberAt + 8

	// MinSize is that of a body with no filler.
	MinSize = dueAt + 8
)

// stamp says which message a body is.
type stamp struct {
	run    uint32
	number int64
	due    time.Duration // since the start of its run
}

func newBody(size int) []byte {
	body := make([]byte, size)
	rand.Read(body[copy(body, mark):])
	return body
}

func (s stamp) write(body []byte) {
	binary.BigEndian.PutUint32(body[runAt:], s.run)
	binary.BigEndian.PutUint64(body[numberAt:], uint64(s.number))
	binary.BigEndian.PutUint64(body[dueAt:], uint64(s.due))
	binary.BigEndian.PutUint32(body[checksumAt:], checksum(body))
}

func marked(body []byte) bool { return bytes.HasPrefix(body, []byte(mark)) }

func readStamp(body []byte) (s stamp, intact bool) {
	if len(body) < MinSize || binary.BigEndian.Uint32(body[checksumAt:]) != checksum(body) {
		return stamp{}, false
	}
	return stamp{
		run:    binary.BigEndian.Uint32(body[runAt:]),
		number: int64(binary.BigEndian.Uint64(body[numberAt:])),
		due:    time.Duration(binary.BigEndian.Uint64(body[dueAt:])),
	}, true
}

func checksum(body []byte) uint32 { return crc32.ChecksumIEEE(body[runAt:]) }
