package broker

import (
	"cmp"
	"slices"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// Work is the part of an [Answer] that says what an operator's request did to messages.
type Work struct {
	Shown []jms.Shown
	// Next is the sequence number to browse on from, or zero at the end.
	Next     uint64
	Progress jms.Progress
	Verdicts []jms.Verdict
}

// reasonOperator is the reason of a [DeadLetter] that gives none.
const reasonOperator = "DeadLetteredByOperator"

// Browse answers with up to Count messages in Shown, in whatever state and in
// the order of their sequence numbers, and with Next. It changes nothing, and is no use
// of the entity. One answer looks at 1,024 messages or 4 MiB of them, so it can
// have fewer, or none, though more follow. A topic shows what is scheduled on it.
type Browse struct {
	Address  jms.Address
	From     uint64
	Count    int
	Selector string
}

func (r Browse) prepare() action {
	s, err := selector.Compile(r.Selector)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, a *asking) (err error) {
		search := queue.Search{Selector: s, Bodies: true, Steps: queue.SearchSteps, Fetch: &a.fetch}
		a.answer.Shown, a.answer.Next, err = o.ns.Browse(o.spell(a.conn, r.Address), &search, r.From, r.Count)
		return err
	}
}

// Publish sends one message, and is refused if its destination is full. Count
// is 1, or 0 if the message was left out as a duplicate.
type Publish struct {
	Address jms.Address
	Message message.Message
}

func (r Publish) weight() int { return weightOf(&r.Message) }

func (r Publish) prepare() action {
	return func(o *owner, a *asking) error {
		target, err := o.ns.Target(o.spell(a.conn, r.Address), false)
		if err != nil {
			return err
		}
		messages := []message.Message{r.Message}
		if err := cmp.Or(target.Check(), o.ns.CheckFull(target), o.checkSizes(messages)); err != nil {
			return err
		}
		sends := appendSends(nil, a.conn, target, messages)
		if _, err = o.commit(a.conn, sends, nil); !sends[0].Duplicate {
			a.answer.Count = 1
		}
		return err
	}
}

// Purge removes messages from a queue, a subscription or a dead-letter queue,
// or from all the durable subscriptions of a topic and its schedule.
//
// Like [DeadLetter] and [Resubmit] it is one step, which answers with Progress
// and is all or nothing. It takes deferred and scheduled messages too, skips
// those that are locked, and leaves those that arrive after the first step.
type Purge struct {
	Address jms.Address
	jms.Selection
}

func (r Purge) prepare() action {
	return onSelection(r.Address, r.Selection, func(o *owner, _ *Conn, w *namespace.Work) (jms.Progress, error) { return o.ns.Purge(w) })
}

// DeadLetter moves messages of a queue or subscription to where its dead letters go.
type DeadLetter struct {
	Address jms.Address
	jms.Selection
	Reason string
}

func (r DeadLetter) prepare() action {
	cause := queue.Cause{Reason: cmp.Or(r.Reason, reasonOperator)}
	return onSelection(r.Address, r.Selection, func(o *owner, _ *Conn, w *namespace.Work) (jms.Progress, error) { return o.ns.DeadLetter(w, cause) })
}

// Resubmit returns dead letters to the back of their own queue or subscription, as
// new arrivals. The address is that of a dead-letter queue, or of a queue to which
// dead letters were forwarded. The first is refused while its owner is full or disabled for sending.
type Resubmit struct {
	Address jms.Address
	jms.Selection
}

func (r Resubmit) prepare() action {
	return onSelection(r.Address, r.Selection, func(o *owner, c *Conn, w *namespace.Work) (jms.Progress, error) {
		// A consumer can rewrite a message's source, so that must not lend it a right.
		return o.ns.Resubmit(w, func(source jms.Address) error { return c.pass.Check(access.Send, source) })
	})
}

// onSelection is one step of a work.
func onSelection(address jms.Address, s jms.Selection, step func(*owner, *Conn, *namespace.Work) (jms.Progress, error)) action {
	compiled, err := selector.Compile(s.Selector)
	if err != nil {
		return refuse(err)
	}
	if len(s.Sequences) > jms.MaxSequences {
		return refuse(jms.Errorf(jms.Invalid, "%d sequence numbers are over the limit of %d: name fewer at a time", len(s.Sequences), jms.MaxSequences))
	}
	sequences := slices.Clone(s.Sequences)
	slices.Sort(sequences)
	return func(o *owner, a *asking) (err error) {
		a.answer.Progress, err = step(o, a.conn, &namespace.Work{
			Search:  queue.Search{Selector: compiled, Sequences: sequences, Steps: queue.SearchSteps, Fetch: &a.fetch},
			Address: o.spell(a.conn, address), Cursor: s.Cursor,
		})
		return err
	}
}

// TestRules answers with Verdicts and More: what each subscription of a topic,
// or of a pattern that matches it, would do with a message. It changes nothing.
// Those that get anything come first. A page can end early, so the next one skips what it had.
type TestRules struct {
	Address jms.Address
	Message message.Message
	// ClientID is the sender's, which a no-local durable subscription looks at.
	ClientID string
	jms.Page
}

func (r TestRules) prepare() action {
	return func(o *owner, a *asking) error {
		target, err := o.ns.Target(o.spell(a.conn, r.Address), false)
		if err = cmp.Or(err, o.checkSizes([]message.Message{r.Message})); err != nil {
			return err
		}
		send := namespace.Send{Target: target, Message: &r.Message, Origin: &jms.Origin{ClientID: r.ClientID}}
		a.answer.Verdicts, a.answer.More, err = o.ns.Try(&send, r.Page, o.visibleTo(a.conn))
		return err
	}
}
