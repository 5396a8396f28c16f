package client

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/cmd/jetbus/internal/exit"
)

// propertyPrefix makes a header a property, whatever its name.
const propertyPrefix = "jetbus-property-"

func toSTOMP(m *Outgoing) (*frame.Frame, error) {
	f := frame.New(frame.SEND,
		frame.ContentLength, strconv.Itoa(len(m.Body)),
		"amq-msg-type", "bytes",
		"persistent", "true",
		"priority", strconv.Itoa(int(m.Priority)),
		"correlation-id", m.CorrelationID,
		"reply-to", m.ReplyTo,
		"JMSXGroupID", m.Group,
		"type", m.Type,
	)
	f.Body = m.Body
	if m.isText() {
		f.Header.Set("amq-msg-type", "text")
	}
	if m.TTL > 0 {
		f.Header.Add("expiration", strconv.FormatInt(m.TTL.Milliseconds(), 10))
	}
	for name, value := range m.Properties {
		text, ok := value.(string)
		if !ok {
			return nil, exit.Errorf(exit.Usage, "over STOMP every property is text, and %q is not: use an amqp:// --url", name)
		}
		f.Header.Add(propertyPrefix+name, text)
	}
	return f, nil
}

func fromSTOMP(f *frame.Frame) *Incoming {
	m := &Incoming{DeliveryCount: 1, Properties: map[string]any{}}
	for i := range f.Header.Len() {
		m.setHeader(f.Header.GetAt(i))
	}
	var sections amqp.Message
	switch bodyType := f.Header.Get("amq-msg-type"); {
	case f.Header.Get("transformation") != "" && m.setJSON(f.Body) == nil:
	// What go-amqp cannot decode, a char or a decimal, is left as bytes and so cannot block its queue.
	case f.Header.Get("jetbus-body-encoding") == "amqp" && sections.UnmarshalBinary(f.Body) == nil:
		m.setBody(&sections)
	case bodyType == "text":
		m.Text = new(string(f.Body))
	case bodyType != "none":
		m.Bytes = f.Body
	}
	return m
}

// setJSON decodes a map or a list, so that it prints with sorted keys as it does over AMQP.
func (m *Incoming) setJSON(body []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return decoder.Decode(&m.Value)
}

func (m *Incoming) setHeader(name, value string) {
	n, _ := strconv.ParseInt(value, 10, 64)
	switch name {
	case "amqp-message-id":
		m.MessageID = value
	case "correlation-id":
		m.CorrelationID = value
	case "reply-to":
		m.ReplyTo = value
	case "type":
		m.Type = value
	case frame.ContentType:
		m.ContentType = value
	case "JMSXGroupID":
		m.GroupID = value
	case "priority":
		m.Priority = uint8(n)
	case "persistent":
		m.Persistent = value == "true"
	case "timestamp":
		m.Timestamp = instant(time.UnixMilli(n))
	case "expires":
		m.Expires = instant(time.UnixMilli(n))
	case "JMSXDeliveryCount":
		m.DeliveryCount = uint32(n)
	case frame.ContentLength, frame.Destination, frame.Subscription, frame.MessageId, frame.Ack,
		"redelivered", "amq-msg-type", "jetbus-body-encoding", "content-encoding", "JMSXGroupSeq", "JMSXUserID",
		"transformation", "jetbus-locked-until":
	default:
		m.Properties[strings.TrimPrefix(name, propertyPrefix)] = value
	}
}
