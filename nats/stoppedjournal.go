package nats

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"github.com/minio/highwayhash"
)

// StoppedJournal reads a journal from its block files, and goes on past damage. It
// is a durable.Records, for one goroutine at a time, and keeps one block in memory.
type StoppedJournal struct {
	// Flaws say what is wrong with its files.
	Flaws []string
	// Torn is the size of a last write that a crash left unfinished, and that was thus never confirmed.
	Torn int
	// Behind is how many records a cluster's node has seen stored that its own replica lacks.
	Behind uint64

	dir      streamDir
	subject  []byte
	identify Identify
	// blocks are those that have records, in order.
	blocks []blockRange
	// purged is the newest record that was, and last the newest that was stored.
	purged, last uint64
	// records are those of the block with the number cached.
	records []frame
	cached  int
}

// Identify returns a record's number, if the record's own checksum vouches for it.
type Identify func(record []byte) (seq uint64, ok bool)

// blockRange is a block with the records after one, and up to another.
type blockRange struct {
	number      int
	after, last uint64
}

// scannedBlock is what a block holds.
type scannedBlock struct {
	content []byte
	records []frame
	purged  uint64
	flaws   []flaw
}

// flaw is a part of a block that has no frames.
type flaw struct {
	start, end int
	// after is the record before it.
	after uint64
}

// OpenJournal reads all of a namespace's blocks once.
func (s *Stopped) OpenJournal(ctx context.Context, namespace string, identify Identify) (*StoppedJournal, error) {
	name := DefaultPrefix + "_" + namespace
	j := &StoppedJournal{
		dir:     streamDir(filepath.Join(streamsOf(s.path, journalAccount), name)),
		subject: []byte("$" + DefaultPrefix + ".journal." + namespace), identify: identify,
	}
	numbers, flaws, err := s.list(j.dir)
	if err != nil {
		return nil, err
	}
	witnessed, err := j.readWitness(s, name+witnessSuffix)
	if err != nil {
		return nil, err
	}
	stored, witnessLost := max(witnessed, j.dir.indexedLast()), len(j.Flaws) > 0
	j.Flaws = append(j.Flaws, flaws...)
	// A torn write was never confirmed, and is no longer than a record. Before a witness has seen any, it has to look torn too.
	torn := func(after uint64, tail []byte) bool {
		return !witnessLost && stored <= after && len(tail) <= maxMessage && (witnessed > 0 || cutShort(tail))
	}
	if err := j.index(ctx, s, numbers, torn); err != nil {
		return nil, err
	}
	if s.Node != "" {
		j.Behind = max(stored, j.last) - j.last // a quorum need not include this node
	} else {
		j.last = max(stored, j.last)
	}
	return j, nil
}

// index notes which records each block has, and its flaws.
func (j *StoppedJournal) index(ctx context.Context, s *Stopped, numbers []int, torn tornTest) error {
	var lost uint64
	for i, number := range numbers {
		b, err := j.scan(ctx, number, j.last)
		if err != nil {
			return err
		}
		if i == len(numbers)-1 {
			j.dropTorn(b, torn)
		}
		for _, f := range b.flaws {
			j.Flaws = append(j.Flaws, fmt.Sprintf("%s is damaged in the %d bytes from offset %d", s.relative(j.dir.block(number)), f.end-f.start, f.start))
			if f.end-f.start > emptyFrame {
				lost = f.after + 1 // even if no witness says so
			}
		}
		if last := b.last(j.last); last > j.last {
			j.blocks, j.last = append(j.blocks, blockRange{number, j.last, last}), last
		}
		j.purged = max(j.purged, b.purged)
	}
	j.last = max(j.last, lost)
	return nil
}

// readWitness returns zero if there is none.
func (j *StoppedJournal) readWitness(s *Stopped, name string) (uint64, error) {
	content, err := os.ReadFile(filepath.Join(s.path, name))
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return 0, err
	case len(content) >= 8:
		return binary.BigEndian.Uint64(content), nil
	case len(content) > 0 || missing && s.Node == "": // a node that never served has none
		j.Flaws = append(j.Flaws, name+" is missing or cut short, so a loss of the last records may not show")
	}
	return 0, nil
}

// tornTest reports whether what follows the last sound record is a write that a crash left unfinished.
type tornTest func(after uint64, tail []byte) bool

