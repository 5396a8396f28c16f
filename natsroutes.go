package jetbus

import (
	natsbridge "jetbus/bridge/nats"
	"jetbus/jms"
)

// Route carries messages between NATS and an entity. One end is each.
type Route struct{ From, To RouteEnd }

// RouteEnd is a queue, a topic, a topic's subscription, a core subject, or a stream.
type RouteEnd struct {
	Queue, Topic, Subscription string
	// Subject, beside Stream, is the filter to read by or the subject to publish to.
	Subject string
	// QueueGroup shares a core subject's messages with its other members.
	QueueGroup string
	Stream     string
}

func (r Route) internal(name string) natsbridge.Route {
	return natsbridge.Route{Name: name, From: r.From.internal(), To: r.To.internal()}
}

func (e RouteEnd) internal() natsbridge.End {
	end := natsbridge.End{Subject: e.Subject, QueueGroup: e.QueueGroup, Stream: e.Stream}
	switch {
	case e.Queue != "":
		end.Entity = jms.Address{Kind: jms.Queue, Name: e.Queue}
	case e.Topic != "":
		end.Entity = jms.Address{Kind: jms.Topic, Name: e.Topic, Subscription: e.Subscription}
	}
	return end
}
