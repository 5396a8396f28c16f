package namespace

import (
	"cmp"
	"fmt"
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/rule"
	"jetbus/jms/topic"
)

// The limits of a trial. Routing the message costs what a send does, and these bound the rest.
const (
	// MaxExplained limits the rules of one subscription whose miss is explained, and MaxShown its copies that are shown.
	MaxExplained = 10
	MaxShown     = 100
	// maxTrialCost ends a page early. It is in the unit of [rule.Explainer].
	maxTrialCost = 2 << 20
)

// trial is a send that is routed, and not made.
type trial struct {
	*Namespace
	send  *Send
	route route
	// copies are those of the route, by subscription.
	copies map[*queue.Queue][]topic.Copy
	// skipped has the errors of rules that leave no dead letter.
	skipped map[*queue.Queue]error
	// refusal is why no subscription gets the message.
	refusal   string
	explainer *rule.Explainer
}

// Try says what the subscriptions would do with a message that is sent to a
// topic now, and changes nothing. Those that get anything come first, and then
// the order is by name. A page that takes long to explain ends early. visible is nil for all.
func (n *Namespace) Try(s *Send, p jms.Page, visible func(jms.Address) bool) (page []jms.Verdict, more bool, err error) {
	if s.Target.topic == nil {
		return nil, false, jms.Errorf(jms.NotAllowed, "%q is a queue, which has no subscriptions or rules: name a topic", s.Target.Address)
	}
	t := trial{Namespace: n, send: s, copies: map[*queue.Queue][]topic.Copy{}, skipped: map[*queue.Queue]error{}}
	defer n.releaseRoutes(nil)
	t.run()
	subscriptions, more := pageOf(t.first(min(max(p.Skip, 0), MaxEntities)+jms.MaxPage+1, visible), p)
	for _, e := range subscriptions {
		if t.explainer.Cost > maxTrialCost {
			return page, true, nil
		}
		page = append(page, t.verdict(e))
	}
	return page, more, nil
}

func (t *trial) run() {
	r, to := &t.route, t.send.Target
	r.parcel = t.send.parcel(t.now)
	r.parcel.Entry.Flags &^= op.Scheduled // it is routed when it falls due, by the same rules
	t.matchTopic(to, t.send.Message, t.send.Origin, 0, r)
	t.identify(to, t.duplicateID(to, t.send.Message), r)
	t.setArrival(t.send.Message, r)
	t.explainer = rule.Explain(&t.arrival)

	if err := cmp.Or(to.checkMessage(&r.parcel), t.CheckFull(to)); err != nil {
		t.refusal = "the topic would not take the message: " + err.Error()
		return
	}
	if r.window != nil && r.window.Has(r.digest, t.now) {
		t.refusal = "the topic would drop the message as a duplicate of one that it has had"
		return
	}
	for _, q := range slices.Concat(r.durable, r.transient) {
		t.copies[q] = []topic.Copy{{To: q}}
	}
	for _, c := range r.ruled {
		if isSkipped(c) {
			t.skipped[c.To] = c.Err
		} else {
			t.copies[c.To] = append(t.copies[c.To], c)
		}
	}
}

// first returns so many subscriptions in the order of the verdicts, without sorting all the others.
func (t *trial) first(count int, visible func(jms.Address) bool) []*entity {
	type ranked struct {
		*entity
		rank int
	}
	compare := func(a, b ranked) int {
		if a.rank != b.rank {
			return a.rank - b.rank
		}
		return cmp.Or(cmp.Compare(a.Address.Subscription, b.Address.Subscription), cmp.Compare(a.queue.Issuer, b.queue.Issuer))
	}
	var best []ranked
	var worst ranked
	for _, parent := range append([]*topic.Topic{t.send.Target.topic}, t.patternsOf(t.send.Target)...) {
		for _, q := range parent.Subscriptions() {
			r := ranked{entity: entityOf(q)}
			if t.copies[q] == nil {
				r.rank = 1
			}
			if r.expendable || (worst.entity != nil && compare(r, worst) > 0) || (visible != nil && !visible(r.Address)) {
				continue
			}
			if best = append(best, r); len(best) == 2*count {
				slices.SortFunc(best, compare)
				best, worst = best[:count], best[count-1]
			}
		}
	}
	slices.SortFunc(best, compare)
	entities := make([]*entity, min(count, len(best)))
	for i := range entities {
		entities[i] = best[i].entity
	}
	return entities
}

