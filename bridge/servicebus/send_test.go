package servicebus_test

import (
	"bytes"
	"math"
	"net"
	"strconv"
	"testing"
	"time"

	sdk "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	goamqp "github.com/Azure/go-amqp"
	"github.com/rs/zerolog"

	"jetbus/bridge/servicebus"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestEmulatorConnectionStringOverTCP(t *testing.T) {
	b := newBench(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
	defer listener.Close()
	b.serving.Go(func() {
		if nc, err := listener.Accept(); err == nil {
			b.server.Serve(b.ctx, nc)
		}
	})
	b.client = must(sdk.NewClientFromConnectionString("Endpoint=sb://"+listener.Addr().String()+credentials, nil))(b)
	large := string(bytes.Repeat([]byte("0123456789"), 300_000))
	b.send(b.queue(jms.Settings{}), "small", large)
	r := b.receiver("q")
	equal(b, "the peek", bodies(must(r.PeekMessages(b.ctx, 5, nil))(b)), []string{"small", large})
	b.check(r.CompleteMessage(b.ctx, b.expect(r, "small", 1), nil))
	b.check(r.CompleteMessage(b.ctx, b.expect(r, large, 1), nil))
	equal(b, "the messages left", b.active("q"), 0)
	b.check(b.client.Close(b.ctx))
}

func TestEveryFieldArrives(t *testing.T) {
	script(t, func(b *bench) {
		sent := &sdk.Message{
			Body: []byte("body"), MessageID: new("id"), CorrelationID: new("c"), ContentType: new("text/plain"), Subject: new("sale"),
			To: new("to"), ReplyTo: new("back"), ReplyToSessionID: new("rs"), SessionID: new(""), PartitionKey: new("key"),
			TimeToLive: new(10 * time.Minute), ApplicationProperties: map[string]any{"n": int64(7), "DeadLetterSource": "mine"},
		}
		b.check(b.queue(jms.Settings{}).SendMessage(b.ctx, sent, nil))
		enqueued := time.Now()
		time.Sleep(time.Minute)
		m := b.expect(b.receiver("q"), "body", 1)
		equal(b, "the message", m.Message(), sent)
		equal(b, "the numbers", []int64{*m.SequenceNumber, *m.EnqueuedSequenceNumber}, []int64{1, 1})
		equal(b, "the dead-letter source", m.DeadLetterSource, nil)
		b.sameTime("the arrival", *m.EnqueuedTime, enqueued)
		b.sameTime("the expiry", *m.ExpiresAt, enqueued.Add(10*time.Minute))
		b.sameTime("the absolute expiry", *m.RawAMQPMessage.Properties.AbsoluteExpiryTime, *m.ExpiresAt)
		b.sameTime("the creation", *m.RawAMQPMessage.Properties.CreationTime, enqueued)
		b.sameTime("the lock's end", *m.LockedUntil, time.Now().Add(time.Minute))
	})
}

func TestPriorityIsPassedOnAndDoesNotOrder(t *testing.T) {
	script(t, func(b *bench) {
		s := b.queue(jms.Settings{})
		// With a time to live, the SDK sends a header whose priority is zero.
		timed := func(body string) *sdk.Message {
			return &sdk.Message{Body: []byte(body), MessageID: &body, TimeToLive: new(time.Hour)}
		}
		must(s.ScheduleMessages(b.ctx, []*sdk.Message{timed("scheduled")}, time.Now().Add(time.Second), nil))(b)
		time.Sleep(2 * time.Second)
		b.check(s.SendMessage(b.ctx, timed("single"), nil))
		batch := must(s.NewMessageBatch(b.ctx, nil))(b)
		b.check(batch.AddMessage(timed("batched"), nil))
		b.check(s.SendMessageBatch(b.ctx, batch, nil))
		b.send(s, "plain")
		b.check(s.SendAMQPAnnotatedMessage(b.ctx, &sdk.AMQPAnnotatedMessage{
			Header: &sdk.AMQPAnnotatedMessageHeader{Priority: 9}, Body: sdk.AMQPAnnotatedMessageBody{Data: [][]byte{[]byte("urgent")}},
		}, nil))
		got := must(b.receiver("q").ReceiveMessages(b.ctx, 5, nil))(b)
		equal(b, "the order", bodies(got), []string{"scheduled", "single", "batched", "plain", "urgent"})
		equal(b, "the priority", got[4].RawAMQPMessage.Header.Priority, 9)
	})
}

func TestBatchFillsToTheEntitysLimit(t *testing.T) {
	script(t, func(b *bench) {
		s := b.queue(jms.Settings{MaxMessageSize: 16 << 10})
		batch := must(s.NewMessageBatch(b.ctx, nil))(b)
		var sent []string
		for batch.AddMessage(&sdk.Message{Body: []byte(strconv.Itoa(len(sent)))}, nil) == nil {
			sent = append(sent, strconv.Itoa(len(sent)))
		}
		if size := batch.NumBytes(); size < 15<<10 || size > 16<<10 {
			b.Fatalf("the full batch has %d bytes", size)
		}
		b.check(s.SendMessageBatch(b.ctx, batch, nil))
		r := must(b.client.NewReceiverForQueue("q", &sdk.ReceiverOptions{ReceiveMode: sdk.ReceiveModeReceiveAndDelete}))(b)
		got := must(r.ReceiveMessages(b.ctx, len(sent), nil))(b)
		equal(b, "the bodies", bodies(got), sent)
		equal(b, "the lock's end", got[0].LockedUntil, nil)
		equal(b, "the messages left", b.active("q"), 0)
		equal(b, "the error", s.SendMessage(b.ctx, &sdk.Message{Body: make([]byte, 16<<10)}, nil), sdk.ErrMessageTooLarge)
	})
}

func TestBadBatchIsRefusedWhole(t *testing.T) {
	script(t, func(b *bench) {
		b.queue(jms.Settings{})
		s := must(b.authorized().NewSender(b.ctx, "q", nil))(b)
		good := must(goamqp.NewMessage([]byte("good")).MarshalBinary())(b)
		const batch = 0x80013700
		err := s.Send(b.ctx, &goamqp.Message{Format: batch, Data: [][]byte{good, []byte("bad")}}, nil)
		b.expectCondition(err, goamqp.ErrCondDecodeError, "message 2 of the batch")
		b.expectCondition(s.Send(b.ctx, &goamqp.Message{Format: batch, Value: "x"}, nil), goamqp.ErrCondDecodeError, "has none")
		err = s.Send(b.ctx, &goamqp.Message{Format: batch, Data: make([][]byte, 100_001)}, nil)
		b.expectCondition(err, goamqp.ErrCondMessageSizeExceeded, "at most 100000")
		b.expectCondition(s.Send(b.ctx, &goamqp.Message{Format: 7, Value: "x"}, nil), goamqp.ErrCondNotImplemented, "0x7")
		equal(b, "the messages", b.active("q"), 0)
	})
}

func TestMessageIDIsAssignedAndStable(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "same", "same")
		b.sendPlain("q", goamqp.NewMessage([]byte("same")), goamqp.NewMessage([]byte("same")))
		r, ids := b.receiver("q"), map[string]bool{}
		for _, peeked := range must(r.PeekMessages(b.ctx, 4, nil))(b) {
			equal(b, "the id", b.expect(r, "same", 1).MessageID, peeked.MessageID)
			ids[peeked.MessageID] = true
		}
		equal(b, "the distinct ids", len(ids), 4)
	})
}

