package main

import (
	"math"
	"runtime/debug"
	"testing"

	"jetbus"
)

func TestTheDefaultsFitUnderAMemoryCap(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ allowed, memory, message int64 }{
		{math.MaxInt64, 512, 100}, {1024 * mib, 512, 100}, {256 * mib, 128, 25}, {48 * mib, 32, 4},
	} {
		cfg := fitted(jetbus.DefaultConfig(), c.allowed)
		if err := cfg.Validate(); err != nil || cfg.Memory != c.memory*mib || cfg.MaxMessageSize != c.message*mib {
			t.Errorf("under %d MiB: a budget of %d and messages of %d bytes, error %v", c.allowed/mib, cfg.Memory, cfg.MaxMessageSize, err)
		}
	}
}

func TestTheIndexFollowsAMemoryCap(t *testing.T) {
	for allowed, want := range map[int64]int64{math.MaxInt64: 0, 16 << 30: 8 << 30, 1 << 30: 512 << 20, 24 << 20: 16 << 20} {
		cfg := jetbus.DefaultConfig()
		if cfg.MaxIndex = indexUnder(allowed); cfg.MaxIndex != want || cfg.Validate() != nil {
			t.Errorf("under %d MiB the index has %d MiB, error %v", allowed>>20, cfg.MaxIndex>>20, cfg.Validate())
		}
	}
}

func TestTheCollectorKeepsUnderACapThatIsBelowTheBudget(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	defer paceCollector(16<<30, 8<<30)()
	if limit := debug.SetMemoryLimit(-1); limit != 7<<30 {
		t.Errorf("the limit is %d MiB", limit>>20)
	}
}
