package fuzztest

import "testing"

type spy struct {
	testing.TB
	cleanup func()
	failed  bool
}

func (s *spy) Cleanup(f func())      { s.cleanup = f }
func (s *spy) Errorf(string, ...any) { s.failed = true }

var kept []byte

func TestOnlyAnOutsizedAllocationFails(t *testing.T) {
	for size, want := range map[int]bool{1 << 20: false, 16 << 20: true} {
		var s spy
		LimitAllocation(&s, 100)
		kept = make([]byte, size)
		if s.cleanup(); s.failed != want {
			t.Errorf("allocating %d bytes: failed is %v", len(kept), s.failed)
		}
	}
}
