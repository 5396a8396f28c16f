//go:build interop

package crash

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	idSize = 8
)

// body returns the message's id followed by noise. Size and noise follow from
// the seed and the id, so a consumer can check every byte without a copy.
func body(id ID) []byte {
	var key [32]byte
	binary.BigEndian.PutUint32(key[0:], id.Producer)
	binary.BigEndian.PutUint32(key[4:], id.Seq)
	binary.BigEndian.PutUint64(key[idSize:], *seed)
	noise := rand.NewChaCha8(key)

	b := make([]byte, idSize+noiseSize(id, rand.New(noise)))
	copy(b, key[:idSize])
	_, _ = noise.Read(b[idSize:])
	return b
}

func noiseSize(id ID, random *rand.Rand) int {
	switch percentile := random.IntN(100); {
	case percentile < 80 || id.Producer >= firstSmallProducer:
		return random.IntN(2 * kib)
	case percentile < 99:
		return random.IntN(64 * kib)
	default:
		return mib + random.IntN(2*mib) // spans journal records
	}
}

// identify returns the id of an intact body.
func identify(b []byte) (ID, error) {
	if len(b) < idSize {
		return ID{}, fmt.Errorf("a body of %d bytes is too short for an id", len(b))
	}
	id := ID{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:])}
	if want := body(id); !bytes.Equal(b, want) {
		return id, fmt.Errorf("the body of %+v is damaged: %d bytes arrived, %d were sent", id, len(b), len(want))
	}
	return id, nil
}
