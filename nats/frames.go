package nats

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats-server/v2/server"
)

// A block file is a run of frames, with little-endian numbers:
//
//	length(4) sequence(8) time(8) subject's length(2) subject [headers' length(4) headers] data hash(8)
//
// The hash covers all but the lengths, and is keyed by the stream's name and the block's number.
const (
	frameHead  = 22
	emptyFrame = frameHead + highwayhash.Size64

	hasHeaders = 1 << 31 // in the length
	erased     = 1 << 63 // in the sequence
	tombstone  = 1 << 62 // in the sequence: that message of an earlier frame is deleted
)

var le = binary.LittleEndian

// frame is a message, or the mark of one that is deleted.
type frame struct {
	size   int
	seq    uint64
	stored time.Time
	data   []byte
}

// streamDir is where an embedded server keeps a stream.
type streamDir string

func streamsOf(dataDir, account string) string {
	return filepath.Join(dataDir, server.JetStreamStoreDir, account, "streams")
}

func (d streamDir) name() string { return filepath.Base(string(d)) }

func (d streamDir) block(number int) string {
	return filepath.Join(string(d), "msgs", fmt.Sprint(number, ".blk"))
}

func (d streamDir) index() string { return filepath.Join(string(d), "msgs", "index.db") }

// blockNumbers returns them in order.
func (d streamDir) blockNumbers() (numbers []int, _ error) {
	files, err := readDirIfAny(filepath.Join(string(d), "msgs"))
	for _, file := range files {
		var number int
		if _, err := fmt.Sscanf(file.Name(), "%d.blk", &number); err == nil && file.Name() == filepath.Base(d.block(number)) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// configured reports whether the stream's configuration matches its checksum. JetStream passes over one that does not.
func (d streamDir) configured() (bool, error) {
	config, err := readFileIfAny(filepath.Join(string(d), server.JetStreamMetaFile))
	if err != nil {
		return false, err
	}
	sum, err := readFileIfAny(filepath.Join(string(d), server.JetStreamMetaFileSum))
	h := keyedHash(d.name())
	h.Write(config)
	return fmt.Sprintf("%x", h.Sum(nil)) == string(sum), err
}

// indexedLast returns the newest message that JetStream had when it last wrote its index, as it does
// at a clean stop. It is zero without a sound index, since JetStream, too, does without.
//
//	magic(1) version(1) messages bytes first time last ... hash(8), with numbers as varints
func (d streamDir) indexedLast() (last uint64) {
	index, _ := os.ReadFile(d.index())
	h := keyedHash(d.name())
	end := len(index) - h.Size()
	if end < 2 {
		return 0
	}
	if h.Write(index[:end]); h.Sum64() != le.Uint64(index[end:]) {
		return 0
	}
	numbers := bytes.NewReader(index[2:end])
	for range 5 {
		last, _ = binary.ReadUvarint(numbers) // the hash vouches for them
	}
	return last
}

func keyedHash(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	h, _ := highwayhash.New64(key[:]) // it fails only for a key of another size
	return h
}

func (d streamDir) blockHash(number int) hash.Hash64 {
	return keyedHash(fmt.Sprint(d.name(), "-", number))
}

// parseFrame returns the frame that b begins with, if it is whole and its hash is right.
func parseFrame(b []byte, h hash.Hash64) (f frame, ok bool) {
	if len(b) < emptyFrame {
		return f, false
	}
	length, subjectEnd := le.Uint32(b), frameHead+int(le.Uint16(b[20:]))
	f = frame{size: int(length &^ hasHeaders), seq: le.Uint64(b[4:]), stored: time.Unix(0, int64(le.Uint64(b[12:])))}
	start, end, headers := subjectEnd, f.size-h.Size(), 0
	if length&hasHeaders != 0 {
		start += 4
	}
	if f.size > len(b) || start > end {
		return f, false
	}
	if start > subjectEnd {
		headers = int(le.Uint32(b[subjectEnd:]))
	}
	h.Reset()
	h.Write(b[4:20])
	h.Write(b[frameHead:subjectEnd])
	h.Write(b[start:end])
	if headers > end-start || h.Sum64() != le.Uint64(b[end:]) {
		return f, false
	}
	f.data = b[start+headers : end]
	// Nothing else vouches for the headers' length.
	return f, start == subjectEnd || bytes.HasSuffix(b[start:start+headers], []byte("\r\n\r\n"))
}

// cutShort reports whether b is too short for the frame that it begins, or was never written.
func cutShort(b []byte) bool {
	return len(b) < emptyFrame || le.Uint32(b) == 0 || int(le.Uint32(b)&^hasHeaders) > len(b)
}
