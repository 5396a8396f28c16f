package stomp

import (
	"strings"

	"jetbus/bridge/internal/textual"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// mapJSON is ActiveMQ's transformation between JSON and a MapMessage.
const mapJSON = "jms-map-json"

var bodies = textual.Bodies{TypeHeader: hdrBodyType, EncodingHeader: hdrBodyEncoding, Unwrap: unwrapXStream}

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

// setBody also goes by the content type. The ActiveMQs go by content-length
// alone, but most clients send that with text too.
func setBody(d *message.Draft, f *frame.Frame) error {
	h := headerReader{Frame: f}
	_, counted := f.Lookup(frame.ContentLength)
	body := textual.Body{Data: f.Body, Type: f.Get(hdrBodyType), Encoding: f.Get(hdrBodyEncoding), IsJSON: h.wantsJSON(), LooksLikeText: !counted}
	if h.err != nil {
		return h.err
	}
	return bodies.Set(d, body)
}

func wrapXStream(value any) any {
	if entries, isMap := value.(codec.Map); isMap {
		return toXStream(entries)
	}
	return value
}

func unwrapXStream(object codec.Map) (_ codec.Map, wrapped bool, err error) {
	entries, wrapped := xstreamEntries(object)
	if wrapped {
		object, err = fromXStream(entries)
	}
	return object, wrapped, err
}

// jsonBody returns a map or a stream as JSON, and otherwise nil.
//
// A subscriber that asks for a transformation was written for ActiveMQ, which
// has its own shape for maps. But it passes a plain object on as it came, and
// stomp-php counts on that.
func jsonBody(m *message.Received, xstream bool) []byte {
	if xstream && m.Body.Type == message.MapBody && m.Properties.ContentType != textual.JSONType {
		return textual.JSON(m.Body, wrapXStream)
	}
	return textual.JSON(m.Body, nil)
}
