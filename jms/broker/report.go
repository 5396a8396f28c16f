package broker

import (
	"maps"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
)

// Report is the part of an [Answer] that says what the broker is doing.
type Report struct {
	Overview    *jms.Overview
	Readings    []jms.Reading
	Connections []jms.Connection
	Consumers   []jms.Consumer
}

// inTurns is an action that takes one step in each of the owner's turns until it is done.
func inTurns(step func(*owner, *asking) (done bool, err error)) action {
	return func(o *owner, a *asking) error {
		if done, err := step(o, a); done || err != nil {
			return err
		}
		return errUnfinished
	}
}

// Overview answers with Overview. Its cost does not grow with the namespace.
type Overview struct{}

func (Overview) prepare() action {
	return func(o *owner, a *asking) error {
		v := o.ns.Overview()
		v.Connections, v.Protocols = o.clients.listed.Len(), maps.Clone(o.clients.protocols)
		v.Started, v.WaitingProducers, v.Disk = o.started, len(o.slowed), o.cfg.Durable.Disk()
		a.answer.Overview = &v
		return nil
	}
}

// Survey answers with Readings and More: stored entities in the order of their creation.
type Survey struct {
	// After is the ID of the last reading, or zero.
	After uint32
}

func (r Survey) prepare() action {
	return func(o *owner, a *asking) error {
		a.answer.Readings, a.answer.More = o.ns.Survey(r.After)
		return nil
	}
}

// ListConnections answers with Connections and More, the oldest first. Like [List] it can be overtaken.
type ListConnections struct{ jms.Page }

func (r ListConnections) prepare() action {
	var (
		paging = r.Begin()
		page   []jms.Connection
		next   uint64
	)
	return inTurns(func(o *owner, a *asking) (done bool, err error) {
		done = walk(&o.clients.listed, &next, &paging, func(listed listedConn) (steps int) {
			if !paging.Takes() {
				return 1
			}
			page = append(page, o.clients.describe(listed.conn))
			return namespace.DescribeSteps + len(listed.conn.links)
		})
		a.answer.Connections, a.answer.More = page, paging.More
		return done, nil
	})
}

// walk visits a turn's worth of a table from next on, and reports whether the table or the page is at its end.
func walk[T any](t *paged.Table[T], next *uint64, paging *jms.Paging, visit func(T) (steps int)) (done bool) {
	steps := namespace.MaxListSteps
	for key, item := range t.From(*next) {
		if *next = key; paging.More || steps <= 0 {
			return paging.More
		}
		steps -= visit(*item)
	}
	return true
}

// CloseConnection hangs up on a client, and tells it why. What it held is delivered again, and counts as no failure.
type CloseConnection struct{ ID uint64 }

var errClosedByOperator = jms.Errorf(jms.Stopping, "an operator closed the connection")

func (r CloseConnection) prepare() action {
	return func(o *owner, a *asking) error {
		switch listed := o.clients.listed.Get(r.ID); {
		case listed == nil:
			return jms.Errorf(jms.NotFound, "no connection has the id %d", r.ID)
		case listed.conn == a.conn:
			return jms.Errorf(jms.NotAllowed, "the connection %d is the one that asks", r.ID)
		default:
			o.cfg.Log.Info().Uint64("connection", r.ID).Str("remote", listed.conn.client.Remote).
				Str("by", a.conn.client.Identity.User).Msg("an operator closed a connection")
			o.endConn(listed.conn, jms.Interrupted, errClosedByOperator)
			return nil
		}
	}
}

// ListConsumers answers with Consumers and More, the oldest first. Those of a queue or subscription include
// its browsers and the readers of its dead letters. Those of a topic have non-durable subscriptions to it. With
// the zero address it lists all, those of temporary queues too. Like [List] it can be overtaken.
type ListConsumers struct {
	Address jms.Address
	jms.Page
}

func (r ListConsumers) prepare() action {
	var (
		paging = r.Begin()
		page   []jms.Consumer
		next   uint64
		// conns keeps a connection with many consumers from being counted through for each.
		conns = map[*Conn]jms.Connection{}
	)
	return inTurns(func(o *owner, a *asking) (done bool, err error) {
		wanted, err := o.sources(a.conn, r.Address)
		if err != nil {
			return false, err
		}
		done = walk(&o.ns.Output.Consumers, &next, &paging, func(c *queue.Consumer) (steps int) {
			source, unlisted := o.ns.Source(c)
			if unlisted || !wanted(source) || !paging.Takes() {
				return 1
			}
			conn := linkOf(c).conn
			if _, known := conns[conn]; !known {
				conns[conn], steps = o.clients.describe(conn), len(conn.links)
			}
			d := c.Describe()
			d.Address, d.Connection = source, conns[conn]
			page = append(page, d)
			return steps + namespace.DescribeSteps
		})
		a.answer.Consumers, a.answer.More = page, paging.More
		return done, nil
	})
}

// sources returns the test for what the consumers read that a connection asks for.
func (o *owner) sources(c *Conn, address jms.Address) (wanted func(jms.Address) bool, err error) {
	if address.Name == "" {
		// Whoever knows a temporary destination's name can send to it, so that is only for those who see everything.
		visible := o.visibleTo(c)
		return func(source jms.Address) bool { return visible == nil || (!source.Temporary() && visible(source)) }, nil
	}
	d, err := o.ns.Describe(o.spell(c, address))
	return func(source jms.Address) bool {
		source.DeadLetter = false
		return source == d.Address
	}, err
}
