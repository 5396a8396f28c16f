package durable

import (
	"math"
	"sort"
)

// recordOverhead is about what a record takes on disk beyond its payload: our
// header, and JetStream's framing, subject and fence header.
const recordOverhead = headerSize + 110

const (
	// garbagePerCopy is how many bytes of garbage make it cheap to copy one.
	garbagePerCopy = 16
	maxSlack       = 4 << 30
	reserveSteps   = 8
)

// space measures the journal, and sizes the steps of its upkeep.
type space struct {
	// step is the unit of upkeep: the bytes between checkpoints, in one purge,
	// and in one pass of copying.
	step int64
	// limit is the size past which sends are refused, and reserve the room beyond it.
	limit, reserve int64
	// ceiling is the limit while the disk has room, and brim the size at which the disk would have none.
	ceiling, brim int64
	// slack is the garbage that a roomy store may keep, however little is live.
	slack int64
	// marks are the places where the journal can be cut, several to a step. The
	// first is its oldest record.
	marks []mark
	// end is the offset after the newest sealed batch.
	end int64
	// worked is the newest record with an operation. Later ones are the upkeep's.
	worked uint64
	// allowance is what others may write before they wait for more copying. A
	// burst runs it into debt.
	allowance int64
	// doubled is the size of the copies whose originals are about to be purged.
	// They come out of the reserve.
	doubled int64
	// refused is set from a refusal until there is no garbage worth reclaiming.
	refused bool
}

// mark is a record, and the bytes that were ever written before it.
type mark struct {
	record uint64
	offset int64
}

func newSpace(capacity int64) space {
	step := min(32<<20, capacity/32)
	reserve := max(reserveSteps*step, capacity/8)
	return space{
		step: step, limit: capacity - reserve, reserve: reserve, ceiling: capacity - reserve, brim: math.MaxInt64,
		slack: min(capacity/16, maxSlack), marks: []mark{{record: 1}},
	}
}

// diskReserve is the free space that sends must leave. It does not grow with
// the capacity as the reserve does, or a large store would refuse on a disk with gigabytes free.
func (s *space) diskReserve() int64 { return reserveSteps * s.step }

// fit lowers the limit, or restores it, to suit the disk's free space.
func (s *space) fit(free int64) {
	s.brim = s.used() + free
	s.limit = min(s.ceiling, max(s.brim-s.diskReserve(), 0))
}

// cramped reports whether a pass of copying could use the disk up.
func (s *space) cramped(live int64) bool { return s.brim-s.used() < 2*min(live, s.step) }

func (s *space) used() int64 { return s.end - s.marks[0].offset }

// slice is how many bytes the upkeep writes between two commits of others.
func (s *space) slice() int64 { return s.step / 128 }

// tight reports whether the journal is near its limit, or too near for a large message.
func (s *space) tight() bool { return s.refused || s.used() > s.limit-4*s.step }

// tolerated returns the garbage past which live data is copied forward.
//
// Copying a solid backlog frees nothing until the last of it has moved, while
// garbage keeps coming at a quarter of that pace. Starting at three quarters of
// the live size thus keeps the journal within twice that size. But it also
// doubles the writing, so as far as the slack goes, copying waits for longer.
func (s *space) tolerated(live int64) int64 {
	if s.tight() {
		return live/8 + s.step // room is now worth more than the writing
	}
	return max(live*3/4+s.step, min(garbagePerCopy*live, s.slack))
}

// copied shares out the room that is left over the copying that may be left, so
// that producers go on throughout and reach the limit only at its end.
func (s *space) copied(bytes, live int64) {
	s.doubled += bytes
	s.allowance += int64(float64(bytes) / float64(max(live, bytes)) * float64(max(s.limit-s.used(), 0)))
}

// grow accounts for the records from first to last, and returns their size.
func (s *space) grow(first, last uint64, payload int) int64 {
	if s.end-s.marks[len(s.marks)-1].offset >= s.step/8 {
		s.cutAt(first)
	}
	size := int64(payload) + int64(last-first+1)*recordOverhead
	s.end += size
	return size
}

// cutAt puts a mark at the next record to be written.
func (s *space) cutAt(next uint64) {
	if s.marks[len(s.marks)-1].record < next {
		s.marks = append(s.marks, mark{next, s.end})
	}
}

// reach returns the first mark that lies bytes from the old end, or else the
// last one that is not past limit.
func (s *space) reach(bytes int64, limit uint64) uint64 {
	enough := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].offset-s.marks[0].offset >= bytes })
	return s.marks[min(enough, s.lastUpTo(limit))].record
}

// purged notes that the records before first are gone.
func (s *space) purged(first uint64) {
	before := s.used()
	s.marks = s.marks[s.lastUpTo(first):]
	s.doubled = max(s.doubled-(before-s.used()), 0)
}

func (s *space) lastUpTo(record uint64) int {
	return max(sort.Search(len(s.marks), func(i int) bool { return s.marks[i].record > record })-1, 0)
}
