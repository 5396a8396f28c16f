package stomp

import (
	"strings"

	"jetbus/jms"
)

// parseDestination reads a destination header. Artemis gives the kind in a
// header of its own, whose value is routingType.
func parseDestination(text, routingType string) (jms.Address, error) {
	if err := refuseTemporary(text); err != nil {
		return jms.Address{}, err
	}
	switch strings.ToUpper(routingType) {
	case "":
		return jms.ParseAddress(text, jms.AnyKind)
	case "ANYCAST":
		return jms.ParseAddress(text, jms.Queue)
	case "MULTICAST":
		return jms.ParseAddress(text, jms.Topic)
	}
	return jms.Address{}, jms.Errorf(jms.Invalid, "a destination's type must be ANYCAST or MULTICAST, not %.40q", routingType)
}

func refuseTemporary(text string) error {
	if strings.HasPrefix(text, "/temp-queue/") || strings.HasPrefix(text, "/temp-topic/") {
		return jms.Errorf(jms.NotImplemented,
			"a STOMP client cannot make temporary destinations: use a /queue/ in place of %.100q", text)
	}
	return nil
}

// parseReplyTo splits a reply-to header into the address and kind that JMS
// wants. The broker never sends there, so text that is no address passes as it is.
func parseReplyTo(text string) (string, jms.Kind, error) {
	if address, err := jms.ParseAddress(text, jms.AnyKind); err == nil {
		return address.String(), address.Kind, nil
	}
	return text, jms.AnyKind, refuseTemporary(text)
}

// formatReplyTo reverses parseReplyTo.
func formatReplyTo(text string, kind jms.Kind) string {
	switch address, err := jms.ParseAddress(text, kind); {
	case err != nil || address.Kind == jms.AnyKind:
		return text
	case address.Kind == jms.Topic:
		return "/topic/" + address.String()
	default:
		return "/queue/" + address.String()
	}
}
