package stomp_test

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
)

// rawPeer reads frames as they are on the wire.
type rawPeer struct {
	*peer
	in *bufio.Reader
}

func (f *fixture) connectRaw(headers ...string) (p rawPeer, connected string) {
	p.peer = f.dialDeaf()
	p.in = bufio.NewReader(p.Conn)
	p.send("CONNECT", headers...)
	return p, p.next()
}

func (p rawPeer) next() string { return strings.TrimLeft(must(p.in.ReadString(0)), "\n") }

func (p rawPeer) nextHas(lines ...string) string {
	p.t.Helper()
	got := p.next()
	for _, line := range lines {
		if !strings.Contains("\n"+got, "\n"+line+"\n") {
			p.t.Errorf("%q lacks the line %q", got, line)
		}
	}
	return got
}

func headerIn(frame, name string) string {
	_, rest, _ := strings.Cut(frame, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func TestTheHighestVersionInCommonIsAgreed(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for offer, want := range map[string]string{
			"host:h": "1.0 0,0", "accept-version:": "1.0 0,0", "accept-version:1.0": "1.0 0,0",
			"accept-version:1.0,1.1": "1.1 0,900", "accept-version:1.1,2.0": "1.1 0,900", "accept-version: 1.2,1.1": "1.2 0,900",
		} {
			_, connected := f.connectRaw(offer, "heart-beat:900,0")
			equal(f.T, offer, headerIn(connected, "version")+" "+headerIn(connected, "heart-beat"), want)
		}
	})
}

func TestARefusedLoginIsReadableWithOrWithoutUnescaping(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		_, answer := f.connectRaw("accept-version:1.2", "heart-beat:a:\t")
		equal(f.T, "message", strings.HasSuffix(headerIn(answer, "message"), `not "a:\\t"`), true)
	})
}

func TestAScriptForVersion10(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p, _ := f.connectRaw("login: guest", "client-id: c ")
		p.write("SEND\r\ndestination: /queue/q \r\npath : c:\\new\r\nnote:\r\n\r\na\x00\n", wire("SEND", "b", "destination:/queue/q"))
		p.send("SUBSCRIBE", "destination: /queue/q", "ack: client")
		first := p.nextHas("MESSAGE", "destination:/queue/q", `path:c:\new`)
		equal(f.T, "empty headers", strings.Contains(first, ":\n") || strings.Contains(first, "subscription"), false)
		second := p.next()
		p.send("ACK", "id:"+headerIn(second, "message-id"), "message-id: "+headerIn(first, "message-id"))
		p.send("UNSUBSCRIBE", "destination:/queue/q", "receipt: r")
		p.nextHas("RECEIPT", "receipt-id:r")
		f.holds("q", "b")

		p.send("SUBSCRIBE", "destination:/topic/t", "activemq.subscriptionName: n")
		equal(f.T, "subscriptions", f.subscriptions(), []string{"c|n"})
	})
}

func TestAScriptForVersion11(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p, _ := f.connectRaw("accept-version:1.1")
		p.send("SEND", "destination:q", `a\cb: x\n\\`+"\r")
		p.write("SEND\r\ndestination:q\r\nk:v\r\n\r\n\x00")
		p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client-individual")
		p.nextHas(`a\cb: x\n\\` + "\r")
		p.send("NACK", "subscription:s", "message-id:"+headerIn(p.nextHas("k:v"), "message-id"))
		p.nextHas("k:v", "redelivered:true")
		p.send("SEND", "destination:q", `k:\r`)
		equal(f.T, "an escape of 1.2", strings.Contains(p.nextHas("ERROR"), "unknown escape"), true)
	})
}

func TestNoTextBreaksAFrameOrAddsAHeader(t *testing.T) {
	const attack = "x\nforged:1\r\nforged:2\n\n\x00ERROR\nforged:3\n\n"
	for _, version := range []string{"1.0", "1.1", "1.2"} {
		withBroker(t, nil, func(f *fixture) {
			c := brokertest.Connect(f, f.broker)
			c.Put(c.Producer("q"), "body", "k", attack, attack, "v", "JMSType", attack, "JMSCorrelationID", attack, "JMSMessageID", attack,
				"JMSXGroupID", attack, "forged:4", "v", " ack", "forged", "destination\t", "forged", "\x01receipt-id", "forged", " ", "v", "renew-lock", "true")
			p, _ := f.connectRaw("accept-version:" + version)
			p.send("SUBSCRIBE", "id:s", "destination:q")
			head, body, _ := strings.Cut(p.next(), "\n\n")
			equal(f.T, version+" body", body, "body\x00")
			for _, line := range strings.Split(head, "\n")[1:] {
				name, value, found := strings.Cut(line, ":")
				name = strings.Trim(name, " \t\x01")
				if !found || name == "" || name == "forged" || name == "renew-lock" || value == "forged" && !strings.HasPrefix(name, "jetbus-property-") {
					f.Errorf("%s: the line %q", version, line)
				}
			}
			check(p.SetReadDeadline(time.Now().Add(time.Minute)))
			rest, _ := p.in.ReadString(0)
			equal(f.T, version+" after the frame", rest, "\n")
		})
	}
}
