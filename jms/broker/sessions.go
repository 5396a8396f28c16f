package broker

import (
	"jetbus/jms"
	"jetbus/jms/queue"
)

func (o *owner) sessionHolder(c *Conn, q *queue.Queue, id string) (*queue.Consumer, error) {
	return q.SessionHolder(id, func(holder *queue.Consumer) bool { return linkOf(holder).conn == c }, o.now)
}

// onSession is an action on a session that the connection has locked.
func onSession(address jms.Address, id string, do func(*owner, *asking, *queue.Consumer) error) action {
	return onSource(address, &id, func(o *owner, a *asking, _ *queue.Queue, holder *queue.Consumer) error { return do(o, a, holder) })
}

// RenewSession extends the lock that the connection has on a session. It answers with one of Times.
type RenewSession struct {
	Address jms.Address
	Session string
}

func (r RenewSession) prepare() action {
	return onSession(r.Address, r.Session, func(o *owner, a *asking, holder *queue.Consumer) error {
		a.answer.Times = []jms.Time{holder.RenewSession(o.now)}
		return nil
	})
}

// GetSessionState answers with the State of a session that the connection has locked.
type GetSessionState struct {
	Address jms.Address
	Session string
}

func (r GetSessionState) prepare() action {
	return onSession(r.Address, r.Session, func(_ *owner, a *asking, holder *queue.Consumer) error {
		a.answer.State = holder.SessionState(&a.fetch)
		return nil
	})
}

// SetSessionState replaces the state of a session that the connection has locked. Nil clears it.
type SetSessionState struct {
	Address jms.Address
	Session string
	State   []byte
}

func (r SetSessionState) weight() int { return queue.Weight(len(r.State)) }

func (r SetSessionState) prepare() action {
	return onSession(r.Address, r.Session, func(o *owner, a *asking, holder *queue.Consumer) error {
		if limit := o.maxMessageSize(holder.Queue().Settings()); len(r.State) > limit {
			return jms.Errorf(jms.TooLarge, "a session's state may be as large as a message, which is %d bytes", limit)
		}
		err := holder.SetSessionState(r.State, o.now)
		a.conn.lastSend = o.ns.Output.Position
		return err
	})
}

// ListSessions answers with the Sessions that have messages or state or, if
// Since is set, those whose state was set after it.
type ListSessions struct {
	Address jms.Address
	Since   jms.Time
	jms.Page
}

func (r ListSessions) prepare() action {
	return onQueue(r.Address, func(_ *owner, a *asking, q *queue.Queue) error {
		if !q.Settings().RequiresSession {
			return jms.Errorf(jms.NotAllowed, "%q does not require sessions, so it has none", r.Address)
		}
		a.answer.Sessions = q.Sessions(r.Since, jms.Page{Skip: r.Skip, Top: min(r.Top, jms.MaxPage)})
		return nil
	})
}
