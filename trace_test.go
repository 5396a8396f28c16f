package jetbus_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
	"github.com/nats-io/nats.go"

	"jetbus"
	"jetbus/bridge/web/api"
)

// traceHeaders are W3C's, and the one of the Azure SDKs.
var traceHeaders = map[string]any{
	"traceparent":   "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
	"tracestate":    "rojo=00f067aa0ba902b7,tenant@congo=t61rcWkgMzE:1",
	"baggage":       "userId=Am%C3%A9lie, node=DF%2028;shared, url=a:b/c",
	"Diagnostic-Id": "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01",
}

// tracer is a client of one protocol. Its take returns the headers of a queue's next message.
type tracer struct {
	put  func(queue string)
	take func(queue string) map[string]any
}

func amqpTracer(t *testing.T, b *jetbus.Broker) tracer {
	s := session(t, b)
	return tracer{
		put: func(queue string) {
			check(t, sendMessage(t, s, queue, &amqp.Message{Value: "", ApplicationProperties: traceHeaders}))
		},
		take: func(queue string) map[string]any {
			receiver := must(s.NewReceiver(t.Context(), queue, &amqp.ReceiverOptions{RequestedSenderSettleMode: amqp.SenderSettleModeSettled.Ptr()}))
			defer receiver.Close(t.Context())
			return receive(t, receiver).ApplicationProperties
		},
	}
}

func serviceBusTracer(t *testing.T, b *jetbus.Broker) tracer {
	ctx, client := withinAMinute(t), dataClient(t, connectionString(b.AMQPAddr())+emulatorFlag, azservicebus.ClientOptions{})
	return tracer{
		put: func(queue string) {
			check(t, must(client.NewSender(queue, nil)).SendMessage(ctx, &azservicebus.Message{ApplicationProperties: traceHeaders}, nil))
		},
		take: func(queue string) map[string]any {
			receiver := must(client.NewReceiverForQueue(queue, nil))
			defer receiver.Close(ctx)
			m := must(receiver.ReceiveMessages(ctx, 1, nil))[0]
			check(t, receiver.CompleteMessage(ctx, m, nil))
			return m.ApplicationProperties
		},
	}
}

func stompTracer(t *testing.T, b *jetbus.Broker) tracer {
	conn := stompClient(t, b)
	return tracer{
		put: func(queue string) {
			options := []func(*frame.Frame) error{stomp.SendOpt.Receipt}
			for name, value := range traceHeaders {
				options = append(options, stomp.SendOpt.Header(name, value.(string)))
			}
			check(t, conn.Send(queue, "text/plain", nil, options...))
		},
		take: func(queue string) map[string]any {
			subscription := must(conn.Subscribe(queue, stomp.AckAuto))
			defer func() { check(t, subscription.Unsubscribe()) }()
			return headersBy(must(subscription.Read()).Header.Get)
		},
	}
}

// natsTracer takes from a queue by having it forward to a topic, whose subject it hears.
func natsTracer(t *testing.T, b *jetbus.Broker) tracer {
	conn, js := natsClient(t, "nats://"+b.NATSAddr())
	heard := must(conn.SubscribeSync("jetbus.topic.heard"))
	check(t, conn.Flush())
	return tracer{
		put: func(queue string) {
			m := nats.NewMsg("jetbus.send.queue." + queue)
			for name, value := range traceHeaders {
				m.Header.Set(name, value.(string))
			}
			must(js.PublishMsg(t.Context(), m))
		},
		take: func(queue string) map[string]any {
			callREST(t, b, http.MethodPatch, "/queues/"+queue, map[string]any{"settings": api.Settings{"forward-to": "heard"}}, nil)
			defer callREST(t, b, http.MethodPatch, "/queues/"+queue, map[string]any{"settings": api.Settings{"forward-to": nil}}, nil)
			return headersBy(must(heard.NextMsgWithContext(withinAMinute(t))).Header.Get)
		},
	}
}

func restTracer(t *testing.T, b *jetbus.Broker) tracer {
	return tracer{
		put: func(queue string) {
			callREST(t, b, http.MethodPost, "/queues/"+queue+"/messages", map[string]any{"text": "", "properties": traceHeaders}, nil)
		},
		take: func(queue string) (properties map[string]any) {
			var page api.Messages
			callREST(t, b, http.MethodGet, "/queues/"+queue+"/messages", nil, &page)
			check(t, json.Unmarshal(page.Items[0].Properties, &properties))
			callREST(t, b, http.MethodPost, "/queues/"+queue+"/messages/purge", api.Selection{}, nil)
			return properties
		},
	}
}

func headersBy(get func(name string) string) map[string]any {
	headers := map[string]any{}
	for name := range traceHeaders {
		headers[name] = get(name)
	}
	return headers
}

func callREST(t *testing.T, b *jetbus.Broker, method, path string, in, out any) {
	t.Helper()
	var body bytes.Buffer
	if in != nil {
		check(t, json.NewEncoder(&body).Encode(in))
	}
	request := must(http.NewRequestWithContext(t.Context(), method, "http://"+b.HTTPAddr()+"/api/v1"+path, &body))
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient(t, nil).Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, path, response.Status)
	}
	if out != nil {
		check(t, json.NewDecoder(response.Body).Decode(out))
	}
}

func TestTraceHeadersPassBetweenAllProtocolsAndThroughTheDeadLetters(t *testing.T) {
	cfg := testConfig(t)
	cfg.NATS.Listen = "127.0.0.1:0"
	cfg.Queues, cfg.Topics = map[string]jetbus.Settings{"q": {}}, map[string]jetbus.Topic{"heard": {}}
	b := start(t, cfg)
	tracers := map[string]tracer{
		"AMQP": amqpTracer(t, b), "Service Bus": serviceBusTracer(t, b), "STOMP": stompTracer(t, b), "NATS": natsTracer(t, b), "REST": restTracer(t, b),
	}
	want := func(way string, got map[string]any) {
		t.Helper()
		if !maps.Equal(headersBy(func(name string) string { return fmt.Sprint(got[name]) }), traceHeaders) {
			t.Errorf("%s: got %v", way, got)
		}
	}
	for from, sender := range tracers {
		for to, receiver := range tracers {
			sender.put("q")
			want("from "+from+" to "+to, receiver.take("q"))

			sender.put("q")
			for _, step := range []string{"/messages/dead-letter", "/dead-letters/resubmit"} {
				var progress api.Progress
				if callREST(t, b, http.MethodPost, "/queues/q"+step, api.Selection{}, &progress); progress.Count != 1 {
					t.Fatalf("from %s to %s, %s moved %d messages", from, to, step, progress.Count)
				}
			}
			want("resubmitted, from "+from+" to "+to, receiver.take("q"))
		}
		sender.put("q")
		callREST(t, b, http.MethodPost, "/queues/q/messages/dead-letter", api.Selection{}, nil)
		want("a dead letter from "+from, tracers["AMQP"].take("q/$DeadLetterQueue"))
	}
}
