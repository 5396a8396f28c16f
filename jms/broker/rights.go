package broker

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/namespace"
)

// A right is checked before anything is looked up, so that a refusal does not tell what exists.

// everything is the address of all names.
var everything jms.Address

// Permit only checks a right, for work that is no request. With the zero Address, that is the right on everything.
type Permit struct {
	Right   access.Right
	Address jms.Address
}

func (Permit) prepare() action { return refuse(nil) }

// permitRequest is the table of what each request needs.
func (o *owner) permitRequest(p *access.Pass, r Request) error {
	switch r := r.(type) {
	case Permit:
		return p.Check(r.Right, r.Address)
	case PutToken:
		return nil

	case Publish:
		return p.Check(access.Send, r.Address)
	case Schedule:
		return o.failed(r.Transaction, p.Check(access.Send, r.Address))
	case Cancel:
		return p.Check(access.Send, r.Address)

	case Browse:
		return p.Check(access.Listen, r.Address)
	case Peek:
		return p.Check(access.Listen, r.Address)
	case ReceiveDeferred:
		return p.Check(access.Listen, r.Address)
	case DeleteMessages:
		return p.Check(access.Listen, r.Address)
	case Renew:
		return p.Check(access.Listen, r.Address)
	case SettleByToken:
		return o.failed(r.Transaction, p.Check(access.Listen, r.Address))
	case RenewHeld:
		return p.Check(access.Listen, r.Link.address)
	case RenewSession:
		return p.Check(access.Listen, r.Address)
	case GetSessionState:
		return p.Check(access.Listen, r.Address)
	case SetSessionState:
		return p.Check(access.Listen, r.Address)
	case ListSessions:
		return p.Check(access.Listen, r.Address)

	// As on Azure, whoever reads a subscription decides what enters it.
	case PutRule:
		return p.Check(access.Listen, r.Address)
	case DeleteRule:
		return p.Check(access.Listen, r.Address)
	case GetRule:
		return listenOrMonitor(p, r.Address)
	case ListRules:
		return listenOrMonitor(p, r.Address)

	case Describe:
		return p.Check(access.Monitor, r.Address)
	case TestRules:
		return p.Check(access.Monitor, r.Address)
	case List:
		return permitList(p, r.Address)
	case ListConsumers:
		return permitList(p, r.Address)
	case Overview:
		return permitList(p, everything)
	case ListConnections, Survey:
		return p.Check(access.Monitor, everything)

	case Create:
		return permitDeclarations(p, r.Declaration)
	case Declare:
		return permitDeclarations(p, r.Entities...)
	case Update: // and see guard
		return p.Check(access.Manage, r.Address)
	case Delete:
		return p.Check(access.Manage, r.Address)
	case Purge:
		return p.Check(access.Manage, r.Address)
	case DeadLetter:
		return p.Check(access.Manage, r.Address)
	case Resubmit:
		return p.Check(access.Manage, r.Address)

	case Export, Apply, CloseConnection, Reset, Advance, StoreExpress, Import, DeleteSequences, ListBookmarks, GetBookmark, SetBookmark, Review:
		return p.Check(access.Manage, everything)
	}
	return jms.Errorf(jms.Unauthorized, "no right is known for the request %T", r)
}

// permitList lets whoever may see anything ask for a list of all, which has only what is visible to that client.
func permitList(p *access.Pass, a jms.Address) error {
	if a.Name == "" && p.Has(access.Monitor) {
		return nil
	}
	return p.Check(access.Monitor, a)
}

// visibleTo returns which entities a connection's lists may show, or nil for all.
func (*owner) visibleTo(c *Conn) func(jms.Address) bool {
	if c.pass.Allows(access.Monitor, everything) {
		return nil
	}
	return func(a jms.Address) bool { return c.pass.Allows(access.Monitor, a) }
}

func listenOrMonitor(p *access.Pass, a jms.Address) error {
	if p.Allows(access.Monitor, a) {
		return nil
	}
	return p.Check(access.Listen, a)
}

// failed makes a refusal stick to a transaction. Either may be nil.
func (o *owner) failed(t *Transaction, err error) error {
	o.fail(t, err)
	return err
}

func permitDeclarations(p *access.Pass, all ...jms.Declaration) error {
	for _, d := range all {
		if err := cmp.Or(p.Check(access.Manage, d.Address), permitForwards(p, jms.Settings{}, d.Settings)); err != nil {
			return err
		}
	}
	return nil
}

// permitForwards needs Send on each target that is new.
func permitForwards(p *access.Pass, old, s jms.Settings) error {
	permit := func(old, name string) error {
		if name == old || name == "" || name == jms.OwnDeadLetterQueue {
			return nil
		}
		return p.Check(access.Send, jms.Address{Name: name})
	}
	return cmp.Or(permit(old.ForwardTo, s.ForwardTo), permit(old.ForwardDeadLettersTo, s.ForwardDeadLettersTo))
}

// guard prepares a request, and puts it behind the connection's rights.
func (c *Conn) guard(r Request) action {
	if update, ok := r.(Update); ok {
		change := update.Change
		update.Change = func(old jms.Settings) (jms.Settings, error) {
			settings, err := change(old)
			return settings, cmp.Or(err, permitForwards(&c.pass, old, settings))
		}
		r = update
	}
	do := r.prepare()
	return func(o *owner, a *asking) error {
		if c.pass.Unlimited() {
			return do(o, a)
		}
		if err := o.permitRequest(&c.pass, r); err != nil {
			return err
		}
		err := do(o, a)
		for i := range a.answer.Entities {
			// The notes have the entity's shared access keys.
			if d := &a.answer.Entities[i]; d.Settings.Notes != "" && !c.pass.Allows(access.Manage, d.Address) {
				d.Settings.Notes, d.Effective.Notes = "", ""
			}
		}
		return err
	}
}

// permitLink says why a link must not open, or stay open. The right that uses an entity also creates it on first use.
func (o *owner) permitLink(l *Link) error {
	switch p := &l.conn.pass; {
	case p.Unlimited(), l.role == coordinator: // a Service Bus client may open that before its first token
		return nil
	case l.temporary, l.role == producer && l.address.Name == "":
		return p.CheckAny()
	case l.role == producer:
		return p.Check(access.Send, l.address)
	case l.consumer != nil && !l.address.Temporary():
		return p.Check(access.Listen, o.sourceOf(l))
	default:
		return o.permitConsumer(p, l)
	}
}

// sourceOf returns what an open consumer reads, which its address does not say if it named a subscription.
func (o *owner) sourceOf(l *Link) jms.Address {
	if a := namespace.AddressOf(l.consumer.Queue()); l.options.Subscription.Durable && a.Name != "" {
		return a
	}
	return l.address
}

// permitConsumer also looks at the subscription that has the consumer's JMS name, since that may be on another topic.
func (o *owner) permitConsumer(p *access.Pass, l *Link) error {
	named, found := o.ns.Named(&namespace.Request{Options: l.options, Selector: l.selector, Origin: l.conn.origin})
	allowed := found && p.Allows(access.Listen, named)
	if l.address.Name == "" {
		if allowed {
			return nil
		}
		return cmp.Or(p.CheckAny(), jms.Errorf(jms.NotFound,
			"no durable subscription that the client may listen to is named %.100q", l.options.Subscription.Name))
	}
	if err := p.Check(access.Listen, l.address); err != nil || allowed || !found {
		return err
	}
	return jms.Errorf(jms.Unauthorized, "the subscription name %.100q cannot be used without the Listen right on its topic: use another name", l.options.Subscription.Name)
}
