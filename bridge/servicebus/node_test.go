package servicebus_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"jetbus/jms"
	"jetbus/jms/broker"
)

type object = map[string]any

// node is a pair of go-amqp links to $cbs or $management.
type node struct {
	*bench
	requests *goamqp.Sender
	replies  *goamqp.Receiver
}

func (b *bench) node(s *goamqp.Session, address string, options *goamqp.ReceiverOptions) node {
	b.Helper()
	return node{b, must(s.NewSender(b.ctx, address, nil))(b), must(s.NewReceiver(b.ctx, address, options))(b)}
}

func (n node) reply() *goamqp.Message {
	n.Helper()
	m := must(n.replies.Receive(n.ctx, nil))(n.bench)
	n.check(n.replies.AcceptMessage(n.ctx, m))
	return m
}

func (n node) ask(m *goamqp.Message) *goamqp.Message {
	n.Helper()
	n.check(n.requests.Send(n.ctx, m, nil))
	return n.reply()
}

func operation(name string, body any) *goamqp.Message {
	return &goamqp.Message{ApplicationProperties: object{"operation": "com.microsoft:" + name}, Value: body}
}

// do makes a request to $management that must succeed.
func (n node) do(name string, body object) object {
	n.Helper()
	reply := n.ask(operation(name, body))
	equal(n.bench, name, reply.ApplicationProperties, object{"statusCode": int32(200), "statusDescription": "OK"})
	result, _ := reply.Value.(object)
	return result
}

func (n node) refused(name string, body any, status int32, condition, text string) {
	n.Helper()
	p := n.ask(operation(name, body)).ApplicationProperties
	if p["statusCode"] != status || fmt.Sprint(p["errorCondition"]) != condition || !strings.Contains(p["statusDescription"].(string), text) {
		n.Fatalf("%s: got %v, want %d, %s and %q", name, p, status, condition, text)
	}
}

func putToken(token any) *goamqp.Message {
	return &goamqp.Message{ApplicationProperties: object{"operation": "put-token", "type": "jwt", "name": "sb://host/"}, Value: token}
}

// authorized returns a session of a connection that has used $cbs.
func (b *bench) authorized() *goamqp.Session {
	b.Helper()
	s := b.session()
	equal[any](b, "the status", b.node(s, "$cbs", nil).ask(putToken("a.b.c")).ApplicationProperties["status-code"], int32(202))
	return s
}

func TestPutToken(t *testing.T) {
	script(t, func(b *bench) {
		signature := func(lifetime time.Duration) string {
			return "SharedAccessSignature sr=host&sig=SECRET&se=" + strconv.FormatInt(time.Now().Add(lifetime).Unix(), 10) + "&skn=n"
		}
		without := func(name string) *goamqp.Message {
			m := putToken("SECRET")
			delete(m.ApplicationProperties, name)
			return m
		}
		cbs := b.node(b.session(), "$cbs", nil)
		for request, status := range map[*goamqp.Message]int32{
			putToken(signature(time.Hour)):                       202,
			putToken(signature(-time.Second)):                    401,
			putToken("SharedAccessSignature sr=host&sig=SECRET"): 401,
			putToken(""): 400, putToken(7): 400, without("operation"): 400, without("name"): 400, without("type"): 400,
		} {
			p := cbs.ask(request).ApplicationProperties
			if p["status-code"] != status || (p["error-condition"] == nil) != (status == 202) || strings.Contains(fmt.Sprint(p), "SECRET") {
				b.Errorf("%v with %v: got %v, want %d", request.Value, request.ApplicationProperties, p, status)
			}
		}
	})
}

func TestReplyFindsItsLinkAndRepeatsTheID(t *testing.T) {
	script(t, func(b *bench) {
		s := b.session()
		first := b.node(s, "$cbs", nil)
		byTarget := b.node(s, "$cbs", &goamqp.ReceiverOptions{TargetAddress: "target", RequestedSenderSettleMode: goamqp.SenderSettleModeUnsettled.Ptr()})
		byName := b.node(s, "$cbs", &goamqp.ReceiverOptions{Name: "name"})
		for _, c := range []struct {
			replyTo *string
			id      any
			node    node
		}{{new("target"), uint64(7), byTarget}, {new("name"), goamqp.UUID{1}, byName}, {nil, "text", first}, {new("$cbs"), []byte{2}, first}} {
			m := putToken("t")
			m.Properties = &goamqp.MessageProperties{MessageID: c.id, ReplyTo: c.replyTo}
			b.check(first.requests.Send(b.ctx, m, nil))
			equal(b, "the correlation id", c.node.reply().Properties.CorrelationID, c.id)
		}
		lonely := must(b.session().NewSender(b.ctx, "$cbs", nil))(b)
		b.expectCondition(lonely.Send(b.ctx, putToken("t"), nil), goamqp.ErrCondPreconditionFailed, "to take the reply")
	})
}

