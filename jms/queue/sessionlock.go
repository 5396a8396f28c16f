package queue

import (
	"container/list"
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/paged"
)

// claim is a consumer's lock on a session, or its wait for one.
type claim struct {
	// seeking is in sessions.seekers until there is a session.
	seeking *list.Element
	session *session
	// until ends the wait, and then the lock. It is zero once the claim has ended.
	until jms.Time
	ahead readAhead
}

func errSessionLockLost(id string) error {
	return jms.Errorf(jms.SessionLockLost, "the lock on the session %.100q ran out, or is not held: accept the session again, and renew its lock in time", id)
}

func (q *Queue) checkSessionRequest(options *jms.ConsumerOptions, selective bool) error {
	switch want := options.Session; {
	case want == nil && options.Ungrouped && q.settings.RequiresSession:
		return jms.Errorf(jms.NotAllowed, "the entity requires sessions: accept a session to receive from it")
	case want == nil:
	case !q.settings.RequiresSession:
		return jms.Errorf(jms.NotAllowed, "the entity does not require sessions, so none can be accepted: use a plain receiver")
	case selective || options.Browse:
		return jms.Errorf(jms.NotAllowed, "the receiver of a session can neither have a selector nor browse")
	case want.Next:
	case len(want.ID) > jms.MaxSessionID:
		return errLongSessionID(len(want.ID))
	default:
		if s := q.sessions.byID[want.ID]; s != nil && (s.holder != nil || q.isPinned(s.number)) {
			return jms.Errorf(jms.SessionLocked, "the session %.100q is locked by another receiver", want.ID)
		}
	}
	return nil
}

func (c *Consumer) seekSession(now jms.Time) {
	q, want := c.queue, c.options.Session
	c.claim = new(claim)
	q.sessions.claims++
	if want.Next {
		c.claim.seeking = q.sessions.seekers.PushBack(c)
		c.claim.until = now.Add(min(max(want.Wait, 0), jms.MaxSessionWait))
		q.sessions.deadlines.Push(c.claim.until, c)
	} else {
		c.grant(q.session([]byte(want.ID)), now)
	}
	q.Touch()
}

func (c *Consumer) grant(s *session, now jms.Time) {
	c.stopSeeking()
	s.holder, c.claim.session, c.claim.until = c, s, now.Add(c.sessionLockDuration())
	c.queue.sessions.deadlines.Push(c.claim.until, c)
	c.setIdle(false)
	c.queue.emit(Effect{Kind: Granted, Consumer: c})
}

func (c *Consumer) sessionLockDuration() time.Duration {
	if d := c.lockDuration(); d > 0 {
		return d
	}
	return jms.DefaultLockDuration
}

func (c *Consumer) awaitsSession() bool { return c.claim != nil && c.claim.seeking != nil }

func (c *Consumer) stopSeeking() {
	if c.awaitsSession() {
		c.queue.sessions.seekers.Remove(c.claim.seeking)
		c.claim.seeking = nil
	}
}

// Session returns the session that the consumer was granted, and when that lock runs out.
func (c *Consumer) Session() (id string, lockedUntil jms.Time) {
	return c.claim.session.id, c.claim.until
}

func (c *Consumer) sessionLockedUntil() jms.Time {
	if c.claim == nil {
		return 0
	}
	return c.claim.until
}

// SessionHolder returns the consumer that has a session, which must be one that its caller knows as its own.
func (q *Queue) SessionHolder(id string, own func(*Consumer) bool, now jms.Time) (*Consumer, error) {
	s := q.sessions.byID[id]
	if s == nil || s.holder == nil || s.holder.closed || s.holder.claim.until.Due(now) || !own(s.holder) {
		return nil, errSessionLockLost(id)
	}
	return s.holder, nil
}

// RenewSession extends the consumer's lock on its session from now.
func (c *Consumer) RenewSession(now jms.Time) (lockedUntil jms.Time) {
	c.claim.until = max(c.claim.until, now.Add(c.sessionLockDuration()))
	return c.claim.until
}

// offerSession tells a session's holder of a ready entry, or else lines the session up for one.
func (q *Queue) offerSession(s *session) {
	switch all := &q.sessions; {
	case s.holder != nil:
		s.holder.setIdle(false)
	case s.turn == 0 && s.ready.Len() > 0:
		all.turns++
		s.turn = all.turns
		all.free.Put(s.turn, s)
	}
}

// endClaim frees the session of a consumer that is closed and holds nothing.
func (c *Consumer) endClaim() {
	if c.claim == nil || c.claim.until == 0 {
		return
	}
	q := c.queue
	c.stopSeeking()
	c.claim.until = 0
	q.sessions.claims--
	if s := c.claim.session; s != nil {
		// It goes to the back, so that a session that keeps failing starves no other.
		q.sessions.free.Delete(s.turn)
		s.holder, s.turn = nil, 0
		q.offerSession(s)
		q.tidySession(s)
		// Consumers without a claim have passed its entries over.
		q.regrouping = q.regrouping || len(q.scans.byKey) > 0
	}
}

// runSessions ends the locks that have run out, grants what it can, and then
// ends the waits, so that one of no length still gets a session that is free.
func (q *Queue) runSessions(now jms.Time) {
	all := &q.sessions
	var late []*Consumer
	for all.deadlines.Earliest().Due(now) {
		switch c := all.deadlines.Pop(); {
		case c.claim.until == 0:
		case !c.claim.until.Due(now):
			all.deadlines.Push(c.claim.until, c) // it was renewed
		case c.awaitsSession():
			late = append(late, c)
		case c.awaitsDisk():
			all.deadlines.Push(c.RenewSession(now), c)
		default:
			c.loseSession(now)
		}
	}
	q.grantFreeSessions(now)
	for _, c := range late {
		if c.awaitsSession() {
			c.evict(jms.Errorf(jms.TimedOut, "no session had messages and was free within %v", c.options.Session.Wait), now)
		}
	}
}

// awaitsDisk reports whether a delivery has not reached the consumer yet, which is not its failure.
func (c *Consumer) awaitsDisk() bool {
	return slices.ContainsFunc(c.held, func(number uint64) bool {
		l := c.queue.locks.Get(number)
		return l != nil && l.after > c.queue.Output.Stored
	})
}

func (c *Consumer) loseSession(now jms.Time) {
	q := c.queue
	for _, number := range slices.Clone(c.held) {
		if q.isLocked(number) {
			q.giveBack(q.unlock(number).seq, failed, now)
		}
	}
	if !c.closed {
		c.evict(errSessionLockLost(c.claim.session.id), now)
	}
}

func (q *Queue) grantFreeSessions(now jms.Time) {
	all := &q.sessions
	if all.unpinned && all.seekers.Len() > 0 {
		for number := range all.pinned.From(0) {
			q.offerSession(*all.byNumber.Get(number))
		}
		all.pinned, all.unpinned = paged.Set{}, false
	}
	for all.seekers.Len() > 0 && all.free.Len() > 0 {
		turn, _ := all.free.Next(0)
		s := *all.free.Get(turn)
		all.free.Delete(turn)
		switch s.turn = 0; {
		case s.holder != nil || s.ready.Len() == 0:
		case q.isPinned(s.number):
			all.pinned.Put(uint64(s.number), struct{}{})
		default:
			all.seekers.Front().Value.(*Consumer).grant(s, now)
		}
	}
}