func TestResentMessageLosesWhatTheBrokerSet(t *testing.T) {
	script(t, func(b *bench) {
		s := b.queue(jms.Settings{})
		b.create(queue("again"), jms.Settings{})
		b.send(s, "m")
		m := b.expect(b.receiver("q"), "m", 1)
		equal(b, "the time to live of a lasting message", *m.TimeToLive, 0)
		m.RawAMQPMessage.MessageAnnotations["x-opt-deadletter-source"] = "elsewhere"
		b.check(b.sender("again").SendAMQPAnnotatedMessage(b.ctx, m.RawAMQPMessage, nil))
		plain := b.receivePlain("again")
		equal(b, "the annotations", len(plain.Annotations), 0)
		equal(b, "the time to live", plain.Header.TTL, 0)
		equal(b, "the absolute expiry", plain.Properties.AbsoluteExpiryTime, nil)
	})
}

func TestAbsoluteExpiryCountsOnlyWhereTheHeaderOverflows(t *testing.T) {
	script(t, func(b *bench) {
		s, r, then := b.queue(jms.Settings{}), b.receiver("q"), time.Now().AddDate(-1, 0, 0)
		expiryOf := func(ttl time.Duration) *time.Time {
			b.check(s.SendAMQPAnnotatedMessage(b.ctx, &sdk.AMQPAnnotatedMessage{
				Header:     &sdk.AMQPAnnotatedMessageHeader{TTL: ttl},
				Properties: &sdk.AMQPAnnotatedMessageProperties{CreationTime: &then, AbsoluteExpiryTime: new(then.Add(100 * 24 * time.Hour))},
			}, nil))
			return b.expect(r, "", 1).RawAMQPMessage.Properties.AbsoluteExpiryTime
		}
		equal(b, "no expiry", expiryOf(0), nil)
		b.sameTime("the long expiry", *expiryOf(math.MaxUint32 * time.Millisecond), time.Now().Add(100*24*time.Hour))
	})
}

