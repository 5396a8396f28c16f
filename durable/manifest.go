package durable

import (
	"cmp"
	"maps"
	"slices"

	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// table is one of those that make up the index.
type table uint8

// The tables, in the order in which they are recovered.
const (
	entitiesTable table = iota
	entriesTable
	bodiesTable
	duplicatesTable
	sessionsTable
	rulesTable
	bookmarksTable
)

// page is a part of a table that is written as one.
type page struct {
	number uint64
	entity op.EntityID // whose entries, sessions or rules
	table  table
}

func entityPage(id op.EntityID) page {
	return page{table: entitiesTable, number: paged.PageOf(uint64(id))}
}

func bodyPage(id op.BodyID) page { return page{table: bodiesTable, number: paged.PageOf(uint64(id))} }

// pageOf returns the page that an operation changes.
func pageOf(o *op.Op) page {
	switch o.Kind {
	case op.Define, op.Sequence, op.Delete:
		return entityPage(o.Entity)
	case op.Body:
		return bodyPage(o.Entry.Body)
	case op.Remember, op.Forget:
		return page{table: duplicatesTable, number: paged.PageOf(o.Seq)}
	case op.Session, op.EndSession:
		return page{table: sessionsTable, entity: o.Entity, number: paged.PageOf(o.Seq)}
	case op.Rule, op.DropRule:
		return page{table: rulesTable, entity: o.Entity, number: paged.PageOf(o.Seq)}
	case op.Bookmark:
		return page{table: bookmarksTable}
	}
	return page{table: entriesTable, entity: o.Entity, number: paged.PageOf(o.Seq)}
}

func sortedPages[V any](pages map[page]V) []page {
	return slices.SortedFunc(maps.Keys(pages), func(a, b page) int {
		return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.entity, b.entity), cmp.Compare(a.number, b.number))
	})
}

// image is a page as it was last written.
type image struct {
	at extent
	// oldest is the first record that it needs: its own, or that of a body in it.
	oldest uint64
}

// manifest is what a restart begins with.
type manifest struct {
	// marks end with the start of the checkpoint, from which records are replayed.
	marks  []mark
	images map[page]image
}

func (m *manifest) start() uint64 { return m.marks[len(m.marks)-1].record }

// floor returns the oldest record that the manifest needs.
func (m *manifest) floor() uint64 {
	floor := m.start()
	for _, img := range m.images {
		floor = min(floor, img.oldest)
	}
	return floor
}

func (m *manifest) encode() []byte {
	b := appendNumbers(nil, uint64(len(m.marks)))
	for _, mk := range m.marks {
		b = appendNumbers(b, mk.record, uint64(mk.offset))
	}
	b = appendNumbers(b, uint64(len(m.images)))
	for p, img := range m.images { // in no order: sorting those of 100,000 queues would hold the owner up
		b = appendNumbers(b, uint64(p.table), uint64(p.entity), p.number, img.oldest)
		b = appendExtent(b, img.at)
	}
	return b
}

func (d *decoder) manifest() manifest {
	m := manifest{marks: make([]mark, d.count()), images: map[page]image{}}
	for i := range m.marks {
		m.marks[i] = mark{record: d.number(), offset: int64(d.number())}
	}
	if len(m.marks) == 0 {
		d.fail(errCutShort)
	}
	for range d.count() {
		p := page{table: table(d.number()), entity: op.EntityID(d.number()), number: d.number()}
		m.images[p] = image{oldest: d.number(), at: d.extent()}
	}
	return m
}
