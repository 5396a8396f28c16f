package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/rule"
)

// Declaration is a [jms.Declaration] with its rules compiled.
type Declaration struct {
	Address  jms.Address
	Settings jms.Settings
	Rules    []*rule.Rule
}

// stored finds an entity that can be managed.
func (n *Namespace) stored(a jms.Address) (*entity, error) {
	if err := checkManageable(a); err != nil {
		return nil, err
	}
	return n.find(a, false)
}

func checkManageable(a jms.Address) error {
	switch {
	case a.DeadLetter:
		return jms.Errorf(jms.NotAllowed, "%q cannot be managed by itself: it comes with its queue", a)
	case a.Temporary():
		return jms.Errorf(jms.NotAllowed, "%q is the name of a temporary destination, which only its owner manages", a)
	}
	return nil
}

// checkParent says why the address's topic can have no subscriptions. A pattern always can.
func (n *Namespace) checkParent(a jms.Address) (err error) {
	if !a.Wildcard() {
		_, err = n.stored(topicAddress(a))
	}
	return err
}

// Create is [Namespace.Update] for an entity that has to be new. Service Bus
// has one set of names, so a queue and a topic exclude each other here.
func (n *Namespace) Create(d Declaration) error {
	taken := d.Address
	if isPattern(taken) {
		return errPatternDeclared
	}
	if taken.Subscription == "" {
		taken.Kind = jms.AnyKind
	} else if err := n.checkParent(taken); err != nil {
		return err
	}
	if e := n.byAddress[n.qualify(taken)]; e != nil {
		return jms.Errorf(jms.Exists, "%s %q exists already", noun(e.Address), e.Address)
	}
	return n.Update(d, jms.Settings{})
}

// Update is [Namespace.Declare] for one entity, which had the old settings. A
// declaration leaves a queue for dead letters to be made on first use, but here it has to exist.
func (n *Namespace) Update(d Declaration, old jms.Settings) error {
	if name := d.Settings.ForwardDeadLettersTo; name != old.ForwardDeadLettersTo && name != "" && name != jms.OwnDeadLetterQueue {
		if _, err := n.stored(jms.Address{Name: name}); err != nil {
			return jms.Errorf(jms.Invalid, "dead letters cannot be forwarded to %.100q, which is no queue or topic", name)
		}
	}
	return n.Declare(d)
}

// Declare creates entities, or replaces their settings and rules: all of them or none.
// A pattern with neither is passed over, so that a file can list subscriptions under it.
func (n *Namespace) Declare(all ...Declaration) error {
	p := n.newPlan(all)
	err := p.checkAll()
	if err == nil {
		p.declare()
	}
	return err
}

func (p *plan) declare() {
	n, all := p.Namespace, p.all
	for _, d := range all {
		e := n.byAddress[d.Address]
		targets := p.targetsOf(&d.Settings, e)
		if e == nil {
			e = n.build(op.Definition{Address: d.Address, Settings: d.Settings, Targets: targets}, nil)
		}
		n.setSettings(e, d.Settings, targets)
		if d.Rules != nil {
			n.setRules(e, d.Rules)
		}
	}
	for _, d := range all {
		n.routeDeadLetters(n.byAddress[d.Address]) // only now are all the targets there
	}
}

func (n *Namespace) setSettings(e *entity, s jms.Settings, targets op.Targets) {
	if n.use(e); e.Settings == s && e.Targets == targets {
		return
	}
	if e.Settings.Express && !s.Express {
		n.StoreExpress() // from now on, what is confirmed of its messages has to last
	}
	n.countForwards(e, -1)
	e.Settings, e.Targets, e.Updated = s, targets, n.now
	n.countForwards(e, 1)
	n.define(e)
	n.configure(e)
	for _, q := range e.queues() {
		if err := n.checkReceivable(entityOf(q)); err != nil {
			q.Evict(err, n.now)
		}
	}
}

// Delete removes an entity, with its messages and subscriptions.
func (n *Namespace) Delete(a jms.Address) error {
	e, err := n.stored(a)
	if err == nil {
		n.delete(e, jms.Errorf(jms.NotFound, "%s %q was deleted", noun(e.Address), e.Address), n.now)
	}
	return err
}
