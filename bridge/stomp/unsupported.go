package stomp

import (
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// feature is something that other brokers offer by a header, and that would
// change the outcome if it were ignored.
type feature struct {
	name string
	// off is a value that does not ask for it, as an empty one never does.
	off string
}

var (
	transactions   = feature{name: "transactions"}
	delay          = feature{name: "RabbitMQ's form of AMQ_SCHEDULED_DELAY", off: "0"}
	duplicates     = feature{name: "RabbitMQ's form of _AMQ_DUPL_ID"}
	transformation = feature{name: "transformation of a body"}
	durable        = feature{name: "making or deleting a durable subscription"}
	durableFlag    = feature{name: durable.name, off: "false"}
	noLocal        = feature{name: "no-local", off: "false"}
	exclusive      = feature{name: "exclusive consumers", off: "false"}
	queueArgument  = feature{name: "queue settings in a subscription"}
)

var unsupportedOnSend = map[string]feature{
	hdrTransaction:           transactions,
	"transformation":         transformation,
	"x-delay":                delay,
	"x-deduplication-header": duplicates,
	hdrBodyEncoding:          {name: "sending a body in AMQP's encoding"},
}

var unsupportedOnSubscribe = map[string]feature{
	"selector":                  {name: "selectors"},
	"browser":                   {name: "browsing", off: "false"},
	"max-messages":              {name: "a limit on a subscription's messages"},
	"activemq.retroactive":      {name: "retroactive consumers", off: "false"},
	"transformation":            transformation,
	"no-local":                  noLocal,
	"activemq.noLocal":          noLocal,
	"exclusive":                 exclusive,
	"activemq.exclusive":        exclusive,
	"activemq.subscriptionName": durable,
	"activemq.subcriptionName":  durable, // ActiveMQ once spelled it so
	"durable-subscription-name": durable,
	"durable-subscriber-name":   durable,
	"x-queue-name":              durable,
	"x-message-ttl":             queueArgument,
	"x-max-length":              queueArgument,
	"x-dead-letter-exchange":    queueArgument,
}

// On a queue, which is durable anyway, these ask for nothing.
var unsupportedOnTopic = map[string]feature{"durable": durableFlag, hdrPersistent: durableFlag}

var unsupportedOnAck = map[string]feature{hdrTransaction: transactions}

// refuseUnsupported looks for a header that asks for one of the features.
func refuseUnsupported(f *frame.Frame, features map[string]feature) error {
	for _, h := range f.Headers {
		if feature, ok := features[h.Name]; ok && h.Value != "" && !strings.EqualFold(h.Value, feature.off) {
			return jms.Errorf(jms.NotImplemented, "this broker does not support %s over STOMP: leave out the header %q", feature.name, h.Name)
		}
	}
	return nil
}
