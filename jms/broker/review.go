package broker

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/namespace"
)

// A link's right is checked when it opens, and not for each message. So whenever
// a connection may have lost a right, its links are looked at again.

// wallClock is what tokens expire by, since clients make them by theirs.
func wallClock() jms.Time { return jms.TimeOf(time.Now()) }

func (o *owner) policy() *access.Policy {
	if o.cfg.Policy == nil {
		return nil
	}
	return o.cfg.Policy()
}

// Review holds every connection to the policy as it is by now.
type Review struct{}

func (Review) prepare() action {
	return func(o *owner, _ *asking) error {
		for c := range o.conns {
			o.review(c)
			o.appendOps()
		}
		return nil
	}
}

// PutToken gives the connection the rights of an identity's tokens, until they expire. It
// then says if the entity at Address is missing, unless that has no name or is not the connection's to use.
type PutToken struct {
	Identity jms.Identity
	Address  jms.Address
}

func (r PutToken) prepare() action {
	return func(o *owner, a *asking) error {
		c := a.conn
		for _, t := range r.Identity.Tokens {
			narrowed, err := c.pass.Add(t, wallClock())
			if err != nil {
				return err
			}
			if c.client.Identity.User == "" {
				c.client.Identity.User = t.User
			}
			if c.planReview(); narrowed {
				o.withdraw(c)
			}
		}
		if c.Stranger() {
			c.stranger.Store(c.pass.CheckAny() != nil)
		}
		if r.Address.Name == "" || !c.pass.Allows(access.Send, r.Address) && !c.pass.Allows(access.Listen, r.Address) {
			return nil
		}
		r.Address.DeadLetter, r.Address.Transfer = false, false
		_, err := o.ns.Describe(o.spell(c, r.Address))
		return err
	}
}

func (o *owner) review(c *Conn) {
	if c.pass.Unlimited() {
		return
	}
	if err := c.pass.Renew(o.policy(), wallClock()); err != nil {
		o.endConn(c, jms.Interrupted, err)
		return
	}
	o.withdraw(c)
	c.planReview()
}

func (c *Conn) planReview() {
	if c.review != nil {
		c.review.Stop()
	}
	if due, now := c.pass.Due(), wallClock(); due != 0 {
		// A far end would overflow a Duration.
		c.review = time.AfterFunc(min(due, now.Add(time.Hour)).Sub(now), func() {
			c.add(command{verb: review})
			c.Flush()
		})
	}
}

// withdraw closes the links, and fails the transactions, for which a connection no longer has the right.
func (o *owner) withdraw(c *Conn) {
	for l := range c.links {
		l.permitted = nil
		if err := o.permitLink(l); err != nil {
			o.closeLink(l, err)
			l.refusal, l.target = err, nil // for the sends that are on their way
		}
		for t := range l.transactions {
			o.fail(t, permitSends(&c.pass, t.sends))
		}
	}
}

func permitSends(p *access.Pass, sends []namespace.Send) error {
	checked := map[*namespace.Target]bool{}
	for _, s := range sends {
		if checked[s.Target] {
			continue
		}
		if err := p.Check(access.Send, s.Target.Address); err != nil {
			return err
		}
		checked[s.Target] = true
	}
	return nil
}
