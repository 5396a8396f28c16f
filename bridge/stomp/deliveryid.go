package stomp

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message"
)

// deliveryID is a MESSAGE's message-id and ack header. It names one delivery,
// so an ACK that comes late cannot settle the next delivery of its message.
type deliveryID struct {
	session              string
	subscription, number uint64
	// request is set for a message with a reply-to. Scripts for ActiveMQ quote
	// message-id in a reply, whose requestor expects its JMSMessageID. So this
	// holds a checksum of where the reply goes, and then that id.
	request string
}

// String uses no character that needs an escape, since clients differ on those.
func (id deliveryID) String() string {
	b := append(make([]byte, 0, 64), id.session...)
	b = strconv.AppendUint(append(b, '-'), id.subscription, 10)
	b = strconv.AppendUint(append(b, '-'), id.number, 10)
	if id.request != "" {
		b = append(append(b, '-'), id.request...)
	}
	return string(b)
}

func parseDeliveryID(text string) (deliveryID, bool) {
	session, rest, _ := strings.Cut(text, "-")
	if !isSession(session) {
		return deliveryID{}, false
	}
	first, rest, _ := strings.Cut(rest, "-")
	second, request, _ := strings.Cut(rest, "-")
	subscription, err1 := strconv.ParseUint(first, 10, 64)
	number, err2 := strconv.ParseUint(second, 10, 64)
	return deliveryID{session, subscription, number, request}, err1 == nil && err2 == nil
}

// requestOf returns a message's [deliveryID.request].
func requestOf(replyTo, id string) string {
	if replyTo == "" || id == "" || len(id) > maxRequestID {
		return ""
	}
	address, err := jms.ParseAddress(replyTo, jms.AnyKind)
	if err != nil {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(append(checksum(address.String()), id...))
}

// correlationID translates only in a reply. Elsewhere, the script may be waiting to see its own text again.
func correlationID(text, destination string) message.ID {
	if id, ok := parseDeliveryID(text); ok {
		request, _ := base64.RawURLEncoding.DecodeString(id.request)
		if requestID, isReply := strings.CutPrefix(string(request), string(checksum(destination))); isReply && utf8.ValidString(requestID) {
			text = requestID
		}
	}
	return message.ParseID(text)
}

func checksum(address string) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(address)))
}
