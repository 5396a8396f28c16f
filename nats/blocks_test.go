//go:build !windows

package nats

import (
	"os"
	"testing"
)

// A block of 8 MiB takes eight of the largest records.
func fillBlocks(t *testing.T, j *Journal, blocks uint64) {
	t.Helper()
	for seq := range 8 * blocks {
		must(t, j.Append(t.Context(), seq+1, make([]byte, j.MaxRecord())))
	}
}

func TestAPurgeEndsWhereABlockBeginsUnlessThatRemovesNothing(t *testing.T) {
	_, j := open(t, t.TempDir())
	fillBlocks(t, j, 3)
	for _, c := range []struct{ before, first uint64 }{{12, 9}, {12, 12}, {23, 17}, {24, 24}} {
		must(t, j.Purge(t.Context(), c.before))
		if first, last, err := j.Bounds(t.Context()); first != c.first || last != 24 || err != nil {
			t.Fatalf("a purge before %d left %d to %d, %v; want %d on", c.before, first, last, err, c.first)
		}
	}
}

func TestAPurgeOfMoreBlocksThanItCanHoldLeavesNone(t *testing.T) {
	const blocks = maxHeldBlocks + 3
	_, j := open(t, t.TempDir())
	fillBlocks(t, j, blocks)
	must(t, j.Purge(t.Context(), 8*blocks))
	if first, _, err := j.Bounds(t.Context()); first != 8*blocks-7 || err != nil {
		t.Errorf("the first of %d records is %d: %v", 8*blocks, first, err)
	}
}

func TestABlockThatSeemsToBeginAtZeroDoesNotPurgeEverything(t *testing.T) {
	_, j := open(t, t.TempDir())
	fillBlocks(t, j, 3)
	block, err := os.OpenFile(j.blocks.dir.block(2), os.O_WRONLY, 0)
	must(t, err)
	defer block.Close()
	_, err = block.Write(make([]byte, 12))
	must(t, err)

	must(t, j.Purge(t.Context(), 10))
	if records, err := read(t, j, 17, 24); len(records) != 8 || err != nil {
		t.Errorf("%d later records are left: %v", len(records), err)
	}
}
