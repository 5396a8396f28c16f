package main

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"jetbus"
)

// memoryCap returns the bytes that the process's cgroup allows it, which without a cap is the largest number.
func memoryCap() int64 {
	allowed, err := memlimit.FromCgroup()
	if err != nil {
		return math.MaxInt64
	}
	return int64(min(allowed, math.MaxInt64))
}

// fitted lowers the defaults that would not fit under a cap. The budget leaves half for the index,
// the runtime and garbage, and a message is in memory several times over on its way to the disk.
func fitted(cfg jetbus.Config, allowed int64) jetbus.Config {
	const mib, leastBudget = 1 << 20, 32
	cfg.Memory = min(cfg.Memory, max(allowed/mib/2, leastBudget)*mib)
	cfg.MaxMessageSize = min(cfg.MaxMessageSize, max(allowed/mib/10, 1)*mib)
	return cfg
}

// indexUnder is the memory for the index of waiting messages, or zero to leave that to the budget.
func indexUnder(allowed int64) int64 {
	if allowed == math.MaxInt64 {
		return 0
	}
	return max(allowed/2, 16<<20)
}

// ceilingUnder is where the collector works as hard as it must. The rest of a cap is for the program's own pages and its sockets.
func ceilingUnder(allowed int64) int64 { return allowed - allowed/8 }
