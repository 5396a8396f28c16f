package durable_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"jetbus/internal/memjournal"
	"jetbus/jms/broker"
)

func TestDamageStopsStartUpAndSaysWhere(t *testing.T) {
	edit := func(seq uint64, change func([]byte) []byte) func(*memjournal.Journal) {
		return func(j *memjournal.Journal) { j.Edit(seq, change) }
	}
	for name, test := range map[string]struct {
		damage func(*memjournal.Journal)
		want   string
	}{
		"a hole":          {edit(4, func([]byte) []byte { return nil }), "record 4 is missing"},
		"a flipped bit":   {edit(4, func(r []byte) []byte { r[len(r)-1] ^= 1; return r }), "at record 4: its checksum is wrong"},
		"a short record":  {edit(4, func(r []byte) []byte { return r[:10] }), "at record 4: its checksum is wrong"},
		"a later version": {edit(4, func(r []byte) []byte { r[0]++; return r }), "record 4 has format version 2"},
		"a lost start":    {func(j *memjournal.Journal) { _ = j.Purge(context.Background(), 3) }, "at record 1: it is missing"},
		"a repeated record": {func(j *memjournal.Journal) {
			var third []byte
			j.Edit(3, func(r []byte) []byte { third = r; return r })
			j.Edit(4, func([]byte) []byte { return third })
		}, "at record 4: it was written as record 3"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				journal := memjournal.New(recordSize)
				_, c := start(t, journal)
				for i := range 4 {
					c.SendAll("q", fmt.Sprint(i))
				}
				journal = journal.Clone()
				test.damage(journal)
				if _, err := broker.Start(t.Context(), tinyStore(journal)); err == nil || !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %v, want an error that says %q", err, test.want)
				}
			})
		})
	}
}
