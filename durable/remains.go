package durable

import (
	"hash/crc32"
	"slices"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// remains is what is left of a namespace, and what is in doubt.
type remains struct {
	*survey
	// index has every entity as a plain queue, since its definition may come late or never.
	index  *namespace.Namespace
	pages  map[page]struct{}
	traces paged.Table[*trace]

	bodies bodyTable
	// referred are the bodies that some entry or session had.
	referred paged.Set
	contents paged.Table[content]

	lostPages map[page]bool
	// doubtAll is set if there is no telling which pages are lost, and undone once operations are.
	doubtAll, undone bool
}

// source is where an operation was found.
type source int

const (
	// fromHistory is before the checkpoint's start, and counts only for a page that is lost.
	fromHistory source = iota
	fromPage
	fromTail
)

// trace is what is known of an entity, or of a dead-letter queue.
type trace struct {
	Loss
	// definition is nil if it is lost.
	definition *op.Definition
	// Any message that is sent next has a number above newest. None so far has one above used.
	newest, used uint64
	// doubtful are the numbers that may have been settled in what is lost.
	doubtful Ranges
	// id is its number in the salvage, or zero if it is left out.
	id op.EntityID
	// sessions has the number in the salvage of each session, by its id and by its number before.
	sessions   map[string]uint32
	renumbered map[uint32]uint32
}

// content tells a body that has moved from another that has its id. A restart uses the ids of
// bodies that are gone again, and an entry whose removal is lost must not get the new one.
type content struct {
	sum        uint32
	generation uint16
}

// In the index, the high bits of a body's id are its generation.
const generationShift = 48

func newRemains(s *survey) *remains {
	return &remains{survey: s, index: namespace.New(namespace.Config{}), pages: map[page]struct{}{}, lostPages: map[page]bool{}}
}

func (r *remains) noteContent(id op.BodyID, data []byte) {
	c := content{sum: crc32.Checksum(data, castagnoli)}
	if old := r.contents.Get(uint64(id)); old != nil {
		if c.generation = old.generation; c.sum != old.sum {
			c.generation++
		}
	}
	r.contents.Put(uint64(id), c)
}

// stamped returns a body's id with its present generation.
func (r *remains) stamped(id op.BodyID) op.BodyID {
	if c := r.contents.Get(uint64(id)); c != nil {
		return id ^ op.BodyID(c.generation)<<generationShift
	}
	return id
}

// unstamped undoes that, and reports whether the id still means the same body.
func (r *remains) unstamped(stamped op.BodyID) (_ op.BodyID, current bool) {
	id := stamped % (1 << generationShift)
	return id, r.stamped(id) == stamped
}

func (r *remains) place(id op.BodyID, at extent, from source) {
	if from != fromHistory || r.lostPages[bodyPage(id)] {
		r.bodies.place(id, at)
	}
}

func (r *remains) trace(id op.EntityID) *trace {
	if t := r.traces.Get(uint64(id)); t != nil {
		return *t
	}
	t := &trace{}
	if r.doubtAll || r.undone && id%2 == 0 {
		t.MayBeMissing.add(1, Onward)
	}
	if r.doubtAll {
		t.doubtful.add(1, Onward)
	}
	if id%2 == 0 {
		r.index.Apply(&op.Op{Kind: op.Define, Entity: id, Definition: &op.Definition{Address: jms.Address{Kind: jms.Queue, Name: "q"}}})
	} else {
		r.trace(id - 1)
	}
	r.traces.Put(uint64(id), t)
	return t
}

func (r *remains) apply(o *op.Op, from source) {
	p := pageOf(o)
	if from == fromHistory && !r.lostPages[p] {
		return
	}
	r.pages[p] = struct{}{}
	switch o.Kind {
	case op.Define:
		r.trace(o.Entity).definition = o.Definition
	case op.Delete:
		r.delete(o)
	case op.Remember, op.Forget, op.Bookmark:
		r.index.Apply(o)
	default:
		r.trace(o.Entity).follow(o, from)
		if id := o.Entry.Body; id != 0 {
			r.referred.Put(uint64(id), struct{}{})
			o.Entry.Body = r.stamped(id)
		}
		r.index.Apply(o)
	}
}

// delete keeps what is in doubt of a lost page, which may be that of a later entity with the same number.
func (r *remains) delete(o *op.Op) {
	o.Entity &^= 1
	r.index.Apply(o)
	r.traces.Delete(uint64(o.Entity))
	r.traces.Delete(uint64(o.Entity + 1))
	for p := range r.lostPages {
		if p.entity&^1 == o.Entity {
			r.losePage(p)
		}
	}
}

// follow narrows down which messages may be missing.
func (t *trace) follow(o *op.Op, from source) {
	switch o.Kind {
	case op.Sequence:
		// It says nothing of the next number: topics and express entities reserve theirs long before they use them.
		t.used = max(t.used, o.Seq)
	case op.Put:
		if from == fromTail && o.Seq > t.newest && o.Entity%2 == 0 {
			t.MayBeMissing.remove(o.Seq, Onward)
		}
		t.MayBeMissing.remove(o.Seq, o.Seq)
		t.newest, t.used = max(t.newest, o.Seq), max(t.used, o.Seq)
	case op.Remove:
		t.MayBeMissing.remove(o.Seq, o.Seq)
	}
}

func (r *remains) losePage(p page) {
	r.lostPages[p] = true
	switch from, to := max(p.number*paged.PageSize, 1), (p.number+1)*paged.PageSize-1; p.table {
	case entriesTable:
		t := r.trace(p.entity)
		t.MayBeMissing.add(from, to)
		t.doubtful.add(from, to)
	case sessionsTable:
		r.trace(p.entity).note("the states of its sessions may be missing, or out of date")
	case rulesTable:
		r.trace(p.entity).note("its rules may be missing, or out of date")
	}
}

// loseOperations notes that any entity may have been sent to, and any message settled.
func (r *remains) loseOperations() {
	r.undone = true
	for id, t := range r.traces.From(0) {
		if (*t).doubtful.add(1, (*t).newest); id%2 == 0 {
			(*t).MayBeMissing.add((*t).newest+1, Onward)
		}
	}
}

// lost reports whether a page of the table may be.
func (r *remains) lost(t table) bool {
	for p := range r.lostPages {
		if p.table == t {
			return true
		}
	}
	return r.doubtAll
}

func (t *trace) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// losses returns those of the entities that the salvage has.
func (r *remains) losses() (all []Loss) {
	usedIsKnown := !r.undone && !r.lost(entitiesTable)
	for id, slot := range r.traces.From(0) {
		t, owner := *slot, *r.traces.Get(id &^ 1)
		if usedIsKnown {
			t.MayBeMissing.remove(max(t.used, owner.used)+1, Onward)
		}
		if owner.id == 0 || len(t.Missing)+len(t.MayBeMissing)+len(t.MayComeBack)+len(t.Notes) == 0 {
			continue
		}
		a := owner.definition.Address
		switch a.DeadLetter = id%2 == 1; {
		case a.Kind == jms.AnyKind:
			continue // a pattern of settings has no messages
		case a.Subscription != "":
			t.Kind = "subscription"
		case a.Kind == jms.Topic:
			t.Kind = "topic"
		default:
			t.Kind = "queue"
		}
		t.Entity = a.String()
		all = append(all, t.Loss)
	}
	return all
}
