package jetbus_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

// logLines takes a log, an entry at a time.
type logLines chan string

func (l logLines) Write(entry []byte) (int, error) {
	l <- string(entry)
	return len(entry), nil
}

func TestAClientOfAnotherBrokerGetsOneWarningThatNamesTheClientToUse(t *testing.T) {
	const (
		qpid     = "org.apache.qpid:qpid-jms-client"
		other    = "any AMQP 1.0 or STOMP client"
		corePing = "\x00\x00\x00\x11\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xea`"
	)
	log := make(logLines, 100)
	cfg := testConfig(t)
	cfg.Log = zerolog.New(log).Level(zerolog.WarnLevel)
	b := start(t, cfg)
	for _, client := range []struct {
		writes           []string // as captured from the real client
		protocol, advice string
	}{
		{[]string{"\x00\x00\x01c\x01ActiveMQ\x00\x00\x00\x0c\x01"}, "OpenWire", qpid},
		{[]string{"ARTEMIS", corePing}, "Core (ActiveMQ Artemis)", qpid},
		{[]string{"HORNETQ", corePing}, "Core (HornetQ)", qpid},
		{[]string{"AMQP\x00\x00\x09\x01"}, "AMQP 0-9-1", other},
		{[]string{"AMQP\x01\x01\x08\x00"}, "AMQP 0-8", other},
		{[]string{"AMQP\x01\x01\x00\x09"}, "AMQP 0-9,", other},
		{[]string{"AMQP\x01\x01\x00\x0a"}, "AMQP 0-10", other},
	} {
		for port, address := range map[string]string{"AMQP": b.AMQPAddr(), "STOMP": b.STOMPAddr()} {
			nc := must(net.Dial("tcp", address))
			check(t, nc.SetDeadline(time.Now().Add(5*time.Second))) // before either port's login times out
			for _, part := range client.writes {
				must(io.WriteString(nc, part))
			}
			if _, err := io.ReadAll(nc); err != nil {
				t.Fatalf("%s on the %s port was not closed: %v", client.protocol, port, err)
			}
			nc.Close()
			if entry := <-log; !strings.Contains(entry, client.protocol) || !strings.Contains(entry, client.advice) {
				t.Errorf("%s on the %s port logs %s", client.protocol, port, entry)
			}
		}
	}
	check(t, b.Close())
	if len(log) > 0 {
		t.Errorf("a further warning: %s", <-log)
	}
}
