package nats

import (
	"context"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// call makes a request of the core.
func call(ctx context.Context, core *broker.Broker, r broker.Request) (*broker.Answer, error) {
	return core.Call(ctx, broker.Self, r)
}

func getBookmark(ctx context.Context, core *broker.Broker, name string) (jms.Bookmark, error) {
	answer, err := call(ctx, core, broker.GetBookmark{Name: name})
	if err != nil {
		return jms.Bookmark{}, err
	}
	return answer.Bookmarks[0], nil
}

func setBookmark(ctx context.Context, core *broker.Broker, mark jms.Bookmark) error {
	_, err := call(ctx, core, broker.SetBookmark{Bookmark: mark})
	return err
}

func describe(ctx context.Context, core *broker.Broker, a jms.Address) (jms.Description, error) {
	answer, err := call(ctx, core, broker.Describe{Address: a})
	if err != nil {
		return jms.Description{}, err
	}
	return answer.Entities[0], nil
}

func setStatus(ctx context.Context, core *broker.Broker, a jms.Address, status jms.Status) error {
	_, err := call(ctx, core, broker.Update{Address: a, Change: func(s jms.Settings) (jms.Settings, error) {
		s.Status = status
		return s, nil
	}})
	return err
}
