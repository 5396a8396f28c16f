package durable_test

import (
	"slices"
	"strconv"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func (c *chaos) step() {
	u := pick(c, c.users...)
	switch n := c.IntN(100); {
	case n < 25:
		c.send(u)
	case n < 50:
		c.settle(u)
	case n < 58:
		c.consume(u)
	case n < 68:
		c.useConsumer(u)
	case n < 75:
		c.request(u)
	case n < 84:
		c.manage(u)
	case n < 89:
		c.transact(u)
	case n < 96:
		c.listen()
		<-time.After(time.Duration(pick(c, 1, 10, 100, 250, 500, 1000)) * time.Millisecond)
	case n < 99:
		if c.resume(); c.oneIn(3) {
			c.resume = c.journal.Stall()
		}
	default:
		c.resume()
		u.Close(pick(c, jms.Clean, jms.Lost))
		c.listen()
		c.users[slices.Index(c.users, u)] = c.connect()
	}
	if c.oneIn(2) {
		c.listen()
	}
}

func (c *chaos) target() jms.Address {
	switch {
	case c.lossless || c.oneIn(2):
		return jms.Address{Kind: jms.Queue, Name: pick(c, chaosQueues...)}
	case len(c.temporaries) > 0 && c.oneIn(4):
		return pick(c, c.temporaries...)
	}
	return jms.Address{Kind: jms.Topic, Name: pick(c, chaosTopics...)}
}

func (c *chaos) entity() jms.Address {
	if !c.lossless && c.oneIn(3) {
		return brokertest.Address(pick(c, chaosSubscriptions...))
	}
	return c.target()
}

func (c *chaos) source() jms.Address {
	a := c.entity()
	if c.oneIn(5) {
		if parsed, err := jms.ParseAddress(a.String()+maybe(c, 10, "/$Transfer")+"/$DeadLetterQueue", a.Kind); err == nil {
			return parsed
		}
	}
	return a
}

func (c *chaos) send(u *user) {
	var (
		batch     []message.Message
		first     = c.sent + 1
		scheduled = c.oneIn(5)
	)
	for range 1 + maybe(c, 4, 1, 5) {
		c.sent++
		properties := slices.Concat([]string{"shop", pick(c, sessionIDs...), "JMSMessageID", strconv.Itoa(c.IntN(30))},
			maybe(c, 8, []string{"AMQ_SCHEDULED_DELAY", "700"}, []string{"JMSXGroupSeq", "-1"}, []string{"JMSCorrelationID", "x"}))
		if !c.oneIn(5) {
			properties = append(properties, "JMSXGroupID", pick(c, sessionIDs...))
		}
		if !c.lossless && c.oneIn(20) {
			properties = append(properties, "_AMQ_DUPL_ID", strconv.Itoa(c.IntN(5)))
		}
		m := brokertest.Message(textOf(c.sent), properties...)
		if scheduled {
			m = brokertest.Scheduled(jms.TimeOf(time.Now().Add(time.Duration(pick(c, -1, 0, 300, 2000))*time.Millisecond)), textOf(c.sent), properties...)
		}
		batch = append(batch, m)
	}
	if c.oneIn(8) {
		c.importAll(u, batch, first)
		return
	}
	transaction, ref := c.join(u, func() {
		for i := range batch {
			c.live[first+i]++
		}
	})
	if scheduled && c.oneIn(2) {
		u.Ask(broker.Schedule{Address: c.target(), Messages: batch, Transaction: transaction}, ref)
	} else {
		u.Send(broker.Send{Link: u.producer, To: new(c.target()), Batch: batch, Transaction: transaction}, ref)
	}
}

// importAll is refused if another import comes between its two requests.
func (c *chaos) importAll(u *user, batch []message.Message, first int) {
	r := broker.Import{Address: c.target()}
	for i, m := range batch {
		r.Messages = append(r.Messages, broker.Imported{Message: m, Sequence: uint64(first + i), Flaw: maybe(c, 4, jms.ErrTooLarge(1))})
	}
	u.Ask(broker.GetBookmark{Name: chaosBookmark}, u.then(func(a *broker.Answer) {
		r.From = a.Bookmarks[0]
		u.Ask(r, u.then(func(a *broker.Answer) {
			for i := range a.Count {
				c.live[first+i]++
			}
		}))
	}))
}

func (c *chaos) settle(u *user) {
	if len(u.taken) == 0 {
		return
	}
	i := max(len(u.taken)-1-c.IntN(6), 0)
	t := u.taken[i]
	if c.oneIn(8) {
		u.Ask(broker.Renew{Address: t.from, Tokens: []jms.LockToken{t.Token}}, 0)
		return
	}
	u.taken = slices.Delete(u.taken, i, i+1)
	outcome := jms.Outcome{
		Action:            pick(c, jms.Complete, jms.Complete, jms.Release, jms.Abandon, jms.DeadLetter, jms.Defer),
		UndeliverableHere: c.oneIn(8),
		Changes:           maybe(c, 4, message.NewChanges(nil, codec.Map{{Key: "shop", Value: "b"}})),
	}
	transaction, ref := c.join(u, func() {
		if outcome.Action == jms.Complete {
			c.live[c.idOf(t.Delivery)]--
		}
	})
	if t.link == nil || c.oneIn(4) {
		u.Ask(broker.SettleByToken{Address: t.from, Tokens: []jms.LockToken{t.Token}, Outcome: outcome, Transaction: transaction}, ref)
	} else {
		u.SettleAndConfirm(broker.Settlement{Link: t.link, Token: t.Token, Outcome: outcome, Transaction: transaction}, ref)
	}
}

func (c *chaos) consume(u *user) {
	from, options := c.source(), jms.ConsumerOptions{ReceiveAndDelete: c.oneIn(5), Patient: c.oneIn(8)}
	switch c.IntN(3) {
	case 0:
		options.LockDuration, options.KeepLocks, options.Ungrouped = 2*time.Second, true, true
	case 1:
		options.LockDuration, options.KeepLocks = 2*time.Second, true
		options.Session = &jms.SessionRequest{ID: pick(c, sessionIDs...), Next: c.oneIn(2), Wait: maybe(c, 2, time.Second)}
	default:
		options.Browse, options.ReleasesOnFailure = c.oneIn(6) && from.Kind == jms.Queue, c.oneIn(2)
		options.Selector = maybe(c, 3, "shop = 'a'", "JMSCorrelationID = 'x'")
		options.Subscription = maybe(c, 2, jms.Subscription{Name: pick(c, "a", "b"), Durable: c.oneIn(2), Shared: c.oneIn(2), Global: true})
		if !c.lossless && c.oneIn(5) {
			from, options.Temporary = jms.Address{Kind: pick(c, jms.Queue, jms.Topic)}, true
		}
	}
	u.Flow(u.OpenConsumer(from, options, &receiver{ConsumerOptions: options}), 0, c.Uint32N(8), c.oneIn(4))
}

func (c *chaos) useConsumer(u *user) {
	if len(u.consumers) == 0 {
		return
	}
	l := pick(c, u.consumers...)
	session, _ := l.Session()
	switch c.IntN(8) {
	case 0, 1:
		u.CloseLink(l)
	case 2:
		u.Unsubscribe(l)
	case 3:
		u.Ask(broker.SetSessionState{Address: l.Address(), Session: session, State: pick(c, nil, []byte{}, []byte(textOf(c.sent)))}, 0)
	case 4:
		u.Ask(pick[broker.Request](c, broker.GetSessionState{Address: l.Address(), Session: session}, broker.RenewSession{Address: l.Address(), Session: session}), 0)
	default:
		u.Flow(l, l.Context.(*receiver).seen, c.Uint32N(8), c.oneIn(4))
	}
}

// request peeks, and then acts on one of the messages that it has seen.
func (c *chaos) request(u *user) {
	from, session := c.source(), maybe(c, 3, new(pick(c, sessionIDs...)))
	if !c.lossless && c.oneIn(8) {
		u.Ask(broker.DeleteMessages{Address: from, Count: 20, Before: jms.TimeOf(time.Now()), Session: session}, 0)
	}
	u.Ask(broker.ListSessions{Address: from, Page: jms.Page{Top: 2}}, 0)
	u.Ask(broker.Peek{Address: from, Count: 50, Session: session}, u.then(func(a *broker.Answer) {
		for _, d := range a.Deliveries {
			switch c.idOf(d); {
			case d.State == jms.Scheduled && !c.lossless && c.oneIn(3):
				u.Ask(broker.Cancel{Address: from, Sequences: []uint64{d.Sequence}}, 0)
			case d.State == jms.Deferred:
				r := broker.ReceiveDeferred{Address: from, Sequences: []uint64{d.Sequence}, ReceiveAndDelete: c.oneIn(3), LockDuration: time.Second, Session: session}
				u.Ask(r, u.then(func(a *broker.Answer) { c.take(u, taken{Delivery: a.Deliveries[0], from: from}) }))
			}
		}
	}))
}

func (c *chaos) manage(u *user) {
	a, s := c.entity(), c.settings()
	switch {
	case a.Subscription != "":
		s.Express, s.DetectDuplicates = false, false
	case a.Kind == jms.Topic:
		s.RequiresSession, s.ForwardTo = false, ""
	}
	switch n := c.IntN(8); {
	case n == 0 && !c.lossless:
		u.Ask(broker.Delete{Address: a}, 0)
		u.Ask(broker.Create{Declaration: jms.Declaration{Address: a, Settings: s}}, 0)
	case n == 1 && !c.lossless && c.oneIn(2):
		u.Ask(broker.Delete{Address: a}, 0)
	case n < 4 && a.Subscription != "":
		u.Ask(broker.PutRule{Address: a, Rule: c.rule(), Replace: c.oneIn(3)}, 0)
		u.Ask(broker.DeleteRule{Address: a, Name: pick(c, jms.DefaultRule, c.rule().Name)}, 0)
	case n < 6:
		u.Ask(broker.Update{Address: a, Change: func(old jms.Settings) (jms.Settings, error) {
			s.RequiresSession = old.RequiresSession
			return s, nil
		}}, 0)
	default:
		u.Ask(broker.Declare{Entities: []jms.Declaration{{Address: a, Settings: s, Rules: maybe(c, 4, []jms.Rule{c.rule()})}}}, 0)
	}
}

func (c *chaos) rule() jms.Rule {
	return jms.Rule{
		Name:   pick(c, "r0", "r1", "r2"),
		Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: pick(c, chaosFilters...)}},
		Action: jms.Expression{Text: pick(c, chaosActions...)},
	}
}

