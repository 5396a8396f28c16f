package message

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"jetbus/jms/message/codec"
)

// ID is an encoded message id or correlation id: a string, ulong, uuid or
// binary. JMS knows ids only as text, and marks the other types with a prefix.
type ID []byte

const (
	idPrefix       = "ID:"
	uuidPrefix     = "ID:AMQP_UUID:"
	ulongPrefix    = "ID:AMQP_ULONG:"
	binaryPrefix   = "ID:AMQP_BINARY:"
	stringPrefix   = "ID:AMQP_STRING:"
	noPrefixPrefix = "ID:AMQP_NO_PREFIX:"
)

// ParseID reverses [ID.JMSMessageID] and [ID.JMSCorrelationID], so that a reply
// carries the very id of its request. Any other text is a string id as it stands.
func ParseID(text string) ID {
	if text == "" {
		return nil
	}
	switch prefix, rest := cutTypePrefix(text); prefix {
	case stringPrefix, noPrefixPrefix:
		text = rest
	case ulongPrefix:
		if n, err := strconv.ParseUint(rest, 10, 64); err == nil {
			return codec.AppendUlong(nil, n)
		}
	case binaryPrefix:
		if b, err := hex.DecodeString(rest); err == nil {
			return codec.AppendBinary(nil, b)
		}
	case uuidPrefix:
		if u, ok := codec.ParseUUID(rest); ok {
			return codec.AppendValue(nil, u)
		}
	}
	return codec.AppendString(make([]byte, 0, len(text)+2), text)
}

// JMSMessageID renders the id as a message id, which always starts with "ID:".
// An id that is absent, or of no id type, is empty.
func (id ID) JMSMessageID() string {
	text := id.JMSCorrelationID()
	if text == "" || strings.HasPrefix(text, idPrefix) {
		return text
	}
	return noPrefixPrefix + text
}

// JMSCorrelationID renders the id as a correlation id, which may be any text.
// An id that is absent, or of no id type, is empty.
func (id ID) JMSCorrelationID() string {
	switch r := codec.NewReader(id); r.Type() {
	case codec.TypeString, codec.TypeSymbol:
		text := r.Text()
		if prefix, _ := cutTypePrefix(text); prefix != "" {
			return stringPrefix + text
		}
		return text
	case codec.TypeUlong:
		return ulongPrefix + strconv.FormatUint(r.Ulong(), 10)
	case codec.TypeBinary:
		return fmt.Sprintf("%s%X", binaryPrefix, r.Binary())
	case codec.TypeUUID:
		return uuidPrefix + Value(id).String()
	default:
		return ""
	}
}

// AsCorrelationID returns how a text reads once a JMS client has set it as a
// correlation id. A responder copies the request's message id, and that loses
// the prefix which only message ids are shown with.
func AsCorrelationID(text string) string {
	if rest, ok := strings.CutPrefix(text, noPrefixPrefix); ok && !strings.HasPrefix(rest, idPrefix) {
		return rest
	}
	return text
}

// Key is the hash by which an index knows an id's text. Only the empty text has
// the key zero. It is part of the journal format.
func Key(text []byte) uint32 {
	if len(text) == 0 {
		return 0
	}
	return max(crc32.ChecksumIEEE(text), 1)
}

// key returns the [Key] of [ID.JMSCorrelationID], which most ids give without a copy.
func (id ID) key() uint32 {
	if len(id) == 0 {
		return 0
	}
	if r := codec.NewReader(id); r.Type() == codec.TypeString {
		if text := r.TextBytes(); !bytes.HasPrefix(text, []byte(idPrefix+"AMQP_")) {
			return Key(text)
		}
	}
	return Key([]byte(id.JMSCorrelationID()))
}

func cutTypePrefix(text string) (prefix, rest string) {
	for _, prefix := range [...]string{uuidPrefix, ulongPrefix, binaryPrefix, stringPrefix, noPrefixPrefix} {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return prefix, rest
		}
	}
	return "", text
}
