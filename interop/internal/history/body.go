package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
)

// FirstSmallProducer and those after it send under 2 KiB. The others also send megabytes.
const FirstSmallProducer = 100

const (
	kib = 1 << 10
	mib = 1 << 20

	idSize = 8
)

// ErrDamaged is an error that no fault excuses.
var ErrDamaged = errors.New("a body is damaged")

// body returns the message's id followed by noise. Size and noise follow from
// the seed and the id, so a consumer can check every byte without a copy.
func (h *History) body(id ID) []byte {
	var key [32]byte
	binary.BigEndian.PutUint32(key[0:], id.Producer)
	binary.BigEndian.PutUint32(key[4:], id.Seq)
	binary.BigEndian.PutUint64(key[idSize:], h.seed)
	noise := rand.NewChaCha8(key)

	b := make([]byte, idSize+noiseSize(id, rand.New(noise)))
	copy(b, key[:idSize])
	_, _ = noise.Read(b[idSize:])
	return b
}

func noiseSize(id ID, random *rand.Rand) int {
	switch percentile := random.IntN(100); {
	case percentile < 80 || id.Producer >= FirstSmallProducer:
		return random.IntN(2 * kib)
	case percentile < 99:
		return random.IntN(64 * kib)
	default:
		return mib + random.IntN(2*mib) // spans journal records
	}
}

// identify returns the id of an intact body.
func (h *History) identify(b []byte) (ID, error) {
	if len(b) < idSize {
		return ID{}, fmt.Errorf("%w: %d bytes are too few for an id", ErrDamaged, len(b))
	}
	id := ID{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:])}
	if want := h.body(id); !bytes.Equal(b, want) {
		return id, fmt.Errorf("%w: of %+v, %d bytes arrived and %d were sent", ErrDamaged, id, len(b), len(want))
	}
	return id, nil
}
