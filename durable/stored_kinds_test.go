package durable

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"jetbus/jms/op"
	"jetbus/nats"
)

// TestStoredDataUsesTheWholeFormat fails for a new kind of item, table or part of an entry, until a new folder of
// testdata/stored has it where a start reads it. Have useEverything use it, and run the tests with -stored.write NAME.
func TestStoredDataUsesTheWholeFormat(t *testing.T) {
	has := map[string]bool{}
	folders, _ := filepath.Glob(filepath.Join("testdata", "stored", "*", "data")) // with none, all is missed below
	for _, dir := range folders {
		if err := noteFormat(t, dir, has); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"a batch that spans records"}
	for kind := range uint64(256) {
		// A kind that is known gets as far as its fields.
		d := decoder{buf: appendNumbers(nil, kind)}
		if d.item(&item{}); d.err == nil || errors.Is(d.err, errCutShort) {
			want = append(want, fmt.Sprint("kind ", kind))
		}
	}
	for each := range bookmarksTable + 1 {
		want = append(want, string(each.content()))
	}
	for part := 1; part < knownParts; part *= 2 {
		want = append(want, fmt.Sprint("part ", part))
	}
	for _, what := range want {
		if !has[what] {
			t.Errorf("the stored data lacks %s", what)
		}
	}
}

func noteFormat(t *testing.T, dir string, has map[string]bool) error {
	store, err := nats.OpenStopped(dir)
	if err != nil {
		return err
	}
	defer store.Close()
	records, err := store.OpenJournal(t.Context(), "default", Identify)
	if err != nil {
		return err
	}
	s, err := surveyOf(t.Context(), records)
	if err != nil {
		return err
	}
	m, err := newRemains(s).findManifest(t.Context())
	if err != nil {
		return err
	}
	note := func(items []byte) {
		var it item
		for d := (decoder{buf: items}); d.more(); {
			fields := decoder{buf: d.encodedItem(&it)}
			if has[fmt.Sprint("kind ", it.Kind)] = true; it.Kind != op.Put {
				continue
			}
			for range 7 { // the numbers before the parts
				fields.number()
			}
			for parts := fields.number(); parts != 0; parts &= parts - 1 {
				has[fmt.Sprint("part ", parts&-parts)] = true
			}
		}
	}
	return errors.Join(readPages(t.Context(), s, m, func(p located[page], items []byte) error {
		has[string(p.key.table.content())] = true
		note(items)
		return nil
	}), scan(t.Context(), s, m.start(), s.last, func(seq uint64, _ int, b *storedBatch) error {
		if b != nil {
			has["a batch that spans records"] = has["a batch that spans records"] || b.first < seq
			note(b.items)
		}
		return nil
	}))
}