func TestLongTimeToLiveCountsFromTheSchedule(t *testing.T) {
	script(t, func(b *bench) {
		const life = 60 * 24 * time.Hour
		now := time.Now()
		due := now.Add(90 * 24 * time.Hour)
		b.check(b.queue(jms.Settings{}).SendAMQPAnnotatedMessage(b.ctx, &sdk.AMQPAnnotatedMessage{
			Header:             &sdk.AMQPAnnotatedMessageHeader{TTL: math.MaxUint32 * time.Millisecond},
			MessageAnnotations: map[any]any{"x-opt-scheduled-enqueue-time": due},
			Properties:         &sdk.AMQPAnnotatedMessageProperties{CreationTime: &now, AbsoluteExpiryTime: new(now.Add(life))},
		}, nil))
		peeked := must(b.receiver("q").PeekMessages(b.ctx, 1, nil))(b)
		equal(b, "the messages", len(peeked), 1)
		b.sameTime("the expiry", *peeked[0].RawAMQPMessage.Properties.AbsoluteExpiryTime, due.Add(life))
	})
}

func TestMessagesOfOtherSendersAreReadable(t *testing.T) {
	script(t, func(b *bench) {
		b.queue(jms.Settings{})
		jmsType := func(n int8) goamqp.Annotations { return goamqp.Annotations{"x-opt-jms-msg-type": n} }
		b.sendPlain("q",
			&goamqp.Message{Annotations: jmsType(5), Value: "text", Footer: goamqp.Annotations{"f": "g"}},
			&goamqp.Message{Annotations: jmsType(3), Value: []byte("bytes")},
			&goamqp.Message{Annotations: jmsType(0)},
			&goamqp.Message{Annotations: jmsType(2), Value: map[string]any{"k": "v"}},
			&goamqp.Message{
				Value: "value",
				Annotations: goamqp.Annotations{
					"x-opt-sequence-number": "one", "x-opt-locked-until": 1, "x-opt-partition-key": 2, "x-opt-deadletter-source": 3,
					"x-opt-scheduled-enqueue-time": 4, "x-opt-enqueued-time": 5, "x-opt-enqueue-sequence-number": "six",
				},
				ApplicationProperties: map[string]any{"DeadLetterReason": 7, "DeadLetterErrorDescription": nil},
			})
		got := must(b.receiver("q").ReceiveMessages(b.ctx, 5, nil))(b)
		equal(b, "the bodies", bodies(got), []string{"text", "bytes", "", "", ""})
		equal(b, "the footer", got[0].RawAMQPMessage.Footer, map[any]any{"f": "g"})
		equal[any](b, "the map", got[3].RawAMQPMessage.Body.Value, map[string]any{"k": "v"})
		equal(b, "the value of a sender that is not JMS", got[4].RawAMQPMessage.Body.Value, "value")
		equal(b, "the sequence number", *got[4].SequenceNumber, 5)
		equal(b, "the reason", *got[4].DeadLetterReason, "7")
	})
}

