//go:build interop

package nats_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3"

	"jetbus/interop/internal/server"
)

// peer is an application of the broker. It describes a message as its text, a bar, and a property.
type peer interface {
	send(address, text, region string)
	listen(address string)
	// receive gives the property region of the next message that it has listened for.
	receive(address string) string
	// answer returns the next request in upper case, with no correlation id.
	answer(address string)
	// request gives the property Status of an answer that has the right correlation id.
	request(address, text string) string
}

// jmsPeer is Qpid JMS in a process of its own.
type jmsPeer struct {
	t        *testing.T
	commands io.Writer
	answers  *bufio.Scanner
}

func startJMS(t *testing.T, broker *server.Server) peer {
	const built = "../jms/target/"
	libraries, err := os.ReadFile(built + "classpath")
	if err != nil {
		t.Fatalf("%v: `make interop-nats` builds it", err)
	}
	cmd := exec.Command("java", "-cp", built+"test-classes:"+string(libraries), "jetbus.interop.nats.Peer", broker.AMQP)
	cmd.Stderr = os.Stderr
	commands, err := cmd.StdinPipe()
	succeed(t, err)
	answers, err := cmd.StdoutPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	t.Cleanup(func() {
		commands.Close()
		succeed(t, cmd.Wait())
	})
	return &jmsPeer{t, commands, bufio.NewScanner(answers)}
}

func (p *jmsPeer) run(words ...string) string {
	p.t.Helper()
	if _, err := fmt.Fprintln(p.commands, strings.Join(words, "\t")); err != nil || !p.answers.Scan() {
		p.t.Fatalf("the JMS application failed at %q: %v", words, err)
	}
	return p.answers.Text()
}

func (p *jmsPeer) send(address, text, region string)   { p.run("send", address, text, region) }
func (p *jmsPeer) listen(address string)               { p.run("listen", address) }
func (p *jmsPeer) receive(address string) string       { return p.run("receive", address) }
func (p *jmsPeer) answer(address string)               { p.run("answer", address) }
func (p *jmsPeer) request(address, text string) string { return p.run("request", address, text) }

// stompPeer is go-stomp.
type stompPeer struct {
	t             *testing.T
	conn          *stomp.Conn
	subscriptions map[string]*stomp.Subscription
}

const stompAnswers = "/temp-queue/answers"

func startSTOMP(t *testing.T, broker *server.Server) peer {
	conn, err := stomp.Dial("tcp", strings.TrimPrefix(broker.STOMP, "stomp://"))
	succeed(t, err)
	t.Cleanup(func() { succeed(t, conn.Disconnect()) })
	p := &stompPeer{t, conn, map[string]*stomp.Subscription{}}
	p.listen(stompAnswers)
	return p
}

func (p *stompPeer) send(address, text, region string) {
	succeed(p.t, p.conn.Send(address, "text/plain", []byte(text), stomp.SendOpt.Receipt, stomp.SendOpt.Header("region", region)))
}

func (p *stompPeer) next(address string) *stomp.Message {
	select {
	case m := <-p.subscriptions[address].C:
		succeed(p.t, m.Err)
		return m
	case <-time.After(patience):
		p.t.Fatalf("no message came from %s", address)
		return nil
	}
}

func (p *stompPeer) listen(address string) {
	s, err := p.conn.Subscribe(address, stomp.AckAuto)
	succeed(p.t, err)
	p.subscriptions[address] = s
	p.send("/topic/unread", "its receipt follows the subscription", "")
}

func (p *stompPeer) receive(address string) string {
	m := p.next(address)
	return string(m.Body) + "|" + m.Header.Get("region")
}

func (p *stompPeer) answer(address string) {
	m := p.next(address)
	p.send(m.Header.Get("reply-to"), strings.ToUpper(string(m.Body)), "")
}

func (p *stompPeer) request(address, text string) string {
	succeed(p.t, p.conn.Send(address, "text/plain", []byte(text),
		stomp.SendOpt.Header("reply-to", stompAnswers), stomp.SendOpt.Header("correlation-id", "about "+text)))
	m := p.next(stompAnswers)
	expect(p.t, m.Header.Get("correlation-id"), "about "+text)
	return string(m.Body) + "|" + m.Header.Get("Status")
}
