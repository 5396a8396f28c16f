package rest

import (
	"time"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
	"jetbus/jms/message"
)

const (
	// workTime is how long a request goes on asking for the broker's next step.
	workTime = time.Second

	defaultPeekCount, maxPeekCount = 50, 250
	defaultPeekBody                = 64 << 10
	// maxPageBytes of bodies and properties end a page.
	maxPageBytes = 16 << 20
	// maxSelection has room for [jms.MaxSequences] numbers.
	maxSelection = 4 << 20
)

// ofDeadLetters turns a route to the dead-letter queue of the entity in its path.
func ofDeadLetters(serve func(*exchange) (any, error)) func(*exchange) (any, error) {
	return func(x *exchange) (any, error) {
		x.address.DeadLetter = true
		return serve(x)
	}
}

func (x *exchange) decodeMessage(limit int) (m message.Message, err error) {
	var out api.Outgoing
	if err := x.decode(&out, int64(limit)); err != nil {
		return m, err
	}
	return build(&out, x.address, jms.TimeOf(time.Now()))
}

func send(x *exchange) (any, error) {
	if err := x.permitLargeBody(access.Send); err != nil {
		return nil, err
	}
	m, err := x.decodeMessage(maxBody + 2*x.core.MaxMessageSize()) // with room for base64 and escapes
	if err != nil {
		return nil, err
	}
	answer, err := x.call(broker.Publish{Address: x.address, Message: m})
	if err == nil && answer.Count == 0 {
		x.w.Header().Set("Jetbus-Duplicate", "true")
	}
	return nil, err
}

func peek(x *exchange) (any, error) {
	q := &x.query
	page := api.Messages{Items: []api.Message{}, Next: q.sequence("from")}
	count, bodyLimit := q.number("count", defaultPeekCount, 1, maxPeekCount), q.size("max-body", defaultPeekBody)
	if q.err != nil {
		return nil, q.err
	}
	for began, room := time.Now(), maxPageBytes; ; {
		answer, err := x.call(broker.Browse{Address: x.address, From: page.Next, Count: count - len(page.Items), Selector: q.Get("selector")})
		if err != nil {
			return nil, err
		}
		for i := range answer.Shown {
			m := messageOf(&answer.Shown[i], bodyLimit)
			page.Items, room = append(page.Items, m), room-len(m.Properties)-min(m.Size, bodyLimit)
		}
		if page.Next = answer.Next; page.Next == 0 || len(page.Items) >= count || room <= 0 || time.Since(began) >= workTime {
			return page, nil
		}
	}
}

func purge(x *exchange) (any, error) {
	return x.work("purged messages", func(s jms.Selection, _ string) broker.Request { return broker.Purge{Address: x.address, Selection: s} })
}

func resubmit(x *exchange) (any, error) {
	return x.work("resubmitted dead letters", func(s jms.Selection, _ string) broker.Request {
		return broker.Resubmit{Address: x.address, Selection: s}
	})
}

func deadLetter(x *exchange) (any, error) {
	return x.work("dead-lettered messages", func(s jms.Selection, reason string) broker.Request {
		return broker.DeadLetter{Address: x.address, Selection: s, Reason: reason}
	})
}

// work takes steps on the selection in the body, for up to workTime.
func (x *exchange) work(what string, step func(s jms.Selection, reason string) broker.Request) (any, error) {
	var body api.Selection
	if err := x.decode(&body, maxSelection); err != nil {
		return nil, err
	}
	if body.Sequences != nil && len(body.Sequences) == 0 {
		return nil, definition.Errorf("sequences", "is empty: leave it out to select all messages")
	}
	done := api.Progress{Cursor: body.Cursor}
	var err error
	steps := 0
	for began := time.Now(); steps == 0 || done.Cursor != "" && time.Since(began) < workTime; steps++ {
		var answer *broker.Answer
		if answer, err = x.call(step(jms.Selection{Selector: body.Selector, Sequences: body.Sequences, Cursor: done.Cursor}, body.Reason)); err != nil {
			break
		}
		done = done.Then(api.Progress(answer.Progress))
	}
	if steps > 0 && jms.CodeOf(err) != jms.TimedOut {
		err = nil // what was done has to be told, and the next request meets the refusal
	}
	return done, x.audit(err, what, "count", done.Count, "selector", body.Selector, "sequences", len(body.Sequences))
}
