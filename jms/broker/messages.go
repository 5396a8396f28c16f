package broker

import (
	"cmp"
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/queue"
)

// Renew extends locks by their duration, from now. It answers with their new Times.
type Renew struct {
	Address jms.Address
	Tokens  []jms.LockToken
}

func (r Renew) prepare() action {
	return onQueue(r.Address, func(o *owner, a *asking, q *queue.Queue) (err error) {
		a.answer.Times, err = q.Renew(r.Tokens, o.now)
		return err
	})
}

// RenewHeld is [Renew] for one delivery of a consumer, whose queue may have no address.
type RenewHeld struct {
	Link  *Link
	Token jms.LockToken
}

func (r RenewHeld) prepare() action {
	return func(o *owner, a *asking) (err error) {
		if r.Link.consumer == nil {
			return errNotConsumer
		}
		a.answer.Times, err = r.Link.consumer.Queue().Renew([]jms.LockToken{r.Token}, o.now)
		return err
	}
}

// SettleByToken gives locks an outcome, whichever link took them.
type SettleByToken struct {
	Address jms.Address
	Tokens  []jms.LockToken
	Outcome jms.Outcome
	// Transaction, if set, keeps the outcome until it commits.
	Transaction *Transaction
}

func (r SettleByToken) prepare() action {
	return failing(r.Transaction, onQueue(r.Address, func(o *owner, a *asking, q *queue.Queue) error {
		settlements := make([]namespace.Settlement, len(r.Tokens))
		for i, token := range r.Tokens {
			settlements[i] = namespace.Settlement{Queue: q, Token: token, Outcome: &r.Outcome}
		}
		if r.Transaction == nil {
			_, err := o.commit(a.conn, nil, settlements)
			return err
		}
		for _, s := range settlements {
			o.enlistSettlement(r.Transaction, s)
		}
		return nil
	}))
}

// failing makes an action's refusal stick to its transaction, which may be nil.
func failing(t *Transaction, do action) action {
	return func(o *owner, a *asking) error {
		err := do(o, a)
		o.fail(t, err)
		return err
	}
}

// Peek answers with Deliveries, in the order of their sequence numbers and from
// the given one on: locked, deferred and scheduled ones too. It changes nothing.
// It stops at 250 messages, and after 16 MiB. A topic shows what is scheduled on it.
type Peek struct {
	Address jms.Address
	From    uint64
	Count   int
	// Session, if set, shows only that session's.
	Session *string
}

func (r Peek) prepare() action {
	return onQueue(r.Address, func(_ *owner, a *asking, q *queue.Queue) error {
		a.answer.Deliveries = q.Peek(r.From, r.Count, r.Session, &a.fetch)
		return nil
	})
}

// ReceiveDeferred answers with the Deliveries that have the sequence numbers.
type ReceiveDeferred struct {
	Address   jms.Address
	Sequences []uint64
	// ReceiveAndDelete and LockDuration are as for a consumer.
	ReceiveAndDelete bool
	LockDuration     time.Duration
	// Session is needed where the entity requires them, and must be locked by the connection.
	Session *string
}

func (r ReceiveDeferred) prepare() action {
	options := jms.ConsumerOptions{ReceiveAndDelete: r.ReceiveAndDelete, LockDuration: r.LockDuration}
	return onSource(r.Address, r.Session, func(o *owner, a *asking, q *queue.Queue, holder *queue.Consumer) (err error) {
		a.answer.Deliveries, err = q.ReceiveDeferred(r.Sequences, holder, options, &a.fetch, o.now)
		return err
	})
}

// onSource is an action that takes messages, with the holder of their session if one is named.
func onSource(address jms.Address, session *string, do func(*owner, *asking, *queue.Queue, *queue.Consumer) error) action {
	return onQueue(address, func(o *owner, a *asking, q *queue.Queue) error {
		var holder *queue.Consumer
		err := o.ns.CheckReceivable(q)
		if err == nil && session != nil {
			holder, err = o.sessionHolder(a.conn, q, *session)
		}
		if err != nil {
			return err
		}
		return do(o, a, q, holder)
	})
}

// Schedule sends messages, each of which says when it is due. It answers with
// the Sequences by which they can be cancelled until then.
type Schedule struct {
	Address  jms.Address
	Messages []message.Message
	// Transaction, if set, keeps the messages until it commits.
	Transaction *Transaction
}

func (r Schedule) weight() int { return weightOfAll(r.Messages) }

func (r Schedule) prepare() action {
	return failing(r.Transaction, func(o *owner, a *asking) error {
		target, err := o.ns.Target(o.spell(a.conn, r.Address), false)
		if err != nil {
			return err
		}
		if err := cmp.Or(target.Check(), o.ns.CheckFull(target), o.checkSizes(r.Messages), o.cfg.Durable.Admit(r.weight())); err != nil {
			return err
		}
		sends := appendSends(nil, a.conn, target, r.Messages)
		for i := range sends {
			if sends[i].Seq, err = target.Reserve(); err != nil {
				return err
			}
			a.answer.Sequences = append(a.answer.Sequences, sends[i].Seq)
		}
		_, err = o.sendAll(a.conn, r.Transaction, sends)
		return err
	})
}

// Cancel removes scheduled messages.
type Cancel struct {
	Address   jms.Address
	Sequences []uint64
}

func (r Cancel) prepare() action {
	return onQueue(r.Address, func(_ *owner, _ *asking, q *queue.Queue) error { return q.Cancel(r.Sequences) })
}

// DeleteMessages removes up to Count ready messages that arrived before a time,
// and at most 4,000. It answers with their Count.
type DeleteMessages struct {
	Address jms.Address
	Count   int
	Before  jms.Time
	// Session, if set, must be locked by the connection, and only its messages go.
	Session *string
}

func (r DeleteMessages) prepare() action {
	return onSource(r.Address, r.Session, func(_ *owner, a *asking, q *queue.Queue, holder *queue.Consumer) error {
		a.answer.Count = q.DeleteBefore(r.Before, r.Count, holder)
		return nil
	})
}

// DeleteSequences removes messages from the queue of a consumer, which has found that
// it dealt with them before a crash. It passes over those that are gone, locked or deferred.
type DeleteSequences struct {
	Link      *Link
	Sequences []uint64
}

func (r DeleteSequences) prepare() action {
	return func(*owner, *asking) error {
		if r.Link.consumer == nil || r.Link.refusal != nil {
			return cmp.Or(r.Link.refusal, errNotConsumer)
		}
		r.Link.consumer.Queue().DeleteSequences(r.Sequences)
		return nil
	}
}
