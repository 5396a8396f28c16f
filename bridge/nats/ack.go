package nats

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
	"jetbus/jms/message"
)

// pubAck is JetStream's answer to a publisher.
type pubAck struct {
	Error *jetstream.APIError `json:"error,omitempty"`
	jetstream.PubAck
}

func (a pubAck) to(inbox string) *nats.Msg {
	data, _ := json.Marshal(a) // it has only text and numbers
	return &nats.Msg{Subject: inbox, Data: data}
}

func (b *bridge) ack(inbox string, number uint64, duplicate bool) *nats.Msg {
	return pubAck{PubAck: jetstream.PubAck{Stream: b.cfg.StreamPrefix, Sequence: number, Duplicate: duplicate}}.to(inbox)
}

func (b *bridge) nak(inbox string, err error) *nats.Msg {
	e := &jetstream.APIError{Code: http.StatusBadRequest, ErrorCode: jetstream.JSErrCodeBadRequest, Description: err.Error()}
	switch jms.CodeOf(err) {
	case jms.NotFound:
		e.Code, e.ErrorCode = http.StatusNotFound, jetstream.JSErrCodeStreamNotFound
	case jms.TooLarge:
		e.ErrorCode = jetstream.ErrorCode(server.JSStreamMessageExceedsMaximumErr)
	case jms.LimitExceeded, jms.Disabled:
		e.Code, e.ErrorCode = http.StatusServiceUnavailable, jetstream.ErrorCode(server.JSStreamStoreFailedF)
	}
	return pubAck{Error: e, PubAck: jetstream.PubAck{Stream: b.cfg.StreamPrefix}}.to(inbox)
}

// streamOnly begin the headers that ask for what only a stream can do. To ignore one would change the outcome.
var streamOnly = []string{"Nats-Expected-", "Nats-Rollup", "Nats-Batch-", "Nats-Schedule", "Nats-Incr"}

func refuseStreamOnly(h nats.Header) error {
	for name := range h {
		if h.Get(hdrTrail) != "" && (name == nats.ExpectedStreamHdr || strings.HasPrefix(name, "Nats-Batch-")) {
			continue // a sink wrote it, and an application has copied it from the stream
		}
		if slices.ContainsFunc(streamOnly, func(prefix string) bool { return hasPrefixFold(name, prefix) }) {
			return jms.Errorf(jms.NotImplemented, "the header %.100s needs a stream: a queue or topic takes only %s and %s",
				name, jetstream.MsgIDHeader, jetstream.MsgTTLHeader)
		}
	}
	return nil
}

// obey gives a draft what the headers of a JetStream publisher ask for.
func obey(h nats.Header, d *message.Draft) error {
	if id := h.Get(jetstream.MsgIDHeader); id != "" {
		setProperty(d, message.DuplicateProperty, id)
	}
	text := h.Get(jetstream.MsgTTLHeader)
	if text == "" || text == "never" {
		return nil
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	ttl, err := time.ParseDuration(text)
	if err != nil || ttl < 0 {
		return jms.Errorf(jms.Invalid, "%s must be a duration such as 90s, not %.40q", jetstream.MsgTTLHeader, h.Get(jetstream.MsgTTLHeader))
	}
	if ttl > 0 {
		d.Properties.AbsoluteExpiry = jms.Earlier(d.Properties.AbsoluteExpiry, jms.TimeOf(time.Now().Add(ttl)))
	}
	return nil
}
