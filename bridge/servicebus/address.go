package servicebus

import (
	"strings"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

// Properties of a link.
const (
	entityTypeProperty  = "com.microsoft:entity-type"
	destinationProperty = "com.microsoft:transfer-destination-address"
)

// pathOf drops the scheme and the host, which some SDKs put before an entity's path.
func pathOf(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		switch strings.ToLower(scheme) {
		case "amqp", "amqps", "sb", "ws", "wss", "http", "https":
			_, address, _ = strings.Cut(rest, "/")
		}
	}
	return strings.Trim(address, "/")
}

// entityOf returns the entity that a link works on. One that goes via another
// entity, to share a transaction with it, leads straight to its destination,
// since a transaction here may span any entities.
func entityOf(address string, a *wire.Attach) (jms.Address, error) {
	if destination := a.Properties.Text(destinationProperty); destination != "" {
		return jms.ParseAddress(pathOf(destination), jms.AnyKind)
	}
	// A queue comes first anyway, and Java calls a topic a queue if its application does.
	kind := jms.AnyKind
	if entityType, _ := integerOf(linkProperty(a, entityTypeProperty)); entityType == 1 {
		kind = jms.Topic
	}
	return jms.ParseAddress(pathOf(address), kind)
}

func linkProperty(a *wire.Attach, name string) any { return decode(a.Properties.Entries().Get(name)) }
