package nats

// MinCapacity is the least that a journal can work in.
const MinCapacity = 16 << 20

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
