package queue

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

// Parcel is a message on its way into a queue.
type Parcel struct {
	// Entry refers to a body that is in the queue's ledger, or held by [Output.Hold].
	Entry op.Entry
	// Encoded is needed only by a queue that requires sessions.
	Encoded []byte
	Changes jms.Changes
	// Due delays the message if it is after its arrival.
	Due jms.Time
	// Seq is zero, what [Queue.Reserve] gave for a scheduled message, or a dead letter's own.
	Seq uint64
	// After is what its delivery had to wait for where it comes from.
	After op.Position
}

// Enqueue adds a message. If it lacks a session that the queue requires, it is dead-lettered.
func (q *Queue) Enqueue(p *Parcel) {
	q.DependOn(p.After)
	e := p.Entry
	if q.settings.RequiresSession {
		id, err := SessionID(p)
		if err != nil {
			q.Reject(p, Cause{reasonNoSession, err.Error()})
			return
		}
		e.Group = q.session(id).number
	}
	if ttl := q.settings.TimeToLive; ttl > 0 && !e.Is(op.DeadLetter) {
		e.Expires = jms.Earlier(e.Expires, p.Due.Add(ttl))
	}
	seq := p.Seq
	if seq == 0 {
		seq = q.nextSeq()
	}
	q.count(enqueued)
	q.put(seq, &e, p.Changes)
	if p.Due > e.Enqueued || e.Is(op.Scheduled) {
		q.delay(seq, p.Due)
	} else {
		q.makeReady(seq, &e)
	}
}

// Reject dead-letters a message as it arrives.
func (q *Queue) Reject(p *Parcel, cause Cause) {
	q.DependOn(p.After)
	e, seq := p.Entry, q.nextSeq()
	if q.settings.RequiresSession {
		e.Group = 0
	}
	q.count(enqueued)
	q.put(seq, &e, p.Changes)
	q.deadLetter(seq, cause, e.Enqueued)
}

// SessionID returns the session of a message, or why it has none.
func SessionID(p *Parcel) ([]byte, error) {
	view := message.ViewOf(p.Encoded, p.Changes, 0)
	switch id, ok := view.SessionID(); {
	case !ok:
		return nil, jms.Errorf(jms.NotAllowed, "the entity requires sessions, and the message has no session id, which is JMSXGroupID in JMS and STOMP")
	case len(id) > jms.MaxSessionID:
		return nil, errLongSessionID(len(id))
	default:
		return id, nil
	}
}

// put adds an entry, and leaves it for the caller to place.
func (q *Queue) put(seq uint64, e *op.Entry, changes jms.Changes) {
	q.Output.entered++
	q.decideStorage(e)
	q.do(op.Op{Kind: op.Put, Seq: seq, Entry: *e, Data: changes})
	q.raiseBarrierFor(seq)
	q.watchExpiry(seq, e)
	q.join(seq, e)
}

// join counts an entry into its group and its session.
func (q *Queue) join(seq uint64, e *op.Entry) {
	q.groups.join(e)
	if s := q.sessionOf(e); s != nil {
		s.entries.Put(seq, struct{}{})
	}
}

func (q *Queue) nextSeq() uint64 {
	if q.lastSeq++; q.settings.Express {
		q.coverSeq()
	}
	return q.lastSeq
}

// Reserve returns a sequence number for a scheduled message. Its sender needs
// that at once, though the message may have to wait for a transaction.
func (q *Queue) Reserve() uint64 {
	seq := q.nextSeq()
	q.Output.Record(q.Ledger(), op.Op{Kind: op.Sequence, Entity: q.ID, Seq: seq})
	return seq
}

// Newest returns the last sequence number that was used.
func (q *Queue) Newest() uint64 { return q.lastSeq }

// UseUpTo uses sequence numbers for messages that do not enter the queue.
func (q *Queue) UseUpTo(seq uint64) {
	q.lastSeq = max(q.lastSeq, seq)
	q.coverSeq()
}