func TestUnreadRepliesHoldBackRequests(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), string(make([]byte, 4<<20)))
		s := b.authorized()
		unread := b.node(s, "q/$management", &goamqp.ReceiverOptions{Credit: -1})
		for range 8 {
			b.check(unread.requests.Send(b.ctx, operation("peek-message", object{"from-sequence-number": 0, "message-count": 1}), nil))
		}
		synctest.Wait()
		b.check(unread.requests.Send(b.ctx, operation("batch-delete-messages", object{"message-count": 1, "enqueued-time-utc": time.Now().Add(time.Hour)}), nil))
		large := operation("renew-lock", make([]byte, 32<<20))
		b.check(unread.requests.Send(b.ctx, large, nil))
		b.check(unread.requests.Send(b.ctx, large, nil))
		b.expectCondition(unread.requests.Send(b.ctx, putToken("t"), nil), goamqp.ErrCondResourceLimitExceeded, "take the replies")
		equal(b, "the messages while the request waits", b.active("q"), 1)

		b.check(unread.replies.IssueCredit(1))
		unread.reply()
		synctest.Wait()
		equal(b, "the messages afterwards", b.active("q"), 0)
		b.check(unread.replies.DrainCredit(b.ctx, nil))
		b.check(unread.replies.Close(b.ctx))
		b.node(s, "q/$management", nil).refused("dance", object{}, 501, "amqp:not-implemented", "")
	})
}

func TestMalformedRequestsNameTheCause(t *testing.T) {
	script(t, func(b *bench) {
		b.queue(jms.Settings{})
		const invalid = "com.microsoft:argument-error"
		n, token := b.node(b.authorized(), "amqps://host:5671/Q/$Management", nil), []goamqp.UUID{{1}}
		n.refused("dance", object{}, 501, "amqp:not-implemented", "dance")
		n.refused("renew-lock", "text", 400, invalid, "must be a map")
		n.refused("renew-lock", object{"lock-tokens": []any{"x"}}, 400, invalid, "lock-tokens")
		n.refused("renew-lock", object{"lock-tokens": token}, 410, "com.microsoft:message-lock-lost", "")
		n.refused("peek-message", object{"from-sequence-number": 1, "message-count": -1}, 400, invalid, "message-count")
		n.refused("update-disposition", object{"lock-tokens": token, "disposition-status": "lost"}, 400, invalid, `"lost"`)
		n.refused("receive-by-sequence-number", object{"sequence-numbers": []int64{1}, "receiver-settle-mode": 2}, 400, invalid, "not 2")
		n.refused("receive-by-sequence-number", object{"sequence-numbers": []any{1}, "receiver-settle-mode": uint8(1)},
			404, "com.microsoft:message-not-found", "")
		n.refused("schedule-message", object{"messages": []any{object{"message": []byte("bad")}}}, 400, "amqp:decode-error", "message 1")
		n.refused("get-session-state", object{}, 400, invalid, "session-id")
		b.node(b.session(), "missing/$management", nil).
			refused("renew-lock", object{"lock-tokens": token}, 404, "amqp:not-found", "The messaging entity 'missing' could not be found")
	})
}

func TestPeekWithoutBodiesAndBatchDelete(t *testing.T) {
	script(t, func(b *bench) {
		s := b.queue(jms.Settings{})
		b.send(s, "a", "b")
		time.Sleep(2 * time.Second)
		b.send(s, "c")
		n := b.node(b.authorized(), "q/$management", nil)
		equal(b, "the result", n.do("batch-delete-messages", object{"message-count": 9, "enqueued-time-utc": time.Now().Add(-time.Second)}),
			object{"message-count": int32(2)})
		var m goamqp.Message
		peeked := n.do("peek-message", object{"from-sequence-number": 0, "message-count": 9, "omit-message-body": true})
		b.check(m.UnmarshalBinary(peeked["messages"].([]any)[0].(object)["message"].([]byte)))
		equal(b, "the body", string(m.GetData()), "")
		equal[any](b, "the number", m.Annotations["x-opt-sequence-number"], int64(3))
		none := n.ask(operation("peek-message", object{"from-sequence-number": 4, "message-count": 9}))
		equal[any](b, "the status", none.ApplicationProperties["statusCode"], int32(204))
	})
}

func TestAddressesOfEachSDK(t *testing.T) {
	script(t, func(b *bench) {
		b.topic()
		b.create(queue("a/b"), jms.Settings{})
		b.call(broker.Declare{Entities: []jms.Declaration{{Address: queue("t")}}})
		s := b.authorized()
		for _, c := range []struct {
			to         string
			properties object
			from       string
		}{
			{"amqps://host:5671/a/b", nil, "/a/b"},
			{"t", object{"com.microsoft:entity-type": int32(1)}, "sb://host/T/subscriptions/S"},
			{"t", object{"com.microsoft:entity-type": int32(0)}, "t"},
			{"t", object{"com.microsoft:transfer-destination-address": "a/b"}, "a/b"},
		} {
			sender := must(s.NewSender(b.ctx, c.to, &goamqp.SenderOptions{Properties: c.properties}))(b)
			b.check(sender.Send(b.ctx, goamqp.NewMessage([]byte(c.from)), nil))
			r := must(s.NewReceiver(b.ctx, c.from, nil))(b)
			m := must(r.Receive(b.ctx, nil))(b)
			equal(b, "the body", string(m.GetData()), c.from)
			b.check(r.AcceptMessage(b.ctx, m))
			b.check(r.Close(b.ctx))
		}
		must(s.NewReceiver(b.ctx, "a/b/$Transfer/$deadletterqueue", nil))(b)
		_, err := s.NewReceiver(b.ctx, "t", &goamqp.ReceiverOptions{Filters: []goamqp.LinkFilter{goamqp.NewSelectorFilter("a = 1")}})
		b.expectCondition(err, goamqp.ErrCondNotImplemented, "selector-filter")
	})
}