// dropTorn takes back a flaw at the very end that is only that.
func (j *StoppedJournal) dropTorn(b *scannedBlock, torn tornTest) {
	n := len(b.flaws) - 1
	if n < 0 {
		return
	}
	if f := b.flaws[n]; f.end == len(b.content) && torn(f.after, b.content[f.start:]) {
		j.Torn, b.flaws = f.end-f.start, b.flaws[:n]
		b.records = slices.DeleteFunc(b.records, func(mended frame) bool { return mended.seq > f.after })
	}
}

// last returns the newest record, or else the one before the block.
func (b *scannedBlock) last(before uint64) uint64 {
	if len(b.records) == 0 {
		return before
	}
	return b.records[len(b.records)-1].seq
}

// scan reads a block, whose records come after the given one.
func (j *StoppedJournal) scan(ctx context.Context, number int, after uint64) (*scannedBlock, error) {
	content, err := os.ReadFile(j.dir.block(number))
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	b, h := &scannedBlock{content: content}, j.dir.blockHash(number)
	// A frame inside a message's body, as of a block that was sent as one, is older than the message.
	follows := func(at int) bool {
		rest := content[at:]
		if len(rest) < emptyFrame || le.Uint32(rest) != emptyFrame && !bytes.HasPrefix(rest[frameHead:], j.subject) {
			return false // without the cost of a hash
		}
		f, ok := parseFrame(rest, h)
		return ok && f.seq > b.last(after)
	}
	for at := 0; at < len(content); {
		f, ok := parseFrame(content[at:], h)
		end := at + f.size
		if !ok {
			for end = at + 1; end < len(content) && !follows(end); {
				end++
			}
			b.flaws = append(b.flaws, flaw{at, end, b.last(after)})
			f, _ = j.mend(content[at:end])
		}
		if at = end; f.seq&(erased|tombstone) != 0 {
			b.purged = max(b.purged, f.seq&^(erased|tombstone))
		} else if f.seq > b.last(after) {
			b.records = append(b.records, f)
		}
	}
	return b, nil
}

// mend returns the record of a frame that is damaged only around it.
func (j *StoppedJournal) mend(damaged []byte) (frame, bool) {
	end := len(damaged) - highwayhash.Size64
	for start := frameHead + len(j.subject); start < min(end, headerRoom); start++ {
		if seq, ok := j.identify(damaged[start:end]); ok {
			return frame{seq: seq, data: damaged[start:end]}, true
		}
	}
	return frame{}, false
}

// Bounds returns the oldest record that JetStream would serve, and the newest that was stored, even if that is lost.
func (j *StoppedJournal) Bounds(ctx context.Context) (first, last uint64, _ error) {
	if len(j.blocks) == 0 {
		return j.purged + 1, j.last, nil
	}
	records, err := j.load(ctx, j.blocks[0])
	if err != nil {
		return 0, 0, err
	}
	return max(records[0].seq, j.purged+1), j.last, nil
}

// Each visits the records from first to last that are there, even if they were purged.
// The time at which one was stored is zero if that is lost.
func (j *StoppedJournal) Each(ctx context.Context, first, last uint64, visit func(seq uint64, stored time.Time, record []byte) error) error {
	for _, b := range j.blocks[sort.Search(len(j.blocks), func(i int) bool { return j.blocks[i].last >= first }):] {
		if b.after >= last {
			break
		}
		records, err := j.load(ctx, b)
		if err != nil {
			return err
		}
		i, _ := slices.BinarySearchFunc(records, first, func(f frame, seq uint64) int { return cmp.Compare(f.seq, seq) })
		for ; i < len(records) && records[i].seq <= last; i++ {
			if err := visit(records[i].seq, records[i].stored, records[i].data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *StoppedJournal) load(ctx context.Context, b blockRange) ([]frame, error) {
	if j.records == nil || j.cached != b.number {
		scanned, err := j.scan(ctx, b.number, b.after)
		if err != nil {
			return nil, err
		}
		if scanned.last(b.after) != b.last {
			return nil, fmt.Errorf("%s has changed since it was first read: check the disk", j.dir.block(b.number))
		}
		j.records, j.cached = scanned.records, b.number
	}
	return j.records, nil
}