func TestSchedulingAndCancelling(t *testing.T) {
	script(t, func(b *bench) {
		s, r, due := b.queue(jms.Settings{}), b.receiver("q"), time.Now().Add(5*time.Minute)
		numbers := must(s.ScheduleMessages(b.ctx, []*sdk.Message{{Body: []byte("cancelled")}, {Body: []byte("kept"), TimeToLive: new(time.Hour)}}, due, nil))(b)
		b.check(s.CancelScheduledMessages(b.ctx, numbers[:1], nil))
		peeked := must(r.PeekMessages(b.ctx, 9, nil))(b)
		equal(b, "the peek", bodies(peeked), []string{"kept"})
		equal(b, "its state", peeked[0].State, sdk.MessageStateScheduled)
		equal(b, "its number", *peeked[0].SequenceNumber, numbers[1])
		m := b.expect(r, "kept", 1)
		b.sameTime("the delivery", time.Now(), due)
		b.sameTime("the schedule", *m.ScheduledEnqueueTime, due)
		equal(b, "the time to live", *m.TimeToLive, time.Hour)
		equal(b, "the state", m.State, sdk.MessageStateActive)
	})
}

func TestRefusalsHaveTheirConditions(t *testing.T) {
	script(t, func(b *bench) {
		b.topic()
		b.create(queue("full"), jms.Settings{MaxSize: 1000})
		b.create(queue("off"), jms.Settings{Status: jms.SendDisabled | jms.ReceiveDisabled})
		b.create(queue("sessions"), jms.Settings{RequiresSession: true})
		b.send(b.sender("full"), string(make([]byte, 1000)))
		send := func(name string) error { return b.sender(name).SendMessage(b.ctx, &sdk.Message{}, nil) }
		receive := func(name string) error {
			_, err := b.receiver(name).ReceiveMessages(b.ctx, 1, nil)
			return err
		}
		b.expectCondition(receive("t"), goamqp.ErrCondNotFound, "The messaging entity 't' could not be found: queue \"t\" does not exist, but a topic")
		b.expectCondition(send("full"), goamqp.ErrCondResourceLimitExceeded, "")
		b.expectCondition(send("off"), "com.microsoft:entity-disabled", "")
		b.expectCondition(receive("off"), "com.microsoft:entity-disabled", "")
		b.expectCondition(send("sessions"), goamqp.ErrCondNotAllowed, "")
		b.expectCondition(receive("sessions"), goamqp.ErrCondNotAllowed, "")

		time.AfterFunc(time.Second, func() { _, _ = b.core.Call(b.ctx, broker.Client{}, broker.Delete{Address: jms.Address{Name: "t"}}) })
		b.expectCondition(receive("t/Subscriptions/s"), goamqp.ErrCondNotFound, "The messaging entity 't/Subscriptions/s' could not be found")
	})
}

func TestNamesIgnoreCaseAndMayBeCreated(t *testing.T) {
	script(t, func(b *bench) {
		b.server = servicebus.NewServer(brokertest.Node(b.core), zerolog.Nop(), servicebus.Options{AutoCreate: true})
		b.send(b.sender("Fresh"), "m")
		b.expect(b.receiver("fRESH"), "m", 1)
	})
}

func TestDeliveryAnnotationsReachTheReceiverWithTheLockToken(t *testing.T) {
	script(t, func(b *bench) {
		sent := &sdk.AMQPAnnotatedMessage{DeliveryAnnotations: map[any]any{"mine": "kept", "x-opt-lock-token": goamqp.UUID{1}}}
		b.check(b.queue(jms.Settings{}).SendAMQPAnnotatedMessage(b.ctx, sent, nil))
		r := b.receiver("q")
		m := b.expect(r, "", 1)
		equal(b, "the annotations", m.RawAMQPMessage.DeliveryAnnotations, map[any]any{"mine": "kept", "x-opt-lock-token": goamqp.UUID(m.LockToken)})
		b.check(r.RenewMessageLock(b.ctx, m, nil))
	})
}

func TestAMissingEntityIsATypedError(t *testing.T) {
	script(t, func(b *bench) {
		b.expectCode(b.sender("missing").SendMessage(b.ctx, &sdk.Message{}, nil), sdk.CodeNotFound)
		_, err := b.receiver("missing").ReceiveMessages(b.ctx, 1, nil)
		b.expectCode(err, sdk.CodeNotFound)
	})
}
