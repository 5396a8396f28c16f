package servicebus

import (
	"fmt"
	"math"
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func (dialect) Outgoing(buf []byte, d *jms.Delivery, now jms.Time) (head, tail []byte) {
	// The parts alias the standard head, so ours is written behind that and then moved.
	standard, tail := message.Outgoing(buf, d, now)
	p := message.PartsOf(standard[len(buf):], tail)
	translate(&p, d, now)
	both, tail := p.Append(standard)
	return append(both[:len(buf)], both[len(standard):]...), tail
}

// outgoingParts returns a delivery that goes inside a reply.
func outgoingParts(d *jms.Delivery, now jms.Time) message.Parts {
	p := message.PartsOf(message.Outgoing(nil, d, now))
	translate(&p, d, now)
	return p
}

// translate turns a delivery from its standard form into that of Service Bus.
func translate(p *message.Parts, d *jms.Delivery, now jms.Time) {
	e := make(encoder, 0, 256)
	if priority, ok := decode(codec.Raw(p.Annotations.Get(priorityAnnotation))).(uint8); ok {
		p.Header.Priority = priority
	}
	p.Annotations = slices.DeleteFunc(p.Annotations, func(a message.Entry) bool { return isBrokers(a) || isMistyped(a) })
	p.Annotations = append(slices.Grow(p.Annotations, 5),
		e.annotation(sequenceAnnotation, int64(d.Sequence)),
		e.annotation(enqueueSequenceAnnotation, int64(d.Sequence)),
		e.annotation(enqueuedAnnotation, codec.Timestamp(d.Enqueued)),
		e.annotation(stateAnnotation, int32(d.State)))
	p.DeliveryAnnotations = message.DeliveryAnnotationsOf(d.Encoded).Without(lockTokenAnnotation)
	if d.Token != (jms.LockToken{}) {
		p.DeliveryAnnotations = append(p.DeliveryAnnotations, e.annotation(lockTokenAnnotation, uuidOf(d.Token)))
		p.Annotations = append(p.Annotations, e.annotation(lockedUntilAnnotation, codec.Timestamp(lockEnd(d.LockedUntil, now))))
	}
	if p.MessageID == nil {
		p.MessageID = e.value(fmt.Sprintf("%016x%016x", d.Enqueued, d.Sequence))
	}
	setLifetime(p, d, &e)
	explainDeadLetter(p, d, &e)
	// Only a data section is a body to the Go, Java and .NET SDKs.
	p.FlattenJMSBody()
}

// setLifetime gives the whole time to live, which the SDKs add to the time of
// arrival. Some take it from the header, where the most stands for any more, and
// others from the distance between the two times.
func setLifetime(p *message.Parts, d *jms.Delivery, e *encoder) {
	if p.Header.TTL, p.AbsoluteExpiry = 0, nil; d.Expires == 0 {
		return
	}
	expires := min(d.Expires, jms.EndOfTime)
	p.Header.TTL = uint32(min(max(expires-d.Enqueued, 1), math.MaxUint32))
	p.AbsoluteExpiry, p.Created = e.value(codec.Timestamp(expires)), e.value(codec.Timestamp(d.Enqueued))
}

func explainDeadLetter(p *message.Parts, d *jms.Delivery, e *encoder) {
	for i, property := range p.Application {
		// The Go SDK panics unless these are strings.
		if name := property.Name(); string(name) == jms.ReasonProperty || string(name) == jms.DescriptionProperty {
			p.Application[i].Value = e.value(property.Value.String())
		}
	}
	// A property of this name that the sender set is the sender's own.
	if source := message.ChangedProperty(d.Changes, jms.SourceProperty); source != nil {
		p.Application = p.Application.Without(jms.SourceProperty)
		p.Annotations = append(p.Annotations, e.annotation(sourceAnnotation, source.String()))
	}
}
