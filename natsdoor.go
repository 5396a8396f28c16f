package jetbus

import (
	"context"

	"jetbus/jms/access"
	"jetbus/nats"
)

func (b *Broker) natsDoor() nats.Door {
	door := nats.Door{TLS: b.currentTLS(), TLSOnly: b.cfg.TLSOnly}
	if b.cfg.Users != "" {
		door.Admit = b.admitNATS
	}
	return door
}

// admitNATS lets in only the users who may, since a NATS client reaches every entity.
func (b *Broker) admitNATS(c nats.Login) bool {
	credentials := access.Credentials{User: c.User, Password: c.Password, Subject: access.Subject(c.Verified), Remote: c.Remote}
	id, err := b.gate.Authenticate(context.Background(), credentials)
	if err != nil {
		return false
	}
	u := b.gate.Policy().Users[id.User]
	return u != nil && u.NATS
}
