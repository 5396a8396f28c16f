package nats

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"jetbus/bridge/internal/textual"
	"jetbus/jms"
	"jetbus/jms/message"
)

// subjectProperty tells the consumer of a route which subject a message came on.
const subjectProperty = "NatsSubject"

// ids makes message ids, since a JMS service answers with the id of the request.
type ids struct {
	prefix string
	count  *atomic.Uint64
}

func newIDs() ids { return ids{prefix: "ID:" + rand.Text() + "-", count: new(atomic.Uint64)} }

func (i ids) next() message.ID {
	return message.ParseID(i.prefix + strconv.FormatUint(i.count.Add(1), 10))
}

// draftOf maps a NATS message, but for its reply subject, to one for an entity.
// It fails with [errLoop] for one that must not go there again.
func (b *bridge) draftOf(m *nats.Msg, to jms.Address) (message.Draft, error) {
	now := jms.TimeOf(time.Now())
	d := message.Draft{
		Header:     message.Header{Priority: message.DefaultPriority, Durable: true},
		Properties: message.Properties{To: to.Name, Created: now}, ToKind: to.Kind,
	}
	t, resent := arrivalTrail(m)
	t, err := t.to(b.entityPlace(to))
	if err != nil {
		return d, fmt.Errorf("%w: %s %q", err, kindWords[to.Kind], to)
	}
	d.DeliveryAnnotations = []message.Property{{Name: trailAnnotation, Value: string(t)}}

	body := textual.Body{Data: m.Data}
	for _, name := range slices.Sorted(maps.Keys(m.Header)) {
		value := decodeValue(strings.Join(m.Header[name], ", "))
		if property, ok := propertyOf(name); ok {
			d.Application = append(d.Application, message.Property{Name: property, Value: value})
		} else if err := setField(&d, &body, textproto.CanonicalMIMEHeaderKey(name), value, now); err != nil {
			return d, err
		}
	}
	// A property can come under two names.
	slices.SortStableFunc(d.Application, func(a, b message.Property) int { return cmp.Compare(a.Name, b.Name) })
	d.Application = slices.CompactFunc(d.Application, func(a, b message.Property) bool { return a.Name == b.Name })
	if d.Properties.MessageID == nil || resent { // lest it be dropped as a duplicate of itself
		d.Properties.MessageID = b.ids.next()
	}
	body.LooksLikeText = d.Properties.ContentType == "" && !slices.ContainsFunc(m.Data, isBinary)
	err = bodies.Set(&d, body)
	return d, err
}

func isBinary(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }

// setField passes over the reserved headers that it does not know.
func setField(d *message.Draft, body *textual.Body, name, value string, now jms.Time) error {
	switch p := &d.Properties; name {
	case hdrMessageID:
		p.MessageID = message.ParseID(value)
	case nats.MsgIdHdr:
		if p.MessageID == nil {
			p.MessageID = message.ParseID(value)
		}
	case hdrCorrelationID:
		p.CorrelationID = message.ParseID(value)
	case hdrReplyTo:
		if p.ReplyTo = value; value != "" {
			if a, err := jms.ParseAddress(value, jms.AnyKind); err == nil {
				p.ReplyTo, d.ReplyToKind = a.String(), a.Kind
			}
		}
	case hdrBodyType:
		body.Type = value
	case hdrBodyEncoding:
		body.Encoding = value
	}
	return fields[name].Set(d, name, value, now)
}

// setProperty gives a draft a property, in place of any that has the name.
func setProperty(d *message.Draft, name, value string) {
	d.Application = slices.DeleteFunc(d.Application, func(p message.Property) bool { return p.Name == name })
	d.Application = append(d.Application, message.Property{Name: name, Value: validText(value)})
}

// routedDraftOf is [bridge.draftOf] for a route, whose subject may have wildcards.
func (b *bridge) routedDraftOf(m *nats.Msg, to jms.Address) (message.Draft, error) {
	d, err := b.draftOf(m, to)
	setProperty(&d, subjectProperty, m.Subject)
	return d, err
}
