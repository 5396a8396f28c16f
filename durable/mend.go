package durable

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

// mender writes the remains as operations that make a namespace. It remembers its first failure.
type mender struct {
	*remains
	write func(*op.Op) error
	err   error
	// strays are the messages that no entry is known to have had.
	strays []op.Entry
	// byAddress has the entity that gets each, and lastID is the highest number.
	byAddress map[jms.Address]*trace
	lastID    op.EntityID

	entities, messages int
}

func (m *mender) emit(o *op.Op) {
	if m.err == nil {
		m.err = m.write(o)
	}
}

func (m *mender) writeAll(ctx context.Context) error {
	if err := m.writeBodies(ctx); err != nil {
		return err
	}
	pages := sortedPages(m.pages)
	m.writeEntities(pages)
	for _, p := range pages {
		switch p.table {
		case sessionsTable:
			m.index.ImageSessions(p.entity, p.number, m.writeSession)
		case rulesTable:
			m.index.ImageRules(p.entity, p.number, m.writeRule)
		case duplicatesTable:
			m.index.ImageDuplicates(p.number, m.emit)
		case bookmarksTable:
			m.index.ImageBookmarks(m.emit)
		}
	}
	for _, p := range pages {
		if p.table == entriesTable { // they need their sessions
			m.index.ImageEntries(p.entity, p.number, func(o *op.Op) { m.writeEntry(ctx, *o) })
		}
	}
	m.writeStrays()
	return m.err
}

// writeBodies leaves in the table only those that it could read.
func (m *mender) writeBodies(ctx context.Context) error {
	m.index.EachBody(func(stamped op.BodyID) {
		if id, current := m.unstamped(stamped); current && m.bodies.has(id) {
			m.bodies.retain(id)
		}
	})
	live := func(id op.BodyID) bool { return m.bodies.table.Get(uint64(id)).refs > 0 }
	mayStray := m.lost(entriesTable)
	var unreadable []op.BodyID
	for part := range m.bodies.inParts() {
		var wanted []located[op.BodyID]
		for _, body := range part {
			if live(body.key) || mayStray && m.referred.Get(uint64(body.key)) == nil {
				wanted = append(wanted, body)
			}
		}
		err := readPast(ctx, m, wanted, func(want located[op.BodyID], it *item) error {
			err := checkBody(want, it)
			if err == nil && (live(want.key) || m.noteStray(&it.Op)) {
				m.emit(&it.Op)
			}
			return cmp.Or(err, m.err)
		}, func(id op.BodyID, failure *damageError) {
			if live(id) {
				m.blame(failure, Bodies)
			}
			unreadable = append(unreadable, id)
		})
		if err != nil {
			return err
		}
	}
	for _, id := range unreadable {
		m.bodies.remove(id)
	}
	return nil
}

// noteStray reports whether a body is a message, and not the state of a session.
func (m *mender) noteStray(body *op.Op) bool {
	parsed, err := message.Parse(body.Data)
	if err == nil {
		m.strays = append(m.strays, op.Entry{
			Body: body.Entry.Body, Size: uint32(len(body.Data)), Priority: parsed.Priority(), Enqueued: jms.TimeOf(time.Now()),
		})
	}
	return err == nil
}

// readable reports whether an entry's body was written, and is of the size that the entry knows.
func (m *mender) readable(e *op.Entry) bool {
	return m.bodies.has(e.Body) && int(m.bodies.location(e.Body).size) == 1+len(appendNumbers(nil, uint64(e.Body), uint64(e.Size)))+int(e.Size)
}

// mendBody gives an entry the id of its body as it is written, and reports whether that is still the entry's.
func (m *mender) mendBody(e *op.Entry) (current bool) {
	e.Body, current = m.unstamped(e.Body)
	return current
}

func (m *mender) writeRule(o *op.Op) {
	if t := m.trace(o.Entity); t.id != 0 && t.definition.Address.Subscription != "" {
		o.Entity = t.id
		m.emit(o)
	}
}

func (m *mender) writeSession(o *op.Op) {
	t, id := m.trace(o.Entity), string(o.Data)
	if t.id == 0 {
		return
	}
	if o.Entry.Body != 0 && (!m.mendBody(&o.Entry) || !m.readable(&o.Entry) || !t.definition.Settings.RequiresSession) {
		o.Entry = op.Entry{}
		t.Notes = append(t.Notes, fmt.Sprintf("the state of its session %q is lost", id))
	}
	if t.definition.Settings.RequiresSession {
		o.Entity, o.Seq = t.id, uint64(t.numberSession(id, uint32(o.Seq)))
		m.emit(o)
	}
}

// numberSession returns a session's number in the salvage. Where the end of one is lost, two have the same id.
func (t *trace) numberSession(id string, before uint32) uint32 {
	if t.sessions == nil {
		t.sessions, t.renumbered = map[string]uint32{}, map[uint32]uint32{}
	}
	number := cmp.Or(t.sessions[id], before)
	t.sessions[id], t.renumbered[before] = number, number
	return number
}

// writeEntry takes a Put, or the Delay that follows one, which does nothing without it.
func (m *mender) writeEntry(ctx context.Context, o op.Op) {
	t, owner := m.trace(o.Entity), m.trace(o.Entity&^1)
	if o.Entity = owner.id + o.Entity%2; owner.id == 0 {
		return
	}
	if o.Kind == op.Put {
		if !m.mendBody(&o.Entry) {
			return // it was settled before its body's id was used again
		}
		if !m.readable(&o.Entry) {
			t.Missing.add(o.Seq, o.Seq)
			return
		}
		if t == owner && t.definition.Settings.RequiresSession && o.Entry.Group != 0 {
			o.Entry.Group = m.sessionOf(ctx, t, &o)
		}
		if m.messages++; t.doubtful.Has(o.Seq) {
			t.MayComeBack.add(o.Seq, o.Seq)
		}
	}
	m.emit(&o)
}

// sessionOf returns the number of a Put's session. One that is lost is made again from the message.
func (m *mender) sessionOf(ctx context.Context, t *trace, put *op.Op) uint32 {
	if number, ok := t.renumbered[put.Entry.Group]; ok {
		return number
	}
	var id string
	err := eachBody(ctx, m, []located[op.BodyID]{{put.Entry.Body, m.bodies.location(put.Entry.Body)}}, func(body *op.Op) error {
		if _, err := message.Parse(body.Data); err == nil {
			id = message.Read(&jms.Delivery{Encoded: body.Data, Changes: put.Data}).Properties.GroupID
		}
		return nil
	})
	m.err = cmp.Or(m.err, err)
	_, known := t.sessions[id]
	number := t.numberSession(id, put.Entry.Group)
	if !known {
		m.emit(&op.Op{Kind: op.Session, Entity: t.id, Seq: uint64(number), Data: []byte(id)})
	}
	return number
}

func (m *mender) writeStrays() {
	if len(m.strays) == 0 {
		return
	}
	t := m.addEntity(m.freeAddress(standInName), "it has the messages whose entity is not known, some of which may have been consumed")
	for i, e := range m.strays {
		m.emit(&op.Op{Kind: op.Put, Entity: t.id, Seq: uint64(i + 1), Entry: e})
	}
	m.messages += len(m.strays)
}
