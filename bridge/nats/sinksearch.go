package nats

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// maxSearch is how many messages on its subject a sink reads to find those in doubt.
const maxSearch = 10_000

// search returns the entity's sequence numbers of the messages that the stream has after the bookmark.
func (s *sink) search(ctx context.Context) (found []uint64, _ error) {
	for after, left := s.done, maxSearch; after < s.stream.State.LastSeq && left > 0; left-- {
		m, err := s.nextAfter(ctx, after)
		if m == nil {
			return found, err
		}
		header, _ := nats.DecodeHeadersMsg(m.Header) // what has none, or a bad one, is another's
		if text, ours := strings.CutPrefix(header.Get(nats.MsgIdHdr), s.idPrefix); ours {
			sequence, _ := strconv.ParseUint(text, 10, 64) // and no message has the number zero
			found = append(found, sequence)
		}
		after = m.Sequence
	}
	return found, nil
}

// nextAfter returns the next message on the sink's subject, or nil. It asks the stream's
// leader, where the client's GetMsg may ask a replica that is behind.
func (s *sink) nextAfter(ctx context.Context, sequence uint64) (*server.StoredMsg, error) {
	request := server.JSApiMsgGetRequest{Seq: sequence + 1, NextFor: s.route.To.Subject}
	if s.stream.Config.SubjectTransform != nil {
		request.NextFor = ">"
	}
	body, _ := json.Marshal(request)
	m, err := exchange(ctx, &s.streamEnd, func(ctx context.Context) (*server.StoredMsg, error) {
		reply, err := s.js.Conn().RequestWithContext(ctx, s.api+"STREAM.MSG.GET."+s.name, body)
		if err != nil {
			return nil, unavailable(err)
		}
		var answer struct {
			Error   *jetstream.APIError
			Message *server.StoredMsg
		}
		if err := json.Unmarshal(reply.Data, &answer); err != nil || answer.Error == nil {
			return answer.Message, err
		}
		return nil, answer.Error
	})
	if apiCode(err) == server.JSNoMessageFoundErr {
		return nil, nil
	}
	return m, err
}
