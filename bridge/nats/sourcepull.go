package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"jetbus/jms"
)

const (
	// pullBytes bounds a batch, unless one message is larger.
	pullBytes = 4 << 20
	// pullWait is how long a pull waits for its first message.
	pullWait = replyLimit / 2
)

// pulled is a message from a stream.
type pulled struct {
	*nats.Msg
	sequence, pending uint64
	time              jms.Time
}

func (r *reader) pullSubject() string {
	return r.api + "CONSUMER.MSG.NEXT." + r.name + "." + r.consumer
}

// pull returns the messages that are there, or else waits a while for one. The
// client's own ways to pull wait for a full batch, or hide that messages were lost.
func (r *reader) pull(ctx context.Context) (batch []pulled, _ error) {
	if r.broken == nil {
		batch, r.broken = exchange(ctx, r.streamEnd, r.request)
	}
	if len(batch) > 0 {
		return batch, nil
	}
	return nil, r.broken
}

// request returns the messages that came before a failure too.
func (r *reader) request(ctx context.Context) (batch []pulled, _ error) {
	request := server.JSApiConsumerGetNextRequest{Batch: maxBatch, MaxBytes: pullBytes, NoWait: true, Expires: pullWait}
	if r.oversized {
		request.Batch, request.MaxBytes, r.oversized = 1, 0, false
	}
	// A channel, since NextMsg takes a stored message with the header "Status: 503" for an error.
	nc, messages := r.js.Conn(), make(chan *nats.Msg, request.Batch+1)
	inbox, err := nc.ChanSubscribe(nc.NewInbox(), messages)
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }() // which fails only if the connection is closed
	body, _ := json.Marshal(request)
	if err := nc.PublishRequest(r.pullSubject(), inbox.Subject, body); err != nil {
		return nil, err
	}
	for size := 0; len(batch) < request.Batch && size < pullBytes; {
		select {
		case <-ctx.Done():
			return batch, ctx.Err()
		case m := <-messages:
			if m.Reply == "" {
				return batch, r.status(m, len(batch))
			}
			md, err := m.Metadata()
			if r.delivered++; err != nil || md.Sequence.Consumer != r.delivered {
				return batch, errors.New("a message from the stream was lost on its way, or went to another reader")
			}
			batch, size = append(batch, pulled{m, md.Sequence.Stream, md.NumPending, jms.TimeOf(md.Timestamp)}), size+m.Size()
		}
	}
	return batch, nil
}

// status reads the message that ends a pull, after so many others.
func (r *reader) status(m *nats.Msg, count int) error {
	switch code, description := m.Header.Get(hdrStatus), m.Header.Get(hdrDescription); {
	case code == "404" || code == "408":
	case code == noResponders:
		return errors.New("the route's consumer is gone")
	case description == "Message Size Exceeds MaxBytes":
		r.oversized = count == 0
	default:
		return fmt.Errorf("the route's consumer answers %.100s %.100s", code, description)
	}
	return nil
}

// acknowledge need not wait: a message that comes again is known by the bookmark.
func (r *reader) acknowledge(batch []pulled) error {
	for i := 0; r.durable() && i < len(batch); i++ {
		if err := batch[i].Ack(); err != nil {
			return err
		}
	}
	return nil
}
