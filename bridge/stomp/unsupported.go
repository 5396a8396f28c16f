package stomp

import (
	"jetbus/bridge/internal/textual"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// feature is something that other brokers offer by a header, and that would
// change the outcome if it were ignored.
type feature struct {
	name, advice string
	// asks tells by the header's value. With nil, any value asks for it.
	asks func(frame.Header) bool
}

var (
	queueArgument = feature{name: "a queue's settings in a header", advice: "set them in the broker's configuration"}
	history       = feature{name: "replaying earlier messages", advice: "use a durable subscription"}
)

// RabbitMQ declares a queue on SEND as on SUBSCRIBE, so both have its arguments.
var unsupportedOnSend = withQueueArguments(map[string]feature{
	"x-deduplication-header": {name: "RabbitMQ's deduplication", advice: "use _AMQ_DUPL_ID"},
})

var unsupportedOnSubscribe = withQueueArguments(map[string]feature{
	"x-stream-offset": history,
	"activemq.retroactive": {history.name, history.advice, func(h frame.Header) bool {
		retroactive, err := textual.ParseBool(h.Name, h.Value)
		return retroactive || err != nil
	}},
})

func withQueueArguments(features map[string]feature) map[string]feature {
	for _, name := range []string{"x-message-ttl", "x-max-length", "x-max-length-bytes", "x-dead-letter-exchange"} {
		features[name] = queueArgument
	}
	return features
}

// refuseUnsupported looks for a header that asks for one of the features.
func refuseUnsupported(f *frame.Frame, features map[string]feature) error {
	for _, h := range f.Headers {
		if feature, ok := features[h.Name]; ok && h.Value != "" && (feature.asks == nil || feature.asks(h)) {
			return jms.Errorf(jms.NotImplemented, "this broker does not support %s: leave out the header %q, and %s", feature.name, h.Name, feature.advice)
		}
	}
	return nil
}
