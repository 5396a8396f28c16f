package queue

import (
	"container/list"
	"slices"

	"jetbus/jms"
	"jetbus/jms/deadline"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// session is a message group that is known by its whole id, can be locked, and
// has a state. It lasts while it has an entry, a state or a holder.
type session struct {
	id     string
	number uint32
	// state is as in [op.Session].
	state op.Entry

	entries paged.Set // sequence numbers
	ready   paged.Set // ranks
	holder  *Consumer
	// turn is its key in sessions.free, or zero.
	turn uint64
}

// sessions is all of a queue's.
type sessions struct {
	byNumber paged.Table[*session]
	byID     map[string]*session
	last     uint32

	// free has the sessions that had ready entries and no holder, in the order in which that began.
	free  paged.Table[*session]
	turns uint64
	// pinned has the numbers of those that were left out of free, since a consumer
	// without a claim had them. unpinned says that such a consumer has gone.
	pinned   paged.Set
	unpinned bool

	// claims counts the consumers that hold a session or wait for one, and seekers has the latter.
	claims    int
	seekers   list.List
	deadlines deadline.Heap[*Consumer]
}

func errLongSessionID(length int) error {
	return jms.Errorf(jms.Invalid, "a session id of %d bytes is over the limit of %d", length, jms.MaxSessionID)
}

// sessionOf returns nil in a queue that does not require sessions.
func (q *Queue) sessionOf(e *op.Entry) *session {
	if !q.settings.RequiresSession || e.Group == 0 {
		return nil
	}
	return *q.sessions.byNumber.Get(uint64(e.Group))
}

// groupKey returns what an entry's group is called in a queue without sessions.
func (q *Queue) groupKey(e *op.Entry) uint32 {
	if s := q.sessionOf(e); s != nil {
		return message.Key([]byte(s.id))
	}
	return e.Group
}

// session finds a session, or starts it.
func (q *Queue) session(id []byte) *session {
	all := &q.sessions
	if s := all.byID[string(id)]; s != nil {
		return s
	}
	for all.last++; all.last == 0 || all.byNumber.Get(uint64(all.last)) != nil; {
		all.last++
	}
	s := &session{id: string(id), number: all.last}
	all.byNumber.Put(uint64(s.number), s)
	all.name(s)
	q.record(q.sessionOp(op.Session, s))
	return s
}

func (all *sessions) name(s *session) {
	if all.byID == nil {
		all.byID = map[string]*session{}
	}
	all.byID[s.id] = s
}

func (q *Queue) sessionOp(kind op.Kind, s *session) op.Op {
	return op.Op{Kind: kind, Entity: q.ID, Seq: uint64(s.number), Entry: s.state, Data: []byte(s.id)}
}

func (s *session) hasContent() bool { return s.entries.Len() > 0 || s.state.Body != 0 }

func (q *Queue) tidySession(s *session) {
	if !s.hasContent() && s.holder == nil {
		q.endSession(s)
	}
}

func (q *Queue) endSession(s *session) {
	all := &q.sessions
	all.byNumber.Delete(uint64(s.number))
	all.free.Delete(s.turn)
	all.pinned.Delete(uint64(s.number))
	if delete(all.byID, s.id); len(all.byID) == 0 {
		all.byID = nil // a map never shrinks
	}
	q.record(q.sessionOp(op.EndSession, s))
}

// resumeSessions follows the entries' joining.
func (q *Queue) resumeSessions() {
	var all []*session
	for _, s := range q.sessions.byNumber.From(0) {
		all = append(all, *s)
	}
	for _, s := range all {
		q.bytes += int64(s.state.Size)
		q.sessions.last = s.number
		q.sessions.name(s)
		q.tidySession(s)
	}
}

// Sessions lists those with a message or a state or, if since is set, those whose state was set after it.
func (q *Queue) Sessions(since jms.Time, page jms.Page) (ids []string) {
	for _, slot := range q.sessions.byNumber.From(0) {
		switch s := *slot; {
		case len(ids) >= page.Top:
			return ids
		case !s.hasContent() || (since != 0 && s.state.Enqueued <= since):
		case page.Skip > 0:
			page.Skip--
		default:
			ids = append(ids, s.id)
		}
	}
	return ids
}

// SessionState returns the state of the consumer's session, which is nil if it has none.
func (c *Consumer) SessionState(f *Fetch) []byte {
	state := &c.claim.session.state
	if state.Body == 0 {
		return nil
	}
	return append([]byte{}, f.body(c.queue, state)...)
}

// SetSessionState replaces it. The state is stored as a body, so it takes no memory until it is read.
func (c *Consumer) SetSessionState(state []byte, now jms.Time) error {
	q, s, out := c.queue, c.claim.session, c.queue.Output
	// One that does not grow is taken on a full store too, so that consumers keep working.
	if growth := len(state) - int(s.state.Size); growth > 0 {
		if limit := q.settings.MaxSize; limit > 0 && q.bytes+int64(growth) > limit+MaxExcess {
			return jms.Errorf(jms.LimitExceeded, "the session's state would take the entity far past its max-size of %d bytes", limit)
		}
		if err := out.Durable.Store.Admit(growth); err != nil {
			return err
		}
	}
	out.Record(&out.Durable, q.sessionOp(op.EndSession, s))
	q.bytes += int64(len(state)) - int64(s.state.Size)
	if s.state = (op.Entry{Size: uint32(len(state)), Enqueued: now}); state != nil {
		out.LastBody++
		s.state.Body = out.LastBody
		out.Record(&out.Durable, op.Op{Kind: op.Body, Entry: s.state, Data: slices.Clone(state)})
	}
	out.Record(&out.Durable, q.sessionOp(op.Session, s))
	q.Touch()
	return nil
}
