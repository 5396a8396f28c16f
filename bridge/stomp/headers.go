package stomp

import (
	"strconv"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// The headers of the specification.
const (
	hdrAcceptVersion = "accept-version"
	hdrAck           = "ack"
	hdrContentType   = "content-type"
	hdrDestination   = "destination"
	hdrHeartBeat     = "heart-beat"
	hdrHost          = "host"
	hdrID            = "id"
	hdrLogin         = "login"
	hdrMessage       = "message"
	hdrMessageID     = "message-id"
	hdrPasscode      = "passcode"
	hdrReceipt       = "receipt"
	hdrReceiptID     = "receipt-id"
	hdrServer        = "server"
	hdrSession       = "session"
	hdrSubscription  = "subscription"
	hdrTransaction   = "transaction"
	hdrVersion       = "version"
)

// The headers that ActiveMQ Classic, Artemis or RabbitMQ have established.
const (
	hdrActiveMQPrefetch = "activemq.prefetchSize"
	hdrAMQPMessageID    = "amqp-message-id"
	hdrBodyType         = "amq-msg-type"
	hdrClientID         = "client-id"
	hdrContentEncoding  = "content-encoding"
	hdrCorrelationID    = "correlation-id"
	hdrDeliveryCount    = "JMSXDeliveryCount"
	hdrDestinationType  = "destination-type"
	hdrExpiration       = "expiration"
	hdrExpires          = "expires"
	hdrGroupID          = "JMSXGroupID"
	hdrGroupSequence    = "JMSXGroupSeq"
	hdrPersistent       = "persistent"
	hdrPrefetch         = "prefetch-count"
	hdrPriority         = "priority"
	hdrRedelivered      = "redelivered"
	hdrReplyTo          = "reply-to"
	hdrRequeue          = "requeue"
	hdrSubscriptionType = "subscription-type"
	hdrTimestamp        = "timestamp"
	hdrType             = "type"
	hdrUserID           = "JMSXUserID"
)

// Our own.
const (
	// hdrBodyEncoding marks a body that is left in AMQP's encoding.
	hdrBodyEncoding = "jetbus-body-encoding"
	// propertyPrefix lets a property have a name that a header has taken.
	propertyPrefix = "jetbus-property-"
)

// isReserved reports whether a header of SEND or MESSAGE is not a property.
func isReserved(name string) bool {
	switch name {
	case hdrAck, frame.ContentLength, hdrContentType, hdrDestination, hdrMessageID, hdrReceipt, hdrReceiptID,
		hdrSubscription, hdrAMQPMessageID, hdrBodyType, hdrContentEncoding, hdrCorrelationID, hdrDeliveryCount,
		hdrDestinationType, hdrExpiration, hdrExpires, hdrGroupID, hdrGroupSequence, hdrPersistent, hdrPriority,
		hdrRedelivered, hdrReplyTo, hdrTimestamp, hdrType, hdrUserID, hdrBodyEncoding:
		return true
	}
	_, reserved := unsupportedOnSend[name]
	return reserved
}

// headerOf returns the header that carries a property.
func headerOf(property string) string {
	if property == "" || isReserved(property) || strings.HasPrefix(property, propertyPrefix) {
		return propertyPrefix + property
	}
	return property
}

func required(f *frame.Frame, name string) (string, error) {
	value, ok := f.Lookup(name)
	if !ok {
		return "", jms.Errorf(jms.Invalid, "%s needs the header %q", f.Command, name)
	}
	return value, nil
}

// keep copies an id out of its frame.
func keep(name, id string) (string, error) {
	if len(id) > maxIDLength {
		return "", jms.Errorf(jms.LimitExceeded, "the header %q is longer than the limit of %d bytes", name, maxIDLength)
	}
	return strings.Clone(id), nil
}

// parseNumber reads a header's value as a whole number from zero to limit.
func parseNumber(h frame.Header, limit int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(h.Value), 10, 64)
	if err != nil || n < 0 || n > limit {
		return 0, jms.Errorf(jms.Invalid, "%s must be a whole number from 0 to %d, not %.40q", h.Name, limit, h.Value)
	}
	return n, nil
}

func parseBool(h frame.Header) (bool, error) {
	b, err := strconv.ParseBool(strings.TrimSpace(h.Value))
	if err != nil {
		return false, jms.Errorf(jms.Invalid, "%s must be true or false, not %.40q", h.Name, h.Value)
	}
	return b, nil
}
