package stomp

import (
	"slices"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// transaction is one that the client has begun. The deliveries that it settles
// leave their subscription's prefetch, so that it can be larger than that.
type transaction struct {
	*broker.Transaction
	settled map[*subscription][]*enlistment
}

// enlistment is a delivery that an open transaction settles.
type enlistment struct {
	held
	in *transaction
}

func (c *conn) begin(f *frame.Frame, r receipt) error {
	name, err := requiredID(f, hdrTransaction)
	switch {
	case err != nil:
		return err
	case c.transactions[name] != nil:
		return jms.Errorf(jms.Invalid, "the transaction %.100q has begun already", name)
	case len(c.transactions) == maxTransactions:
		return jms.Errorf(jms.LimitExceeded, "a connection may have %d open transactions: commit or abort one", maxTransactions)
	}
	if c.coordinator == nil {
		c.coordinator = c.broker.OpenCoordinator(nil)
	}
	c.submit(answer{receipt: r}, func(ref uint64) {
		c.transactions[name] = &transaction{c.broker.Begin(c.coordinator, ref), map[*subscription][]*enlistment{}}
	})
	return nil
}

// transactionOf returns the transaction that a frame is part of, or nil.
func (c *conn) transactionOf(f *frame.Frame) (*transaction, error) {
	name, named := f.Lookup(hdrTransaction)
	t := c.transactions[name]
	switch {
	case !named:
		return nil, nil
	case t == nil && name != "":
		return nil, errNoTransaction(name)
	}
	return t, nil
}

func errNoTransaction(name string) error {
	return jms.Errorf(jms.NotFound, "this connection has no open transaction named %.100q: send BEGIN first", name)
}

// discharge handles COMMIT and ABORT.
func (c *conn) discharge(f *frame.Frame, r receipt) error {
	name, err := required(f, hdrTransaction)
	if err != nil {
		return err
	}
	t := c.transactions[name]
	if t == nil {
		return errNoTransaction(name)
	}
	delete(c.transactions, name)
	c.submit(answer{receipt: r}, func(ref uint64) {
		if f.Command == frame.Commit {
			c.broker.Commit(t.Transaction, ref)
		} else {
			c.broker.RollBack(t.Transaction, ref)
		}
		for s, enlistments := range t.settled {
			for _, e := range enlistments {
				delete(s.enlisted, e.number)
			}
			if f.Command == frame.Abort && !s.closed {
				c.holdAgain(s, enlistments)
			}
			c.owe(s)
		}
	})
	return nil
}

// The functions below need conn.mu.

// enlist notes what the transaction settles.
func (t *transaction) enlist(s *subscription, deliveries []held) {
	if s.enlisted == nil {
		s.enlisted = map[uint64]*enlistment{}
	}
	for _, h := range deliveries {
		e := &enlistment{h, t}
		s.enlisted[h.number], t.settled[s] = e, append(t.settled[s], e)
	}
}

// holdAgain lets the client settle anew what an aborted transaction did not, as ActiveMQ and RabbitMQ do.
func (c *conn) holdAgain(s *subscription, enlistments []*enlistment) {
	for _, e := range enlistments {
		s.unsettled = append(s.unsettled, e.held)
	}
	slices.SortFunc(s.unsettled, compareHeld)
	c.watchExpiry(s, s.unsettled[0].until)
}
