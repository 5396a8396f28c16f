package stomp

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// bodyTypeNames are the values of amq-msg-type.
var bodyTypeNames = [...]string{
	message.NoBody:     "none",
	message.ObjectBody: "object",
	message.MapBody:    "map",
	message.BytesBody:  "bytes",
	message.StreamBody: "stream",
	message.TextBody:   "text",
}

const (
	jsonType = "application/json"
	// mapJSON is ActiveMQ's transformation between JSON and a MapMessage.
	mapJSON = "jms-map-json"
	// amqpEncoding is the one value of hdrBodyEncoding.
	amqpEncoding = "amqp"
)

// wantsJSON reads the transformation header.
func (h *headerReader) wantsJSON() bool {
	switch name := h.Get(hdrTransformation); strings.ToLower(name) {
	case "", "jms-byte":
	case mapJSON, "jms-json":
		return true
	default:
		h.fail(jms.Errorf(jms.NotImplemented, "the transformation %.40q is not supported: a map is JSON, by %s, and an object stays bytes", name, mapJSON))
	}
	return false
}

// setBody gives a draft the body of a SEND, and the content type that a JMS client needs to read it.
func setBody(d *message.Draft, f *frame.Frame) error {
	h := headerReader{Frame: f}
	isJSON := h.wantsJSON() && f.Get(hdrBodyType) == ""
	bodyType, err := bodyTypeOf(f)
	d.Body = message.Body{Type: bodyType, Data: f.Body}
	switch encoding := f.Get(hdrBodyEncoding); {
	case h.err != nil || err != nil:
		return cmp.Or(h.err, err)
	case encoding == amqpEncoding:
		d.Body.Encoded = true
	case encoding != "":
		return jms.Errorf(jms.Invalid, "%s must be %s, not %.40q", hdrBodyEncoding, amqpEncoding, encoding)
	case isJSON || bodyType == message.MapBody || bodyType == message.StreamBody:
		return setStructure(d)
	case bodyType == message.ObjectBody:
		d.Properties.ContentType = message.SerializedObject
	case bodyType == message.NoBody && len(f.Body) > 0:
		return jms.Errorf(jms.Invalid, "%s is none, but the frame has a body", hdrBodyType)
	case bodyType == message.TextBody && !utf8.Valid(f.Body):
		return jms.Errorf(jms.Invalid, "the body is not UTF-8, so it cannot be text: send it with %s:bytes", hdrBodyType)
	}
	return nil
}

// bodyTypeOf also goes by the content type. The ActiveMQs go by content-length
// alone, but most clients send that with text too.
func bodyTypeOf(f *frame.Frame) (message.BodyType, error) {
	if declared := f.Get(hdrBodyType); declared != "" {
		i := slices.Index(bodyTypeNames[:], strings.ToLower(declared))
		if i < 0 {
			return 0, jms.Errorf(jms.Invalid, "%s must be text, bytes, map, stream, object or none, not %.40q", hdrBodyType, declared)
		}
		return message.BodyType(i), nil
	}
	_, counted := f.Lookup(frame.ContentLength)
	switch contentType := f.Get(hdrContentType); {
	case contentType == message.SerializedObject:
		return message.ObjectBody, nil
	case (!counted || message.IsText(contentType)) && utf8.Valid(f.Body):
		return message.TextBody, nil
	}
	return message.BytesBody, nil
}

// setStructure makes a map or a stream of JSON. The content type remembers a map that came as a plain object.
func setStructure(d *message.Draft) error {
	value, err := message.ParseJSON(d.Body.Data)
	if err != nil {
		return err
	}
	declared := d.Body.Type
	d.Properties.ContentType = jsonType
	switch value := value.(type) {
	case []any:
		if d.Body = message.StreamOf(value); declared != message.MapBody {
			return nil
		}
	case codec.Map:
		if entries, ok := xstreamEntries(value); ok {
			value, err = fromXStream(entries)
			d.Properties.ContentType = ""
		}
		if d.Body = message.MapOf(value); declared != message.StreamBody {
			return err
		}
	}
	return jms.Errorf(jms.Invalid, "the body of a map must be a JSON object, and that of a stream a JSON array")
}

// jsonBody returns a map or a stream as JSON, and otherwise nil.
//
// A subscriber that asks for a transformation was written for ActiveMQ, which
// has its own shape for maps. But it passes a plain object on as it came, and
// stomp-php counts on that.
func jsonBody(m *message.Received, xstream bool) []byte {
	value, ok := m.Body.Structure()
	if !ok {
		return nil
	}
	if entries, isMap := value.(codec.Map); isMap && xstream && m.Properties.ContentType != jsonType {
		value = toXStream(entries)
	}
	return message.AppendJSON(nil, value)
}
