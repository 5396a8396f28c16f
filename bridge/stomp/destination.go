package stomp

import (
	"cmp"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// How a connection names its own temporary destinations, and as in ActiveMQ those of others.
const (
	tempQueuePrefix   = "/temp-queue/"
	tempTopicPrefix   = "/temp-topic/"
	remoteQueuePrefix = "/remote-temp-queue/"
	remoteTopicPrefix = "/remote-temp-topic/"
)

// RabbitMQ writes a slash in a name so.
var slashes = strings.NewReplacer("%2F", "/", "%2f", "/")

// destinationOf reads a frame's destination. Artemis gives the kind in a header of its own.
func (c *conn) destinationOf(f *frame.Frame, kindHeader string) (text string, a jms.Address, err error) {
	if text, err = required(f, hdrDestination); err != nil {
		return "", a, err
	}
	var kind jms.Kind
	switch routingType := f.Get(kindHeader); strings.ToUpper(routingType) {
	case "":
	case "ANYCAST":
		kind = jms.Queue
	case "MULTICAST":
		kind = jms.Topic
	default:
		return "", a, jms.Errorf(jms.Invalid, "%s must be ANYCAST or MULTICAST, not %.40q", kindHeader, routingType)
	}
	text = strings.Clone(text)
	a, err = c.parseAddress(text, kind)
	return text, a, err
}

func (c *conn) parseAddress(text string, kind jms.Kind) (jms.Address, error) {
	prefix, name := "", text
	if i := strings.IndexByte(text[min(1, len(text)):], '/'); i >= 0 {
		prefix, name = text[:i+2], text[i+2:]
	}
	switch prefix {
	case tempQueuePrefix:
		return c.temporaryAddress(text, jms.Queue)
	case tempTopicPrefix:
		return c.temporaryAddress(text, jms.Topic)
	case remoteQueuePrefix, "/reply-queue/":
		text = jms.TemporaryAddress(jms.Queue, name).Name
	case remoteTopicPrefix:
		text = jms.TemporaryAddress(jms.Topic, name).Name
	case "/exchange/":
		return jms.Address{}, jms.Errorf(jms.NotImplemented,
			"cannot use %.100q: this broker has no exchanges; for a routing key or a pattern write /topic/KEY, and for a queue /queue/NAME", text)
	case "/amq/":
		if strings.HasPrefix(name, "queue/") {
			text = slashes.Replace("/" + name)
		}
	case "/queue/", "/topic/":
		text = slashes.Replace(text)
	}
	return jms.ParseAddress(text, kind)
}

// parseReplyTo splits a reply-to header into the address and kind that JMS
// wants. The broker never sends there, so text that is no address passes as it is.
func (c *conn) parseReplyTo(text string) (string, jms.Kind, error) {
	switch address, err := c.parseAddress(text, jms.AnyKind); {
	case err == nil:
		c.awaitReplies(text)
		return address.String(), address.Kind, nil
	case strings.HasPrefix(text, tempQueuePrefix) || strings.HasPrefix(text, tempTopicPrefix):
		return "", jms.AnyKind, err
	}
	return text, jms.AnyKind, nil
}

// formatAddress reverses parseReplyTo.
func (c *conn) formatAddress(text string, kind jms.Kind) string {
	address, err := jms.ParseAddress(text, kind)
	if err != nil || address.Kind == jms.AnyKind {
		return text
	}
	prefix, remotePrefix := "/queue/", remoteQueuePrefix
	if address.Kind == jms.Topic {
		prefix, remotePrefix = "/topic/", remoteTopicPrefix
	}
	if !address.Temporary() {
		return prefix + address.String()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	id := strings.TrimPrefix(address.Name, jms.TemporaryAddress(address.Kind, "").Name)
	return cmp.Or(c.temporaryNames[address.Name], remotePrefix+id)
}