func (t *trial) verdict(e *entity) jms.Verdict {
	v := jms.Verdict{Address: e.Address, Name: e.title()}
	t.explainer.Cost += int64(16 * len(e.Subscriber.Selector))
	copies := t.copies[e.queue]
	switch {
	case t.refusal != "":
		v.Explain("%s", t.refusal)
	case copies == nil:
		t.explainMiss(e, &v)
	case e.Subscriber.NoLocal:
		v.Explain("it is no-local, so it would miss the message if its own client sent it")
	}
	for i := range copies[:min(len(copies), MaxShown)] {
		t.follow(e, &copies[i], &v)
	}
	if len(copies) > MaxShown {
		v.Explain("it gets %d more copies", len(copies)-MaxShown)
	}
	if len(v.Copies) > 0 && e.Settings.ForwardTo != "" {
		v.Explain("it forwards what it gets to %q", e.Settings.ForwardTo)
	}
	return v
}

func (e *entity) title() string {
	name := e.Address.Subscription
	if e.id == 0 {
		name = cmp.Or(e.Subscriber.Name, e.Subscriber.Selector, "a consumer") + " (non-durable)"
	}
	if e.Address.Wildcard() {
		name += fmt.Sprintf(" (of %s)", e.Address.Name)
	}
	return name
}

func (t *trial) explainMiss(e *entity, v *jms.Verdict) {
	if why := e.parent.topic.Miss(e.queue, t.arrival.View, t.send.Origin); why != "" {
		v.Explain("%s", why)
		return
	}
	if err := t.skipped[e.queue]; err != nil {
		v.Explain("%v, and skip-filter-errors drops the message", err)
	}
	left := e.rules.byNumber.Len()
	if left == 0 {
		v.Explain("it has no rule, so it gets no message")
	}
	for _, r := range e.rules.byNumber.From(0) {
		if left <= e.rules.byNumber.Len()-MaxExplained {
			v.Explain("none of its %d other rules matches", left)
			return
		}
		if why := t.explainer.Miss(r.compiled); why != "" {
			v.Explain("%s", why)
		}
		left--
	}
}

// follow takes a copy to where it would end.
func (t *trial) follow(e *entity, c *topic.Copy, v *jms.Verdict) {
	if c.Err != nil {
		v.Explain("it gets a dead letter, since %v", c.Err)
		return
	}
	var room queue.Parcel
	p := *t.route.parcelFor(t.send.Target, e.queue, &room)
	applyAction(t.send.Target, &p, c)
	t.explainer.Cost += int64(len(p.Changes)) * 16
	if err := t.checkArrival(e, p); err != nil {
		v.Explain("it gets a dead letter, since %v", err)
		return
	}
	shown := jms.Copy{Delivery: jms.Delivery{Encoded: p.Encoded, Changes: p.Changes}}
	if c.Rule != nil {
		shown.Rule = c.Rule.Definition().Name
	} else if e.id != 0 && e.Subscriber.Selector == "" {
		shown.Rule = jms.DefaultRule
	}
	if v.Copies = append(v.Copies, shown); p.Entry.Expires.Due(t.now) {
		v.Explain("the message has expired, so no consumer would see it")
	}
}

// checkArrival says why a subscription would dead-letter a copy at once.
func (t *trial) checkArrival(e *entity, p queue.Parcel) error {
	if e.Settings.RequiresSession {
		_, err := queue.SessionID(&p)
		return err
	}
	if e.Settings.ForwardTo == "" {
		return nil
	}
	to, err := t.forwardTarget(e)
	if err == nil {
		err = to.checkMessage(&p)
	}
	if err != nil {
		return fmt.Errorf("it cannot forward the message: %w", err)
	}
	return nil
}
