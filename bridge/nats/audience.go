package nats

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
	"jetbus/jms/message"
)

const (
	// publishCost is about what it takes to map and publish a message.
	publishCost = 10 * time.Microsecond
	// minBurst is the fewest messages of one topic that are worth a question.
	minBurst = 32
	// restFactor times as long as a question took in vain passes before the next.
	restFactor = 20
)

// audience spares a feed the bursts of topics that nobody reads.
//
// No client can see subscriptions, but it can have the server trace a message
// without delivering it. The question is asked after the burst was taken, so to
// drop that is the same as to have published it at that moment. In doubt, it is published.
type audience struct {
	*sender
	inbox   string
	reports chan *nats.Msg
	asked   int
	rest    time.Time
}

func newAudience(ctx context.Context, s *sender) (*audience, error) {
	a := &audience{sender: s, inbox: s.nc.NewInbox() + ".", reports: make(chan *nats.Msg, maxBatch)}
	_, err := subscribed(ctx, s.nc, a.inbox+"*", func() (*nats.Subscription, error) { return s.nc.ChanSubscribe(a.inbox+"*", a.reports) })
	return a, err
}

// heard returns the deliveries of a batch that may have a subscriber.
func (a *audience) heard(batch []jms.Delivery) []jms.Delivery {
	start := time.Now()
	if len(batch) < minBurst || start.Before(a.rest) {
		return batch
	}
	topics, counts := make([][]byte, len(batch)), map[string]*int{}
	for i := range batch {
		view := message.ViewOf(batch[i].Encoded, batch[i].Changes, 0)
		if topics[i] = view.At(message.ToPlace).Field().Text; counts[string(topics[i])] == nil {
			counts[string(topics[i])] = new(int)
		}
		*counts[string(topics[i])]++
	}
	asked := time.Now()
	unread := a.unread(counts, time.Duration(len(batch))*publishCost)
	var kept []jms.Delivery
	for i := range batch {
		if !unread[string(topics[i])] {
			kept = append(kept, batch[i])
		}
	}
	if saved := time.Duration(len(batch)-len(kept)) * publishCost; saved <= time.Since(asked) {
		a.rest = time.Now().Add(restFactor * min(time.Since(start), maxBatch*publishCost))
	}
	return kept
}

// unread returns the topics with a burst that the server, within the wait, reports no subscriber for.
func (a *audience) unread(counts map[string]*int, wait time.Duration) map[string]bool {
	for range len(a.reports) { // late ones
		<-a.reports
	}
	questions, unread := map[string]string{}, map[string]bool{}
	for topic, count := range counts {
		if *count < minBurst {
			continue
		}
		a.asked++
		inbox := a.inbox + strconv.Itoa(a.asked)
		if a.nc.PublishMsg(traceOnly(a.subjectFor(topic), inbox)) != nil {
			return nil
		}
		questions[inbox] = topic
	}
	for timeout := time.After(wait); len(questions) > 0; {
		select {
		case <-timeout:
			return unread
		case report := <-a.reports:
			if topic, ok := questions[report.Subject]; ok {
				unread[topic] = wentNowhere(report.Data)
				delete(questions, report.Subject)
			}
		}
	}
	return unread
}

// wentNowhere reports whether a trace has only the publisher's own connection in it.
// Those of other servers, which the message was passed to, have a link.
func wentNowhere(report []byte) bool {
	var trace struct {
		Events []struct {
			Type      string
			Kind, CID uint64
		}
	}
	if json.Unmarshal(report, &trace) != nil || len(trace.Events) == 0 {
		return false
	}
	const client = 0
	for i, e := range trace.Events {
		if e.Kind != client || e.CID != trace.Events[0].CID || (i > 0 && e.Type != "eg") {
			return false
		}
	}
	return true
}
