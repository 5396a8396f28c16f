package nats

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
)

// blocks are the files in which a lone embedded server keeps a stream: 1.blk, 2.blk and so on.
//
// JetStream stores nothing while it purges, and nearly all of that time goes on freeing
// the blocks that it unlinks, and on rewriting the one in which the cut falls. So a purge
// ends where a block begins, and the blocks are held open until it is over. They are only
// read, and a wrong idea of them can only make a purge slower or remove less.
type blocks struct {
	dir streamDir
	// oldest is the number of the first file, or zero if it has to be looked for.
	oldest int
}

// maxHeldBlocks bounds the open files. A longer purge, as of a huge message, goes in parts.
const maxHeldBlocks = 16

func (s *Substrate) blocksOf(stream string) blocks {
	// A replica has blocks of its own, and Windows cannot unlink a file that is open.
	if s.server == nil || s.shared || runtime.GOOS == "windows" {
		return blocks{}
	}
	return blocks{dir: streamDir(filepath.Join(streamsOf(s.dir.path, journalAccount), stream))}
}

// hold opens the blocks that lie wholly before a record, for the caller to close. It returns the
// record that begins the next block or, if there are no such blocks, the one that it was given.
func (b *blocks) hold(before uint64) (cut uint64, held []*os.File) {
	cut = before
	for number := b.first(); number > 0 && len(held) < maxHeldBlocks; number++ {
		file, err := os.Open(b.dir.block(number))
		if err != nil {
			b.oldest = 0
			break
		}
		begins, ok := firstRecord(file)
		if held = append(held, file); !ok || begins > before {
			break
		}
		if len(held) > 1 {
			cut, b.oldest = begins, number
		}
	}
	return cut, held
}

func (b *blocks) first() int {
	if b.oldest == 0 && b.dir != "" {
		if numbers, _ := b.dir.blockNumbers(); len(numbers) > 0 { // with none, the purge does without
			b.oldest = numbers[0]
		}
	}
	return b.oldest
}

// firstRecord reads the sequence number that follows a record's length. A tombstone's has a high bit set.
func firstRecord(block *os.File) (seq uint64, ok bool) {
	var head struct {
		Length uint32
		Seq    uint64
	}
	err := binary.Read(block, binary.LittleEndian, &head)
	return head.Seq, err == nil
}
