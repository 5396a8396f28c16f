package nats

import (
	"encoding/base64"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
	"jetbus/jms/message"
)

// trail is the entities and subjects where a message has been, as hashes
// between commas. No message is taken to one of them again, so none circulates.
//
// In NATS it is a header. In the core it is a delivery annotation, which
// consumers do not get: what an application sends on starts afresh.
type trail string

const trailAnnotation = "x-opt-jetbus-trail"

var (
	errLoop      = errors.New("routes form a loop")
	errBeenThere = fmt.Errorf("%w: the message has been there before", errLoop)
	errTooFar    = fmt.Errorf("%w: the message has been through %d subjects and entities, which is the limit", errLoop, maxPlaces)
)

// forgotten stands for a place that only counts toward the limit.
const forgotten = "-"

func placeOf(parts ...string) string {
	text, h := make([]byte, 0, 128), fnv.New64a()
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	_, _ = h.Write(text) // no hash fails
	return string(base64.RawStdEncoding.AppendEncode(make([]byte, 0, 16), h.Sum(text[:0])))
}

// entityPlace is the same on every node and after a restart, and differs between
// namespaces and brokers. A subscription counts as its topic.
func (b *bridge) entityPlace(a jms.Address) string {
	if !a.DeadLetter {
		a.Subscription = ""
	}
	return placeOf(b.cfg.StreamPrefix, b.cfg.Prefix, kindWords[a.Kind], a.String())
}

func (t trail) has(place string) bool { return strings.Contains(string(t), place) }

func (t trail) length() int { return strings.Count(string(t), ",") + 1 }

// at notes where the message is.
func (t trail) at(place string) trail {
	switch {
	case t == "":
		return trail(place)
	case t.has(place):
		return t
	}
	return t + "," + trail(place)
}

// to takes the message on to a place.
func (t trail) to(place string) (trail, error) {
	switch {
	case t.has(place):
		return t, errBeenThere
	case t.length() >= maxPlaces:
		return t, errTooFar
	}
	return t.at(place), nil
}

// arrivalTrail returns the trail of a NATS message. One that is not on the subject
// where its trail ends was resent, by an application that copied its headers, and may go anywhere again.
func arrivalTrail(m *nats.Msg) (_ trail, resent bool) {
	text, here := m.Header.Get(hdrTrail), placeOf(m.Subject)
	// A stream that republishes a message names its first subject.
	if resent = text != "" && !strings.HasSuffix(text, here) && !strings.HasSuffix(text, placeOf(m.Header.Get(nats.JSSubject))); resent {
		text = forgotten + strings.Repeat(","+forgotten, min(trail(text).length(), maxPlaces)-1)
	}
	return trail(strings.ToValidUTF8(text, forgotten)).at(here), resent
}

func storedTrail(d *jms.Delivery) trail {
	return trail(message.DeliveryAnnotationsOf(d.Encoded).Get(trailAnnotation).Field().Text)
}
