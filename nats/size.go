package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// defaultDisk is what the journals on an external server take together, unless the account has less room.
	defaultDisk = 4 << 30
	// minJournal is the least that is worth making by default.
	minJournal = 16 << 20
)

// sizes remembers how the journals on an external server got their limits.
type sizes struct {
	mu sync.Mutex
	// asked has those that --max-disk set, by stream. No others are forced on an existing stream.
	asked map[string]int64
	// share is the default. It is worked out once, since each journal that is made leaves the next less room.
	share int64
}

func (z *sizes) askedFor(stream string) int64 {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.asked[stream]
}

// journalLimit returns the max_bytes of the stream name, which is one of shares journals on an external server.
func (s *Substrate) journalLimit(ctx context.Context, name string, maxDisk int64, shares int) (maxBytes int64, err error) {
	z := &s.sizes
	if maxDisk > 0 {
		z.mu.Lock()
		defer z.mu.Unlock()
		if z.asked == nil {
			z.asked = map[string]int64{}
		}
		z.asked[name] = maxDisk / int64(shares)
		return z.asked[name], nil
	}
	// The account first: if another node makes the stream meanwhile, its reservation must not count against it.
	account, err := ask(ctx, s, s.js.AccountInfo)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		err = ErrUnavailable // to the client, that nobody answers means "not enabled"
	}
	if err != nil {
		return 0, fmt.Errorf("asking JetStream about the account: %w", err)
	}
	replicas, held := s.replicas(), int64(0)
	if _, ok := account.Tiers[tierName(replicas)]; !ok && len(account.Tiers) > 0 {
		replicas = cmp.Or(s.streams.Replicas, 1) // as create will find
	}
	switch stream, err := s.lookUp(ctx, name); {
	case err == nil && stream.CachedInfo().Config.MaxBytes > 0:
		return stream.CachedInfo().Config.MaxBytes, nil
	case err == nil:
		replicas, held = stream.CachedInfo().Config.Replicas, int64(stream.CachedInfo().State.Bytes)
	case !errors.Is(err, jetstream.ErrStreamNotFound):
		return 0, fmt.Errorf("the stream %s: %w", name, err)
	}
	free, largest := room(account, replicas)
	// A quarter is left for the leases, the topics' streams and the account's other users.
	share := min(min(defaultDisk, free/4*3+held)/int64(shares), largest)
	z.mu.Lock()
	defer z.mu.Unlock()
	if share = cmp.Or(z.share, share); share < minJournal {
		return 0, fmt.Errorf("the stream %s: the NATS account has room for only %s at %d replicas: raise the limit on its file storage, or set --max-disk or --nats-replicas",
			name, humanize.IBytes(uint64(share)), replicas)
	}
	z.share = share
	return share, nil
}

func tierName(replicas int) string { return fmt.Sprint("R", replicas) }

// room returns how many bytes an account has free for streams of so many replicas, and the most that one may have.
func room(account *jetstream.AccountInfo, replicas int) (free, largest int64) {
	// A tier's limit counts a stream once, and that of an account without tiers counts each replica.
	tier := account.Tiers[tierName(replicas)]
	limit := tier.Limits.MaxStore
	if len(account.Tiers) == 0 {
		tier = account.Tier
		limit = tier.Limits.MaxStore / int64(replicas)
	}
	free, largest = math.MaxInt64, math.MaxInt64
	if tier.Limits.MaxStore >= 0 {
		// Use is reported for all replicas, and reservations for one.
		free = max(0, limit-int64(max(tier.ReservedStore, tier.Store/uint64(replicas))))
	}
	if tier.Limits.StoreMaxStreamBytes > 0 {
		largest = tier.Limits.StoreMaxStreamBytes
	}
	return free, largest
}
