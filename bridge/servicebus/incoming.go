package servicebus

import (
	"crypto/rand"
	"encoding/hex"
	"math"
	"slices"
	"time"

	"jetbus/bridge/amqp"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

const (
	// batchFormat marks a delivery each of whose data sections is a whole message.
	batchFormat = 0x80013700
	// maxBatch limits the messages of a batch. More than that do not fit batchSize.
	maxBatch = 100_000

	// forever is the lifetime, in milliseconds, from which a message never expires.
	forever = 1000 * 365 * 24 * 60 * 60 * 1000
)

func (dialect) Incoming(format uint32, payload []byte) (s broker.Send, err error) {
	switch format {
	case 0:
		s.Message, err = incoming(payload, false)
	case batchFormat:
		s.Batch, err = batchOf(payload)
	default:
		err = amqp.ErrFormat(format)
	}
	return s, err
}

func batchOf(payload []byte) (batch []message.Message, err error) {
	envelope, err := parse(payload)
	if err != nil {
		return nil, err
	}
	for encoded := range envelope.DataSections() {
		if batch, err = appendIncoming(batch, encoded); err != nil {
			return nil, err
		}
	}
	if batch == nil {
		return nil, jms.Errorf(jms.Malformed, "a batch must have a data section for each of its messages, and has none")
	}
	return batch, nil
}

// appendIncoming adds a message that came inside another.
func appendIncoming(batch []message.Message, encoded []byte) ([]message.Message, error) {
	if len(batch) == maxBatch {
		return nil, jms.Errorf(jms.TooLarge, "a batch may have at most %d messages", maxBatch)
	}
	m, err := incoming(encoded, true)
	if err != nil {
		return nil, jms.Errorf(jms.CodeOf(err), "message %d of the batch: %v", len(batch)+1, err)
	}
	return append(batch, m), nil
}

// incoming returns a message that means in plain AMQP what its sender meant.
// One that shares its bytes with others is copied, so that it does not keep them in memory.
func incoming(encoded []byte, shared bool) (message.Message, error) {
	m, err := parse(encoded)
	if err != nil {
		return m, err
	}
	p := message.PartsOf(m.Encoded())
	if !shared && p.MessageID != nil && p.AbsoluteExpiry == nil && p.Header.TTL != math.MaxUint32 &&
		p.Header.Priority == message.DefaultPriority && !slices.ContainsFunc(p.Annotations, isBrokers) {
		return m, nil
	}
	var e encoder
	p.DeliveryAnnotations = message.DeliveryAnnotationsOf(m.Encoded())
	p.Annotations = slices.DeleteFunc(p.Annotations, isBrokers)
	if p.Header.Priority != message.DefaultPriority {
		p.Annotations = append(p.Annotations, e.annotation(priorityAnnotation, p.Header.Priority))
		p.Header.Priority = message.DefaultPriority
	}
	if p.MessageID == nil {
		var id [16]byte
		rand.Read(id[:])
		p.MessageID = e.value(hex.EncodeToString(id[:]))
	}
	lifetime := timeOf(p.AbsoluteExpiry) - timeOf(p.Created)
	p.AbsoluteExpiry = nil
	// A time to live that overflows the header is told by the two times, if at all.
	if p.Header.TTL == math.MaxUint32 {
		if p.Header.TTL = 0; p.Created != nil && lifetime >= math.MaxUint32 && lifetime < forever {
			p.AbsoluteExpiry = e.value(codec.Timestamp(m.DeliveryTime(jms.TimeOf(time.Now())) + lifetime))
		}
	}
	return message.Parse(p.Encode())
}

// parse also takes the sections in the order of the Python SDK.
func parse(encoded []byte) (message.Message, error) {
	m, err := message.Parse(encoded)
	if err != nil {
		if ordered := message.InOrder(encoded); ordered != nil {
			return message.Parse(ordered)
		}
	}
	return m, err
}

func timeOf(v message.Value) jms.Time {
	r := codec.NewReader(v)
	return jms.Time(r.Timestamp())
}
