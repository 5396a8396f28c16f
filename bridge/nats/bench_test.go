package nats_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// BenchmarkUnreadTopic sends 1 KiB messages to a topic that nobody reads, 500 at a time.
func BenchmarkUnreadTopic(b *testing.B) {
	for _, name := range []string{"alone", "bridged"} {
		b.Run(name, func(b *testing.B) {
			e := newEstate(b, "")
			n := e.prepare(nil)
			n.cfg.Dial = func(_ string, options ...nats.Option) (*nats.Conn, error) {
				return nats.Connect(e.server.ClientURL(), options...)
			}
			if name == "bridged" {
				n.start()
			}
			d := textDraft(strings.Repeat("x", 1024), message.Properties{MessageID: message.ParseID("ID:1"), To: "t"})
			d.Header.Durable, d.Application = true, []message.Property{{Name: "region", Value: "eu"}}
			m, err := d.Build()
			succeed(b, err)
			send := broker.Send{Link: n.Producer("/topic/t"), Message: m}
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				if n.Send(send, 0); i%500 == 0 {
					for range 500 {
						n.Expect(broker.Sent)
					}
				}
			}
		})
	}
}
