package nats

import (
	"cmp"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/message"
)

// sender publishes the deliveries of an entity to core NATS.
type sender struct {
	*bridge
	nc *nats.Conn
	// log has every entry, and warnings a few a minute.
	log, warnings zerolog.Logger
	from          jms.Address
	// subject is empty to publish each message on its topic's own.
	subject string
	replies *replies
	// lastSubject is that of lastTopic.
	lastTopic, lastSubject string
}

func (b *bridge) newSender(nc *nats.Conn, log zerolog.Logger, from jms.Address, subject string, r *replies) *sender {
	return &sender{bridge: b, nc: nc, log: log, warnings: sampled(log), from: from, subject: subject, replies: r}
}

func (s *sender) subjectFor(topic string) string {
	if s.subject == "" && topic != s.lastTopic {
		s.lastTopic, s.lastSubject = topic, s.subjectOf(jms.Address{Kind: jms.Topic, Name: topic})
	}
	return cmp.Or(s.subject, s.lastSubject)
}

// publish returns the reply subject, if the message is a request. Unless it fails
// with [ErrUnavailable], trying again is of no use.
func (s *sender) publish(d *jms.Delivery) (reply string, err error) {
	m := message.Read(d)
	subject := s.subjectFor(m.Properties.To)
	out, err := s.natsMsgOfReceived(d, &m, s.from, subject)
	if err != nil {
		return "", err
	}
	if s.subject != "" && s.from.Wildcard() {
		out.Header.Set(hdrTopic, encodeValue(m.Properties.To))
	}
	if m.Properties.ReplyTo != "" {
		if out.Reply, err = s.replies.subjectFor(&m); err == nil {
			out.Header.Del(hdrReplyTo)
		} else {
			s.warnings.Warn().Err(err).Str("subject", subject).Msg("a request goes to NATS without a reply subject")
		}
	}
	return out.Reply, publishMsg(s.nc, out)
}
