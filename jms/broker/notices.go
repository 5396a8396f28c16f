package broker

import (
	"fmt"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// producerNotices say what keeps new messages from an entity, as far as only the owner knows.
func (o *owner) producerNotices(a jms.Address) (notices []string) {
	waiting := 0
	for _, l := range o.slowed {
		if t := l.waitsFor; t != nil && t.Address.Kind == a.Kind && t.Address.Name == a.Name && a.Subscription == "" {
			waiting++
		}
	}
	if waiting > 0 {
		notices = append(notices, fmt.Sprintf("The broker is holding back %s.", queue.Count(waiting, "producer")))
		if o.cfg.Transient.Full() {
			notices = append(notices, "Temporary queues and non-durable subscriptions have filled their share of --memory.")
		}
	}
	if disk := o.cfg.Durable.Disk(); disk.Used >= disk.Limit-disk.Limit/20 {
		notices = append(notices, "The store is full or nearly so, and then refuses every send: consume some messages, or raise --max-disk.")
	}
	return notices
}