func (c *chaos) settings() jms.Settings {
	s := jms.Settings{
		LockDuration: maybe(c, 2, jms.Off, 300*time.Millisecond, 2*time.Second), MaxDeliveries: maybe[uint16](c, 2, 1, 2),
		TimeToLive: maybe(c, 3, time.Millisecond, 400*time.Millisecond, 3*time.Second), Expired: jms.DeadLetterExpired,
		RedeliveryDelay: maybe(c, 5, 100*time.Millisecond), ExclusiveConsumer: c.oneIn(8),
		MaxSize: maybe[int64](c, 8, 4<<10), Express: c.oneIn(2), RequiresSession: c.oneIn(3),
		ForwardTo: maybe(c, 4, c.target().Name), ForwardDeadLettersTo: maybe(c, 3, c.target().Name),
		Status: maybe(c, 8, jms.SendDisabled, jms.ReceiveDisabled), SkipFilterErrors: c.oneIn(3),
	}
	if !c.lossless {
		s.Expired, s.DetectDuplicates = pick(c, jms.DiscardExpired, jms.DeadLetterExpired), c.oneIn(5)
		s.DuplicateWindow, s.AutoDeleteOnIdle = maybe(c, 2, time.Second), maybe(c, 8, 2*time.Second)
	}
	return s
}

func (c *chaos) transact(u *user) {
	notes := u.onCommit
	switch {
	case u.transaction == nil:
		u.transaction = u.Begin(u.coordinator, 0)
		return
	case c.oneIn(4):
		u.RollBack(u.transaction, 0)
	default:
		u.Commit(u.transaction, u.then(func(*broker.Answer) {
			for _, note := range notes {
				note()
			}
		}))
	}
	u.transaction, u.onCommit = nil, nil
}
