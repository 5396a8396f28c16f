package nats

import (
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"jetbus/bridge/internal/textual"
)

// The headers that are no property.
const (
	hdrContentType     = "Content-Type"
	hdrContentEncoding = "Content-Encoding"

	ownPrefix        = "Jetbus-"
	hdrBodyEncoding  = "Jetbus-Body-Encoding"
	hdrBodyType      = "Jetbus-Body-Type"
	hdrCorrelationID = "Jetbus-Correlation-Id"
	hdrExpires       = "Jetbus-Expires"
	hdrGroupID       = "Jetbus-Group-Id"
	hdrGroupSequence = "Jetbus-Group-Seq"
	hdrMessageID     = "Jetbus-Message-Id"
	hdrPersistent    = "Jetbus-Persistent"
	hdrPriority      = "Jetbus-Priority"
	hdrReplyTo       = "Jetbus-Reply-To"
	hdrTimestamp     = "Jetbus-Timestamp"
	hdrTopic         = "Jetbus-Topic"
	hdrTrail         = "Jetbus-Trail"
	hdrType          = "Jetbus-Type"
	// propertyPrefix lets a property have a name that a header has taken, or cannot have.
	propertyPrefix = "Jetbus-Property-"

	// serverPrefix begins the headers that instruct a server, or come from one.
	serverPrefix = "Nats-"
)

// How NATS reports an error in an answer. These are properties like any other.
const (
	hdrStatus           = "Status"
	hdrDescription      = "Description"
	hdrServiceError     = "Nats-Service-Error"
	hdrServiceErrorCode = "Nats-Service-Error-Code"
)

var fields = map[string]textual.Field{
	hdrContentType: textual.ContentType, hdrContentEncoding: textual.ContentEncoding, hdrType: textual.Type,
	hdrGroupID: textual.GroupID, hdrGroupSequence: textual.GroupSequence, hdrPersistent: textual.Persistent,
	hdrPriority: textual.Priority, hdrTimestamp: textual.Timestamp, hdrExpires: textual.Expires,
}

var bodies = textual.Bodies{TypeHeader: hdrBodyType, EncodingHeader: hdrBodyEncoding}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// isReserved reports whether a header, in any case, is not the property of that name.
func isReserved(name string) bool {
	return hasPrefixFold(name, ownPrefix) || strings.EqualFold(name, hdrContentType) || strings.EqualFold(name, hdrContentEncoding) ||
		(hasPrefixFold(name, serverPrefix) && name != hdrServiceError && name != hdrServiceErrorCode)
}

// unfitForName has what nats.go refuses, which is a little more than the protocol does.
func unfitForName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// headerOf returns the header that carries a property.
func headerOf(property string) string {
	if property == "" || isReserved(property) || strings.ContainsFunc(property, unfitForName) {
		return propertyPrefix + percentEncode(property, unfitForName)
	}
	return property
}

// propertyOf reverses [headerOf].
func propertyOf(header string) (property string, ok bool) {
	if ok = !isReserved(header); hasPrefixFold(header, propertyPrefix) {
		ok, header = true, header[len(propertyPrefix):]
		if plain, err := url.PathUnescape(header); err == nil {
			header = plain
		}
	}
	return validText(header), ok
}

// A value that a header cannot carry intact is one encoded word of RFC 2047.
// Package mime would leave white space at the ends bare, where clients trim it.
const (
	wordOpening = "=?utf-8?b?"
	wordEnd     = "?="
)

func encodeValue(value string) string {
	if strings.TrimSpace(value) == value && !strings.HasPrefix(value, wordOpening) &&
		!strings.ContainsFunc(value, unicode.IsControl) && utf8.ValidString(value) {
		return value
	}
	return wordOpening + base64.StdEncoding.EncodeToString([]byte(value)) + wordEnd
}

func decodeValue(value string) string {
	if rest, ok := strings.CutPrefix(value, wordOpening); ok && strings.HasSuffix(rest, wordEnd) {
		if plain, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(rest, wordEnd)); err == nil {
			value = string(plain)
		}
	}
	return validText(value)
}

// validText keeps out of a message what no AMQP client could decode.
func validText(s string) string { return strings.ToValidUTF8(s, string(utf8.RuneError)) }
