package bench

import "math"

// maxGaps bounds [seen] to about 40 MiB.
const maxGaps = 1 << 20

// seen is a set of message numbers. It stores those that are missing, so one that fills from 0 up stays small.
type seen struct {
	// gaps has a bit for each missing number, in blocks of 64. A block below blocks that is not in it is complete.
	gaps   map[int64]uint64
	blocks int64
}

// add reports whether the number is new.
func (s *seen) add(number int64) bool {
	if s.gaps == nil {
		s.gaps = map[int64]uint64{}
	}
	block, bit := number/64, uint64(1)<<(number%64)
	for ; s.blocks <= block && !s.full(); s.blocks++ {
		s.gaps[s.blocks] = math.MaxUint64
	}
	missing := s.gaps[block]
	if missing&^bit == 0 {
		delete(s.gaps, block)
	} else {
		s.gaps[block] = missing &^ bit
	}
	return missing&bit != 0
}

// full says that add can no longer be trusted.
func (s *seen) full() bool { return len(s.gaps) >= maxGaps }
