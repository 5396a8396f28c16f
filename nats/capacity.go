package nats

import "math"

// MinCapacity is the least that a journal can work in.
const MinCapacity = 16 << 20

// unknownRoom is more than any capacity, and can still be added to.
const unknownRoom = math.MaxInt64 / 2

// Capacity returns the bytes that the journal may take.
func (j *Journal) Capacity() int64 { return j.capacity }

// Free returns how many more bytes this journal's share of the disk can take. That of an external server is not known.
func (j *Journal) Free() int64 {
	s := j.substrate
	if s.server == nil {
		return unknownRoom
	}
	free, err := freeSpace(s.dir.path)
	if err != nil {
		return unknownRoom // a disk that is failing shows at the next write
	}
	if s.shared {
		free /= 2 // a record goes to the Raft log too
	}
	return free / int64(j.shares)
}

// capacity returns what a journal of some size may grow to.
func (s *Substrate) capacity(size, maxBytes, maxDisk int64, shares int) (int64, error) {
	if s.server == nil {
		// The stream's own limit would refuse settlements too, so the store stops short of it.
		return maxBytes - maxBytes/8, nil
	}
	free, err := freeSpace(s.dir.path)
	free /= int64(shares)
	if maxDisk == 0 {
		return max(size+free/4*3, MinCapacity), err
	}
	return min(maxDisk/int64(shares), max(size+free, MinCapacity)), err
}
