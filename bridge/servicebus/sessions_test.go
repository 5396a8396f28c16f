package servicebus_test

import (
	"context"
	"testing"
	"time"

	sdk "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"jetbus/jms"
)

// sendTo sends a message to each session, with the session's id for its body.
func (b *bench) sendTo(s *sdk.Sender, sessions ...string) {
	b.Helper()
	for _, id := range sessions {
		b.check(s.SendMessage(b.ctx, &sdk.Message{Body: []byte(id), SessionID: &id}, nil))
	}
}

func (b *bench) accept(id string) *sdk.SessionReceiver {
	b.Helper()
	return must(b.client.AcceptSessionForQueue(b.ctx, "q", id, nil))(b)
}

func TestSessionHasOneHolderAndItsOwnMessages(t *testing.T) {
	script(t, func(b *bench) {
		b.sendTo(b.queue(jms.Settings{RequiresSession: true}), "a", "", "a")
		for id, want := range map[string][]string{"a": {"a", "a"}, "": {""}} {
			r := b.accept(id)
			b.sameTime("the lock's end", r.LockedUntil(), time.Now().Add(time.Minute))
			_, err := b.client.AcceptSessionForQueue(b.ctx, "q", id, nil)
			b.expectCondition(err, "com.microsoft:session-cannot-be-locked", "")
			// The SDK leaves the session out of these requests, and names its link.
			equal(b, "the peek", bodies(must(r.PeekMessages(b.ctx, 9, nil))(b)), want)
			m := b.expect(r, id, 1)
			b.check(r.DeferMessage(b.ctx, m, nil))
			b.check(r.CompleteMessage(b.ctx, must(r.ReceiveDeferredMessages(b.ctx, []int64{*m.SequenceNumber}, nil))(b)[0], nil))
		}
		equal(b, "the messages left", b.active("q"), 1)
	})
}

func TestNextSessionIsAwaitedWhileOtherLinksWork(t *testing.T) {
	script(t, func(b *bench) {
		s, started := b.queue(jms.Settings{RequiresSession: true}), time.Now()
		_, err := b.client.AcceptNextSessionForQueue(context.Background(), "q", nil)
		b.expectCode(err, sdk.CodeTimeout)
		equal(b, "the wait", time.Since(started), time.Minute)

		ctx, cancel := context.WithTimeout(b.ctx, 5*time.Second)
		defer cancel()
		_, err = b.client.AcceptNextSessionForQueue(ctx, "q", nil)
		b.expectCode(err, sdk.CodeTimeout)

		time.AfterFunc(10*time.Second, func() { _ = s.SendMessage(b.ctx, &sdk.Message{Body: []byte("m"), SessionID: new("late")}, nil) })
		r := must(b.client.AcceptNextSessionForQueue(b.ctx, "q", nil))(b)
		equal(b, "the session", r.SessionID(), "late")
		b.expect(r, "m", 1)
	})
}

func TestSessionStateAndLock(t *testing.T) {
	script(t, func(b *bench) {
		b.sendTo(b.queue(jms.Settings{RequiresSession: true}), "a")
		r := b.accept("a")
		equal(b, "no state", must(r.GetSessionState(b.ctx, nil))(b), nil)
		b.check(r.SetSessionState(b.ctx, []byte("state"), nil))
		m := b.expect(r, "a", 1)
		time.Sleep(50 * time.Second)
		b.check(r.RenewSessionLock(b.ctx, nil))
		b.sameTime("the lock's end", r.LockedUntil(), time.Now().Add(time.Minute))
		time.Sleep(61 * time.Second)
		b.expectCode(r.RenewSessionLock(b.ctx, nil), sdk.CodeLockLost)
		b.expectCode(r.CompleteMessage(b.ctx, m, nil), sdk.CodeLockLost)
		b.check(r.Close(b.ctx))

		r = b.accept("a")
		b.expect(r, "a", 2)
		equal(b, "the state", string(must(r.GetSessionState(b.ctx, nil))(b)), "state")
		b.check(r.SetSessionState(b.ctx, nil, nil))
		equal(b, "the cleared state", must(r.GetSessionState(b.ctx, nil))(b), nil)
	})
}

func TestSessionsAreListed(t *testing.T) {
	script(t, func(b *bench) {
		b.sendTo(b.queue(jms.Settings{RequiresSession: true}), "a", "b", "c")
		b.check(b.accept("c").SetSessionState(b.ctx, []byte("state"), nil))
		n, all := b.node(b.authorized(), "q/$management", nil), time.UnixMilli(253402300800000)
		equal(b, "a page", n.do("get-message-sessions", object{"last-updated-time": all, "skip": 1, "top": 1}),
			object{"skip": int32(2), "sessions-ids": []string{"b"}})
		equal(b, "those with a new state", n.do("get-message-sessions", object{"last-updated-time": time.Unix(0, 0), "skip": 0, "top": 9}),
			object{"skip": int32(1), "sessions-ids": []string{"c"}})
		none := n.ask(operation("get-message-sessions", object{"last-updated-time": all, "skip": 3, "top": 9}))
		equal[any](b, "the status", none.ApplicationProperties["statusCode"], int32(204))
	})
}
