package stomp

import (
	"strings"
	"unicode"

	"jetbus/bridge/stomp/frame"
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
	hdrBrowser          = "browser"
	hdrClientID         = "client-id"
	hdrContentEncoding  = "content-encoding"
	hdrCorrelationID    = "correlation-id"
	hdrDelay            = "x-delay"
	hdrDeliveryCount    = "JMSXDeliveryCount"
	hdrDestinationType  = "destination-type"
	hdrExpiration       = "expiration"
	hdrExpires          = "expires"
	hdrGroupID          = "JMSXGroupID"
	hdrGroupSequence    = "JMSXGroupSeq"
	hdrOldWindowSize    = "consumerWindowSize"
	hdrPersistent       = "persistent"
	hdrPrefetch         = "prefetch-count"
	hdrPriority         = "priority"
	hdrQueueName        = "x-queue-name"
	hdrRedelivered      = "redelivered"
	hdrReplyTo          = "reply-to"
	hdrRequestID        = "request-id"
	hdrResponseID       = "response-id"
	hdrRequeue          = "requeue"
	hdrScheduledDelay   = "AMQ_SCHEDULED_DELAY"
	hdrSelector         = "selector"
	hdrSubscriptionType = "subscription-type"
	hdrTimestamp        = "timestamp"
	hdrTransformation   = "transformation"
	hdrType             = "type"
	hdrUserID           = "JMSXUserID"
	hdrWindowSize       = "consumer-window-size"
	// Ruby's client leaks this option into the frame.
	hdrSuppressLength = "suppress_content_length"
)

// Our own. Those of a message have a prefix, to leave other names to properties.
const (
	hdrDeadLetterDescription = "dead-letter-description"
	hdrDeadLetterReason      = "dead-letter-reason"
	hdrLockDuration          = "lock-duration"
	hdrLockLost              = "lock-lost"
	hdrMaxMessages           = "max-messages"
	hdrRenewLock             = "renew-lock"
	hdrShared                = "shared"
	hdrSubscriptionName      = "subscription-name"

	// hdrBodyEncoding marks a body that is left in AMQP's encoding.
	hdrBodyEncoding = "jetbus-body-encoding"
	hdrLockedUntil  = "jetbus-locked-until"
	// propertyPrefix lets a property have a name that a header has taken.
	propertyPrefix = "jetbus-property-"
)

// isReserved reports whether a header of SEND or MESSAGE is not a property.
func isReserved(name string) bool {
	switch name {
	case hdrAck, frame.ContentLength, hdrContentType, hdrDestination, hdrMessageID, hdrReceipt, hdrReceiptID,
		hdrSubscription, hdrTransaction, hdrAMQPMessageID, hdrBodyType, hdrContentEncoding, hdrCorrelationID, hdrDelay,
		hdrDeliveryCount, hdrDestinationType, hdrExpiration, hdrExpires, hdrGroupID, hdrGroupSequence, hdrPersistent,
		hdrPriority, hdrRedelivered, hdrReplyTo, hdrSuppressLength, hdrTimestamp, hdrTransformation, hdrType, hdrUserID,
		hdrBodyEncoding, hdrLockedUntil:
		return true
	}
	_, reserved := unsupportedOnSend[name]
	return reserved
}

// isInstruction reports whether a header would change an ACK or a NACK that repeats its message's headers.
func isInstruction(name string) bool {
	return name == hdrRenewLock || name == hdrRequeue || name == hdrDeadLetterReason || name == hdrDeadLetterDescription
}

// headerOf returns the header that carries a property. It allows for clients that trim names.
func headerOf(property string, browsing bool) string {
	name := strings.TrimFunc(property, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) })
	if name == "" || isReserved(name) || isInstruction(name) || strings.HasPrefix(name, propertyPrefix) || (browsing && name == hdrBrowser) {
		return propertyPrefix + property
	}
	return property
}
