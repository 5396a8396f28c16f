package textual

import (
	"slices"
	"strings"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// BodyTypeNames are the values of [Bodies.TypeHeader].
var BodyTypeNames = [...]string{
	message.NoBody:     "none",
	message.ObjectBody: "object",
	message.MapBody:    "map",
	message.BytesBody:  "bytes",
	message.StreamBody: "stream",
	message.TextBody:   "text",
}

const (
	// JSONType is the content type of a map or a stream.
	JSONType = "application/json"
	// AMQPEncoding is the one value of [Bodies.EncodingHeader].
	AMQPEncoding = "amqp"
)

// Bodies is how a protocol describes a body.
type Bodies struct {
	// TypeHeader gives the JMS type, and EncodingHeader marks a body that is left in AMQP's encoding.
	TypeHeader, EncodingHeader string
	// Unwrap, if set, returns the map that a JSON object stands for: itself, unless it has a shape of the protocol's own.
	Unwrap func(codec.Map) (entries codec.Map, wrapped bool, err error)
}

// Body is a body as it arrives.
type Body struct {
	Data []byte
	// Type and Encoding are the values of those headers.
	Type, Encoding string
	// Without a Type, IsJSON makes it a map or a stream, and LooksLikeText makes it text whatever its content type.
	IsJSON, LooksLikeText bool
}

// Set gives a draft, which has its content type, the body and the content type that a JMS client needs to read it.
func (b *Bodies) Set(d *message.Draft, body Body) error {
	bodyType, err := b.typeOf(body, d.Properties.ContentType)
	d.Body = message.Body{Type: bodyType, Data: body.Data}
	switch {
	case err != nil:
		return err
	case body.Encoding == AMQPEncoding:
		d.Body.Encoded = true
	case body.Encoding != "":
		return jms.Errorf(jms.Invalid, "%s must be %s, not %.40q", b.EncodingHeader, AMQPEncoding, body.Encoding)
	case (body.IsJSON && body.Type == "") || bodyType == message.MapBody || bodyType == message.StreamBody:
		return b.setStructure(d)
	case bodyType == message.ObjectBody:
		d.Properties.ContentType = message.SerializedObject
	case bodyType == message.NoBody && len(body.Data) > 0:
		return jms.Errorf(jms.Invalid, "%s is none, but the message has a body", b.TypeHeader)
	case bodyType == message.TextBody && !utf8.Valid(body.Data):
		return jms.Errorf(jms.Invalid, "the body is not UTF-8, so it cannot be text: send it with %s:bytes", b.TypeHeader)
	}
	return nil
}

func (b *Bodies) typeOf(body Body, contentType string) (message.BodyType, error) {
	switch {
	case body.Type != "":
		i := slices.Index(BodyTypeNames[:], strings.ToLower(body.Type))
		if i < 0 {
			return 0, jms.Errorf(jms.Invalid, "%s must be text, bytes, map, stream, object or none, not %.40q", b.TypeHeader, body.Type)
		}
		return message.BodyType(i), nil
	case contentType == message.SerializedObject:
		return message.ObjectBody, nil
	case (body.LooksLikeText || message.IsText(contentType)) && utf8.Valid(body.Data):
		return message.TextBody, nil
	}
	return message.BytesBody, nil
}

// setStructure makes a map or a stream of JSON. The content type remembers a map that came as a plain object.
func (b *Bodies) setStructure(d *message.Draft) error {
	defer takeTurn(d.Body.Data)()
	value, err := message.ParseJSON(d.Body.Data)
	if err != nil {
		return err
	}
	declared := d.Body.Type
	d.Properties.ContentType = JSONType
	switch value := value.(type) {
	case []any:
		if d.Body = message.StreamOf(value); declared != message.MapBody {
			return nil
		}
	case codec.Map:
		if b.Unwrap != nil {
			var wrapped bool
			if value, wrapped, err = b.Unwrap(value); wrapped {
				d.Properties.ContentType = ""
			}
		}
		if d.Body = message.MapOf(value); declared != message.StreamBody {
			return err
		}
	}
	return jms.Errorf(jms.Invalid, "the body of a map must be a JSON object, and that of a stream a JSON array")
}
