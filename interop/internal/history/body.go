package history

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	idSize = 8
)

// ID names a message by its producer and its place among that producer's sends, from 1.
type ID struct{ Producer, Seq uint32 }

// Sizes picks the size of a body.
type Sizes func(*rand.Rand) int

// Small bodies are under 2 KiB.
func Small(random *rand.Rand) int { return random.IntN(2 * kib) }

// Large bodies soon fill a store.
func Large(random *rand.Rand) int { return 256*kib + random.IntN(256*kib) }

// Mixed bodies are mostly small, and now and then span journal records.
func Mixed(random *rand.Rand) int {
	switch percentile := random.IntN(100); {
	case percentile < 80:
		return Small(random)
	case percentile < 99:
		return random.IntN(64 * kib)
	default:
		return mib + random.IntN(2*mib)
	}
}

// Producer is a connection that sends. It is for one goroutine.
type Producer struct {
	history *History
	last    ID
}

// NewProducer gives one a number of its own.
func (h *History) NewProducer(sizes Sizes) *Producer {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.producers = append(h.producers, sizes)
	return &Producer{h, ID{Producer: uint32(len(h.producers) - 1)}}
}

// Upcoming names the next message.
func (p *Producer) Upcoming() ID { return ID{p.last.Producer, p.last.Seq + 1} }

// Next makes it.
func (p *Producer) Next() (ID, []byte) {
	p.last = p.Upcoming()
	return p.last, p.history.body(p.last)
}

// body returns the message's id followed by noise, or nil if there is no such producer. Size
// and noise follow from the seed and the id, so a consumer can check every byte without a copy.
func (h *History) body(id ID) []byte {
	h.mu.Lock()
	producers := h.producers
	h.mu.Unlock()
	if int(id.Producer) >= len(producers) {
		return nil
	}
	var key [32]byte
	binary.BigEndian.PutUint32(key[0:], id.Producer)
	binary.BigEndian.PutUint32(key[4:], id.Seq)
	binary.BigEndian.PutUint64(key[idSize:], h.seed)
	noise := rand.NewChaCha8(key)

	b := make([]byte, idSize+producers[id.Producer](rand.New(noise)))
	copy(b, key[:idSize])
	_, _ = noise.Read(b[idSize:])
	return b
}

func (h *History) identify(b []byte) (id ID, intact bool) {
	if len(b) < idSize {
		return id, false
	}
	id = ID{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:])}
	return id, bytes.Equal(b, h.body(id))
}
