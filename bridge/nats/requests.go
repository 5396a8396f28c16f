package nats

import (
	"cmp"
	"container/list"
	"crypto/rand"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// request is a NATS request whose answers the bridge passes on. It has a temporary
// queue of its own, so a responder need not copy any id.
type request struct {
	inbox   string
	link    *broker.Link
	queue   jms.Address
	expires time.Time
	// It is at place in line, unless that is nil.
	line  *list.List
	place *list.Element
}

// requests has those that are open, each line in the order of its deadlines.
// One that was answered stays while there is room, since more answers may follow.
type requests struct{ waiting, answered list.List }

func (rs *requests) add(r *request, now time.Time) { r.join(&rs.waiting, now) }

func (rs *requests) noteAnswer(r *request, now time.Time) {
	if r.leave() {
		r.join(&rs.answered, now)
	}
}

func (r *request) join(line *list.List, now time.Time) {
	r.expires, r.line, r.place = now.Add(answerLimit), line, line.PushBack(r)
}

func (r *request) leave() (wasOpen bool) {
	if wasOpen = r.line != nil; wasOpen {
		r.line.Remove(r.place)
		r.line = nil
	}
	return wasOpen
}

// surplus returns the request that has to make room for another, or nil.
func (rs *requests) surplus() *request {
	if rs.waiting.Len()+rs.answered.Len() < maxRequests {
		return nil
	}
	return cmp.Or(rs.answered.Front(), rs.waiting.Front()).Value.(*request)
}

// expired returns a request whose time is up, or nil.
func (rs *requests) expired(now time.Time) *request {
	for _, first := range [...]*list.Element{rs.answered.Front(), rs.waiting.Front()} {
		if first != nil && !now.Before(first.Value.(*request).expires) {
			return first.Value.(*request)
		}
	}
	return nil
}

// openRequest makes a draft's reply-to lead to an inbox.
func (in *intake) openRequest(inbox string, d *message.Draft) *request {
	if r := in.requests.surplus(); r != nil {
		if r.line == &in.requests.waiting {
			in.warnings.Warn().Int("limit", maxRequests).Msg("too many NATS requests await an answer, so the oldest will get none")
		}
		in.closeRequest(r)
	}
	r := &request{inbox: inbox, queue: jms.TemporaryAddress(jms.Queue, rand.Text())}
	r.link = in.client.OpenConsumer(r.queue, jms.ConsumerOptions{Temporary: true, ReceiveAndDelete: true}, r)
	in.client.Flow(r.link, 0, math.MaxInt32, false)
	in.requests.add(r, time.Now())
	d.Properties.ReplyTo, d.ReplyToKind = r.queue.Name, jms.Queue
	return r
}

func (in *intake) closeRequest(r *request) {
	if r.leave() {
		in.client.CloseLink(r.link)
	}
}

func (in *intake) expireRequests(now time.Time) {
	for r := in.requests.expired(now); r != nil; r = in.requests.expired(now) {
		in.closeRequest(r)
	}
}

func (in *intake) handleRequest(r *request, e *broker.Event) {
	err := e.Err
	if e.Kind == broker.Delivered {
		in.requests.noteAnswer(r, time.Now())
		var answer *nats.Msg
		if answer, err = in.natsMsgOf(&e.Delivery, r.queue, r.inbox); err == nil {
			err = publishMsg(in.nc, answer)
		}
		in.client.Written(r.link, &e.Delivery)
	}
	if err != nil {
		in.warnings.Warn().Err(err).Msg("the answer to a NATS request cannot be passed on")
		in.closeRequest(r)
		in.tell(failure(r.inbox, err))
	}
}

// noResponders is the status with which a server says that nobody has a request.
var noResponders = strconv.Itoa(http.StatusServiceUnavailable)

// isNoResponders is false for a [failure], which comes from a responder of sorts.
func isNoResponders(m *nats.Msg) bool {
	return len(m.Data) == 0 && m.Header.Get(hdrStatus) == noResponders && m.Header.Get(hdrDescription) == ""
}

// failure returns the answer to a request that will get no other, both as a server and as a service would put it.
func failure(inbox string, err error) *nats.Msg {
	why := []string{encodeValue(err.Error())}
	return &nats.Msg{Subject: inbox, Header: nats.Header{
		hdrStatus: {noResponders}, hdrDescription: why, hdrServiceErrorCode: {noResponders}, hdrServiceError: why,
	}}
}
