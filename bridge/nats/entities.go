package nats

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
)

// sendWord follows the prefix in the subjects that are answered with an ack.
const sendWord = "send"

// startEntities gives every queue and topic its subjects. They share a connection
// that does not hear itself, so a topic's message does not come back.
func (b *bridge) startEntities(ctx context.Context) error {
	nc, err := b.dial("entities", nats.NoEcho())
	if err != nil {
		return err
	}
	replies := newReplies(nc)
	in, err := b.startIntake(nc, b.cfg.Log, func(m *nats.Msg) (arrival, error) {
		switch {
		case !isInbox(m.Subject):
			return b.readEntitySubject(m)
		case isNoResponders(m): // the topic's other subscribers may answer
			return arrival{}, errPassedOver
		}
		return b.readReply(replies, m)
	})
	if err != nil {
		return err
	}
	subjects := []string{replies.filter()}
	for _, word := range []string{kindWords[jms.Queue], kindWords[jms.Topic], sendWord} {
		subjects = append(subjects, b.cfg.Prefix+"."+word+".>")
	}
	for _, subject := range subjects {
		// Nobody has asked for these, so an account may well forbid them.
		if err := in.subscribe(ctx, subject, ""); errors.Is(err, nats.ErrPermissionViolation) {
			b.cfg.Log.Warn().Err(err).Msg("NATS clients cannot reach queues and topics by this subject")
		} else if err != nil {
			return err
		}
	}
	s := b.newSender(nc, b.cfg.Log, jms.Address{Kind: jms.Topic, Name: jms.AnyWords}, "", replies)
	audience, err := newAudience(ctx, s)
	if err != nil && !errors.Is(err, nats.ErrPermissionViolation) {
		return err
	}
	return b.startFeed(ctx, s, audience)
}

// readEntitySubject reads a message to PREFIX.KIND.NAME or PREFIX.send.KIND.NAME.
func (b *bridge) readEntitySubject(m *nats.Msg) (a arrival, err error) {
	rest, ours := strings.CutPrefix(m.Subject, b.cfg.Prefix+".")
	if !ours {
		return a, jms.Errorf(jms.Invalid, "a JetStream consumer cannot deliver to an entity's subject: use a route from its stream")
	}
	rest, acked := strings.CutPrefix(rest, sendWord+".")
	word, name, _ := strings.Cut(rest, ".")
	kind := jms.Kind(max(slices.Index(kindWords[:], word), 0))
	switch {
	case acked:
		a.wants, err = wantsAck, refuseStreamOnly(m.Header)
	case kind == jms.Queue:
		a.wants = wantsOurAnswer
	default:
		a.wants = wantsAnyAnswer
	}
	if kind == jms.AnyKind || name == "" {
		err = jms.Errorf(jms.Invalid, "the subject must be %[1]s.send.queue.NAME or %[1]s.send.topic.NAME", b.cfg.Prefix)
	}
	if err == nil {
		a.to, err = entityNamed(kind, name)
	}
	if err == nil {
		a.draft, err = b.draftOf(m, a.to)
	}
	if err == nil {
		err = obey(m.Header, &a.draft)
	}
	return a, err
}
