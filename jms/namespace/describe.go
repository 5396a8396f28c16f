package namespace

import "jetbus/jms"

// Describe returns a queue, a topic or a subscription as it is now. That is no use of it.
func (n *Namespace) Describe(a jms.Address) (jms.Description, error) {
	e, err := n.stored(a)
	if err != nil {
		return jms.Description{}, err
	}
	return n.describe(e), nil
}

// List describes the queues or the topics if the address has only a kind, or else that topic's subscriptions.
func (n *Namespace) List(a jms.Address, p jms.Page) (page []jms.Description, more bool, err error) {
	if a.Name != "" {
		if err := n.checkParent(a); err != nil {
			return nil, false, err
		}
		a = topicAddress(a)
	}
	entities, more := pageOf(n.list(a), p)
	for _, e := range entities {
		page = append(page, n.describe(e))
	}
	return page, more, nil
}

func (n *Namespace) describe(e *entity) jms.Description {
	d := jms.Description{
		Address: e.Address, Settings: e.Settings, Effective: n.settingsOf(e),
		Created: e.Created, Updated: e.Updated, Accessed: e.used, Bytes: e.bytes(),
	}
	if e.queue != nil {
		d.Active, d.Scheduled = e.queue.Len()-e.queue.Delayed(), e.queue.Delayed()
	}
	if e.topic == nil {
		d.DeadLetters = e.queue.DeadLetters.Len()
		return d
	}
	d.SQLFilters, d.CorrelationFilters = e.topic.Rules.Counts()
	for _, sub := range e.subscriptions() {
		if sub.id == 0 {
			continue
		}
		if d.Subscriptions, d.Bytes = d.Subscriptions+1, d.Bytes+sub.bytes(); !sub.Ruled {
			d.SQLFilters++ // the default rule
		}
	}
	return d
}

func (e *entity) bytes() (sum int64) {
	for _, q := range e.queues() {
		sum += q.Bytes()
	}
	return sum
}
