//go:build interop

package faults

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// A record in a JetStream block begins with its length, whose top bit is a flag, and its sequence number.
const (
	lengthMask = 1<<31 - 1
	recordHead = 4 + 8
)

// tear leaves the journal of a killed node as a loss of power would, in the middle of a write.
//
// Only a write that was not yet synced can be torn. On a lone node that is any record past the one in the
// file of the last record, since the broker notes a record there before it confirms anything of it. If there is none,
// and always on a replica, which may have vouched for all that it has, a further record is made up and torn.
func tear(data string, replicated bool, random *rand.Rand) error {
	store := filepath.Join(data, "jetstream")
	journal := filepath.Join(store, "JOURNALS", "streams", "JETBUS_default", "msgs")
	if !replicated {
		last, err := os.ReadFile(filepath.Join(data, "JETBUS_default.last"))
		if err != nil {
			return err
		}
		return tearBlock(journal, binary.BigEndian.Uint64(last), random)
	}
	logs, _ := filepath.Glob(filepath.Join(store, "$SYS", "_js_", "S-*", "msgs"))
	if len(logs) == 0 {
		return fmt.Errorf("no Raft log of a stream in %s", store)
	}
	for _, dir := range append(logs, journal) {
		if err := tearBlock(dir, 1<<63, random); err != nil {
			return err
		}
	}
	return nil
}

// tearBlock tears the record after safe in the newest block of a directory.
func tearBlock(dir string, safe uint64, random *rand.Rand) error {
	blocks, _ := filepath.Glob(filepath.Join(dir, "*.blk"))
	if len(blocks) == 0 {
		return fmt.Errorf("no block in %s", dir)
	}
	path := slices.MaxFunc(blocks, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	block, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	kept, victim := split(block, safe)
	// The file's size may have reached the disk without its content.
	written := 1 + random.IntN(len(victim)-1)
	switch rest := victim[written:]; random.IntN(3) {
	case 0:
		victim = victim[:written]
	case 1:
		clear(rest)
	case 2:
		for i := range rest {
			rest[i] = byte(random.Uint32())
		}
	}
	return os.WriteFile(path, slices.Concat(kept, victim), 0o600)
}

// split returns the whole records up to safe, and the one that follows or could have.
func split(block []byte, safe uint64) (kept, next []byte) {
	end, seq := 0, uint64(0)
	for len(block)-end >= recordHead {
		rest := block[end:]
		length, number := int(binary.LittleEndian.Uint32(rest)&lengthMask), binary.LittleEndian.Uint64(rest[4:])
		if length < recordHead || length > len(rest) {
			break // the kill has torn it already
		}
		if isTombstone := number>>62 != 0; !isTombstone {
			if seq = number; seq > safe {
				return block[:end], rest[:length]
			}
			next = rest[:length]
		}
		end += length
	}
	if next = slices.Clone(next); next == nil {
		next = binary.LittleEndian.AppendUint32(nil, 100)
		next = append(next, make([]byte, 96)...)
	}
	binary.LittleEndian.PutUint64(next[4:], seq+1)
	return block[:end], next
}
