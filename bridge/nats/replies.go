package nats

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
	"jetbus/jms/message"
)

// signatureSize is in bytes.
const signatureSize = 12

// replies gives a reply subject to each message that leaves with a reply-to. The
// subject holds all that is needed to pass an answer on, so nothing is kept
// and nothing runs out. It is signed, or it would lead to every queue.
type replies struct {
	// inbox ends with a dot.
	inbox string
	key   []byte
}

func newReplies(nc *nats.Conn) *replies {
	return &replies{inbox: nc.NewInbox() + ".", key: []byte(rand.Text())}
}

func (r *replies) filter() string { return r.inbox + "*" }

func (r *replies) sign(text []byte) []byte {
	mac := hmac.New(sha256.New, r.key)
	_, _ = mac.Write(text) // no hash fails
	return mac.Sum(nil)[:signatureSize]
}

// subjectFor returns the subject for the answers to a message that has a reply-to.
// They will have its correlation id, or else its message id, as JMS requestors expect.
func (r *replies) subjectFor(m *message.Received) (string, error) {
	if _, err := jms.ParseAddress(m.Properties.ReplyTo, m.ReplyToKind); err != nil {
		return "", err
	}
	id := m.Properties.CorrelationID
	if id.JMSCorrelationID() == "" {
		id = m.Properties.MessageID
	}
	text := append([]byte(replyToText(m)+"\x00"), id...) // no address has a control character
	subject := r.inbox + base64.RawURLEncoding.EncodeToString(append(r.sign(text), text...))
	if len(subject) > maxSubject {
		return "", jms.Errorf(jms.LimitExceeded, "its reply-to and id make a reply subject of %d bytes, over the limit of %d", len(subject), maxSubject)
	}
	return subject, nil
}

// readReply returns the answer that a message on one of the reply subjects is.
func (b *bridge) readReply(r *replies, m *nats.Msg) (a arrival, err error) {
	signed, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(m.Subject, r.inbox))
	if err != nil || len(signed) < signatureSize || !hmac.Equal(signed[:signatureSize], r.sign(signed[signatureSize:])) {
		return a, jms.Errorf(jms.Unauthorized, "no request has this reply subject")
	}
	address, id, _ := bytes.Cut(signed[signatureSize:], []byte{0})
	if a.to, err = jms.ParseAddress(string(address), jms.AnyKind); err != nil {
		return a, err
	}
	a.draft, err = b.draftOf(m, a.to)
	a.draft.Properties.CorrelationID = id
	if isNoResponders(m) {
		setProperty(&a.draft, hdrDescription, nats.ErrNoResponders.Error())
	} else if code := m.Header.Get(hdrServiceErrorCode); code != "" { // JMS clients hide names with a hyphen
		setProperty(&a.draft, hdrStatus, code)
		setProperty(&a.draft, hdrDescription, decodeValue(m.Header.Get(hdrServiceError)))
	}
	return a, err
}
