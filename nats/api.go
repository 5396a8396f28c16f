package nats

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// api returns the subject of a request that nats.go has no call for.
func (s *Substrate) api(request string) string {
	if s.domain != "" {
		return "$JS." + s.domain + ".API." + request
	}
	return jetstream.DefaultAPIPrefix + request
}

// fromLeader returns a message as the stream's leader has it, or nil. nats.go
// would ask any replica, which may be behind.
func (s *Substrate) fromLeader(ctx context.Context, stream string, which server.JSApiMsgGetRequest) (*server.StoredMsg, error) {
	request, err := json.Marshal(which)
	if err != nil {
		return nil, err
	}
	reply, err := s.conn.RequestWithContext(ctx, s.api("STREAM.MSG.GET."+stream), request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Message *server.StoredMsg
		Error   *jetstream.APIError
	}
	if err = json.Unmarshal(reply.Data, &answer); answer.Error != nil && !refusedWith(answer.Error, server.JSNoMessageFoundErr) {
		err = answer.Error
	}
	return answer.Message, err
}

func refusedWith(err error, codes ...server.ErrorIdentifier) bool {
	return slices.Contains(codes, errorCode(err))
}
