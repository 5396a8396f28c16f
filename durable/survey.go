package durable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"
)

// Records is a journal that nobody writes, and that may have holes.
type Records interface {
	// Bounds is as in [Journal]. The newest record may be lost.
	Bounds(ctx context.Context) (first, last uint64, err error)
	// Each visits those from first to last that are there, even if they were purged.
	Each(ctx context.Context, first, last uint64, visit func(seq uint64, stored time.Time, record []byte) error) error
}

// survey knows which records are sound. It is a [Journal] of those, which can only be read.
type survey struct {
	Records
	// oldest is the first record that is there, and newest the last sound one.
	oldest, last uint64
	newest       header
	// restored are the staged records of the last restore that finished. What is before them does not count.
	restored Range
	// unsound is in order. Other damage shows only when an item is read, and goes by its record.
	unsound []*Damage
	misread map[uint64]*Damage
	// absent are the records before the oldest, as far as they are needed.
	absent *Damage
}

// surveyor checks each record's checksum, its place in the chain, and its items.
type surveyor struct {
	*survey
	scanner scanner
	// visited is the last record so far, and stored the last time that is known.
	visited uint64
	stored  time.Time
	// adrift is set from a hole, or a purge, to the next record that begins a batch.
	adrift bool
	// staged are the records of a restore that is under way, in the epoch stagedIn.
	staged   Range
	stagedIn uint64
}

func surveyOf(ctx context.Context, records Records) (*survey, error) {
	_, last, err := records.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	s := surveyor{survey: &survey{Records: records, last: last, misread: map[uint64]*Damage{}}, adrift: true}
	if err := records.Each(ctx, 1, last, s.visit); err != nil {
		return nil, err
	}
	s.skipTo(last)
	s.oldest = max(s.oldest, 1)
	return s.survey, nil
}

func (s *surveyor) visit(seq uint64, stored time.Time, record []byte) error {
	if s.oldest == 0 {
		s.oldest, s.visited = seq, seq-1
	}
	s.skipTo(seq - 1)
	s.visited = seq
	h, payload, err := parseRecord(seq, record)
	if err == nil {
		err = s.chain(h, payload)
	}
	if d, ok := errors.AsType[*damageError](err); ok {
		s.lose(d.record, seq, d.cause)
		return nil
	} else if err != nil {
		return err
	}
	s.followRestores(h)
	if n := len(s.unsound); n > 0 && s.unsound[n-1].Before.IsZero() && h.flags&endsBatch != 0 {
		s.unsound[n-1].Before = stored
	}
	if s.newest = h; !stored.IsZero() {
		s.stored = stored
	}
	return nil
}

// skipTo notes that the records after the last one, and up to seq, are not there.
func (s *surveyor) skipTo(seq uint64) {
	if s.visited < seq {
		s.lose(s.visited+1, seq, "it is missing, or JetStream cannot read it")
	}
}

func (s *surveyor) chain(h header, payload []byte) error {
	if s.adrift = s.adrift && h.flags&beginsBatch == 0; s.adrift {
		return nil
	}
	complete, err := s.scanner.add(h, payload)
	if !complete {
		return err
	}
	if err := checkItems(s.scanner.batch.items); err != nil {
		return damaged(s.scanner.batch.first, fmt.Sprintf("%v, perhaps since a newer jetbus wrote it", err))
	}
	return nil
}

func checkItems(items []byte) error {
	var it item
	d := decoder{buf: items}
	for d.more() {
		d.item(&it)
	}
	return d.err
}

func (s *surveyor) lose(from, to uint64, cause string) {
	s.adrift, s.scanner.unfinished = true, false
	if n := len(s.unsound); n > 0 && s.unsound[n-1].Records.To+1 == from && s.unsound[n-1].Cause == cause {
		s.unsound[n-1].Records.To = to
		return
	}
	s.unsound = append(s.unsound, &Damage{Records: Range{from, to}, Cause: cause, After: s.stored})
}

// followRestores needs no manifest, which may be what is lost: the next header says whether there was one.
func (s *surveyor) followRestores(h header) {
	switch {
	case h.flags&stagedBatch != 0 && (s.staged == Range{} || h.epoch != s.stagedIn):
		s.staged, s.stagedIn = Range{max(s.newest.counter+1, s.oldest), h.counter}, h.epoch
	case h.flags&stagedBatch != 0:
		s.staged.To = h.counter
	case s.staged != Range{} && h.flags&endsBatch != 0:
		if h.checkpoint > s.staged.To && (h.epoch == s.stagedIn || h.checkpoint < h.counter) {
			s.restored = Range{s.staged.From, h.checkpoint - 1}
		}
		s.staged = Range{}
	}
}

// firstUnsound returns the first such run among the records from first to last, or nil.
func (s *survey) firstUnsound(first, last uint64) *Damage {
	i := sort.Search(len(s.unsound), func(i int) bool { return s.unsound[i].Records.To >= first })
	if i == len(s.unsound) || s.unsound[i].Records.From > last {
		return nil
	}
	return s.unsound[i]
}

// blame notes that something was needed of the record at which a read failed.
func (s *survey) blame(failure *damageError, needed Content) *Damage {
	seq := failure.record
	d := cmp.Or(s.firstUnsound(seq, seq), s.misread[seq])
	switch {
	case seq < s.oldest:
		d = cmp.Or(s.absent, &Damage{Records: Range{seq, s.oldest - 1}, Cause: failure.cause})
		s.absent, d.Records.From = d, min(d.Records.From, seq)
	case d == nil:
		d = &Damage{Records: Range{seq, seq}, Cause: failure.cause}
		s.misread[seq] = d
	}
	if !slices.Contains(d.Held, needed) {
		d.Held = append(d.Held, needed)
	}
	return d
}

// damage returns all that is known, in order.
func (s *survey) damage() (all []Damage) {
	for _, d := range slices.Concat([]*Damage{s.absent}, s.unsound, slices.Collect(maps.Values(s.misread))) {
		if d != nil {
			all = append(all, *d)
		}
	}
	slices.SortFunc(all, func(a, b Damage) int { return cmp.Compare(a.Records.From, b.Records.From) })
	return all
}

// Read fails with a [damageError] at the first record that is not sound.
func (s *survey) Read(ctx context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error {
	if first < s.oldest {
		return damaged(first, "it is missing")
	}
	var failure error
	if d := s.firstUnsound(first, last); d != nil {
		seq := max(first, d.Records.From)
		last, failure = seq-1, damaged(seq, d.Cause)
	}
	if first > last {
		return failure
	}
	return cmp.Or(s.Each(ctx, first, last, func(seq uint64, _ time.Time, record []byte) error { return visit(seq, record) }), failure)
}

// MaxRecord is that of any journal.
func (*survey) MaxRecord() int { return 1 << offsetBits }

// Append fails.
func (*survey) Append(context.Context, uint64, []byte) error { return errors.ErrUnsupported }

// Purge fails.
func (*survey) Purge(context.Context, uint64) error { return errors.ErrUnsupported }
