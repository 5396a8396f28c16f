package users

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Failures count against one name from one source, so nobody can lock a user out from elsewhere.
const (
	// freeFailures may come at once. After them, one more is looked at in each failurePause.
	freeFailures = 10
	failurePause = 2 * time.Second
	// maxSources are remembered. Each takes 4 KiB.
	maxSources = 2048
	// accountsPerSource are shared by all names, so that trying many names makes a source forget none.
	accountsPerSource = 256
)

// sources remembers the addresses that logins came from most recently.
type sources struct {
	seed   maphash.Seed
	recent *lru.Cache[netip.Prefix, *source]
}

type source struct {
	// hashing lets the source wait for only one hash at a time, so that it cannot crowd out the others.
	hashing  chan struct{}
	accounts [accountsPerSource]account
}

// account is the failures of a name.
type account struct {
	// turn has passwords tried one by one, or many could be under way before the first has failed.
	turn sync.Mutex
	// clear is when all failures will be forgiven, in nanoseconds since 1970.
	clear atomic.Int64
}

func newSources() sources {
	recent, _ := lru.New[netip.Prefix, *source](maxSources) // only a size below one is refused
	return sources{maphash.MakeSeed(), recent}
}

// find takes an IPv6 network for one source, since a host has all of its addresses.
func (all sources) find(remote, name string) (*source, *account) {
	const networkBits = 64
	host, _ := netip.ParseAddrPort(remote) // those that have no address share the zero one
	ip := host.Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), networkBits))
	s, known := all.recent.Get(network)
	if !known {
		s = &source{hashing: make(chan struct{}, 1)}
		if first, raced, _ := all.recent.PeekOrAdd(network, s); raced {
			s = first
		}
	}
	return s, &s.accounts[maphash.String(all.seed, name)%accountsPerSource]
}

func (a *account) slowed() bool {
	return time.Until(time.Unix(0, a.clear.Load())) > (freeFailures-1)*failurePause
}

func (a *account) fail() {
	if now, was := time.Now().UnixNano(), a.clear.Load(); was < now {
		a.clear.CompareAndSwap(was, now)
	}
	a.clear.Add(int64(failurePause))
}
