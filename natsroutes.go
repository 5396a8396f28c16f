package jetbus

import (
	"cmp"

	natsbridge "jetbus/bridge/nats"
	"jetbus/jms"
	"jetbus/jms/definition"
)

// Route carries messages between NATS and an entity. One end is each.
type Route struct {
	From, To RouteEnd
	// SkipOld has a new route from a stream pass over what that holds already. It is "start: new" in a file.
	SkipOld bool
}

// RouteEnd is a queue, a topic, a topic's subscription, a core subject, or a stream.
type RouteEnd struct {
	// Queue or Subscription may end in /$DeadLetterQueue, to read from that.
	Queue, Topic, Subscription string
	// Subject, beside Stream, is the filter to read by or the subject to publish to.
	Subject string
	// QueueGroup shares a core subject's messages with its other members.
	QueueGroup string
	Stream     string
}

func (r Route) internal(name string) natsbridge.Route {
	return natsbridge.Route{Name: name, From: r.From.internal(), To: r.To.internal(), SkipOld: r.SkipOld}
}

func (e RouteEnd) internal() natsbridge.End {
	end := natsbridge.End{Subject: e.Subject, QueueGroup: e.QueueGroup, Stream: e.Stream}
	switch {
	case e.Queue != "":
		end.Entity = jms.Address{Kind: jms.Queue, Name: e.Queue}
	case e.Topic != "":
		end.Entity = jms.Address{Kind: jms.Topic, Name: e.Topic, Subscription: e.Subscription}
	}
	if a, err := jms.ParseAddress(end.Entity.String(), end.Entity.Kind); err == nil && a.DeadLetter && !a.Transfer {
		end.Entity = a
	}
	return end
}

// check returns the first mistake, without saying in which route.
func (r Route) check(name string, n *NATS) *ConfigError {
	switch err := cmp.Or(r.From.check("from"), r.To.check("to")); {
	case name == "":
		return mistake("", "a name is missing")
	case err != nil:
		return err
	}
	if err := r.internal(name).Check(); err != nil {
		return mistake("", "%v", err)
	}
	return needing(wayToNATS, n.bridged(), given{"", true})
}

func (e RouteEnd) check(side string) *ConfigError {
	kinds := among(given{"queue", e.Queue != ""}, given{"topic", e.Topic != ""}, given{"stream", e.Stream != ""}, given{"subject", e.Subject != "" && e.Stream == ""})
	switch {
	case len(kinds) == 0:
		return mistake(side, "needs a queue, topic, subject or stream")
	case len(kinds) > 1:
		return mistake(side, "has both a %s and a %s: keep one", kinds[0], kinds[1])
	case e.Subscription != "" && e.Topic == "":
		return mistake(side, "has a subscription, which needs its topic beside it")
	case e.Queue == "" && e.Topic == "":
		return nil
	}
	if err := definition.CheckName(e.internal().Entity); err != nil {
		return mistake(side, "%s: %v", kinds[0], err)
	}
	return nil
}
