package stomp_test

import (
	"context"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/rs/zerolog"

	"jetbus/bridge/stomp"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// fixture is a real broker and its bridge, on pipes and a fake clock.
type fixture struct {
	*testing.T
	broker *broker.Broker
	server *stomp.Server
	ctx    context.Context
	cancel context.CancelFunc
}

func withBroker(t *testing.T, configure func(*broker.Config), test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, broker: brokertest.New(t, configure)}
		f.server = stomp.NewServer(brokertest.Node(f.broker), zerolog.Nop(), stomp.DefaultName)
		f.ctx, f.cancel = context.WithCancel(context.Background())
		t.Cleanup(f.cancel)
		test(f)
	})
}

// peer is a client that writes whatever it is told to.
type peer struct {
	net.Conn
	t      *testing.T
	frames chan *frame.Frame // nil is a heart-beat
	served chan struct{}     // closed when Serve has returned
}

// dialDeaf returns a peer that reads nothing until it is told to listen.
func (f *fixture) dialDeaf() *peer {
	client, server := net.Pipe()
	p := &peer{Conn: client, t: f.T, frames: make(chan *frame.Frame, 1<<13), served: make(chan struct{})}
	go func() {
		defer close(p.served)
		f.server.Serve(f.ctx, server)
	}()
	f.Cleanup(p.leave)
	return p
}

func (p *peer) listen() *peer {
	go func() {
		defer close(p.frames)
		for r, afterFrame := frame.NewReader(p.Conn), false; ; {
			f, err := r.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe) {
					p.t.Errorf("the server wrote a bad frame: %v", err)
				}
				return
			}
			if f != nil || !afterFrame { // a line feed follows each frame
				p.frames <- f
			}
			afterFrame = f != nil
		}
	}()
	return p
}

func (f *fixture) dial() *peer { return f.dialDeaf().listen() }

func (f *fixture) connect(headers ...string) *peer {
	f.Helper()
	p := f.dial()
	p.send("CONNECT", append(headers, "accept-version:1.2")...)
	p.expect("CONNECTED")
	return p
}

// fill puts messages in a queue.
func (f *fixture) fill(queue string, texts ...string) {
	brokertest.Connect(f, f.broker).SendAll(queue, texts...)
}

// holds checks what a queue has ready. A star marks each delivery that counted.
func (f *fixture) holds(queue string, want ...string) {
	f.Helper()
	synctest.Wait()
	var got []string
	for _, e := range brokertest.Connect(f, f.broker).Browse(queue) {
		got = append(got, brokertest.Text(e)+strings.Repeat("*", int(e.Delivery.Count)))
	}
	equal(f.T, queue, got, want)
}

// texts is what a queue has ready.
func (f *fixture) texts(queue string) []string {
	synctest.Wait()
	return brokertest.Connect(f, f.broker).Texts(queue)
}

// subscriptions names the durable subscriptions of the topic t.
func (f *fixture) subscriptions() (names []string) {
	synctest.Wait()
	list := broker.List{Address: jms.Address{Kind: jms.Topic, Name: "t"}, Page: jms.Page{Top: jms.MaxPage}}
	for _, e := range brokertest.Connect(f, f.broker).Answer(list).Entities {
		names = append(names, e.Address.Subscription)
	}
	return names
}

func (f *fixture) subscriber(destination string, headers ...string) *peer {
	f.Helper()
	p := f.connect()
	p.do("SUBSCRIBE", append(headers, "id:s", "destination:"+destination, "ack:client-individual")...)
	return p
}

// leave drops the connection, and waits until the server is done with it.
func (p *peer) leave() {
	p.Close()
	<-p.served
}

func wire(command, body string, headers ...string) string {
	return strings.Join(append([]string{command}, headers...), "\n") + "\n\n" + body + "\x00"
}

func (p *peer) write(frames ...string) {
	p.t.Helper()
	if _, err := io.WriteString(p, strings.Join(frames, "")); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) send(command string, headers ...string) {
	p.t.Helper()
	p.write(wire(command, "", headers...))
}

// do sends a frame, and expects its receipt next.
func (p *peer) do(command string, headers ...string) {
	p.t.Helper()
	p.send(command, append(headers, "receipt:done")...)
	p.expect("RECEIPT", "receipt-id:done", "lock-lost:")
}

// late is do for an ACK or a NACK that finds nothing to settle.
func (p *peer) late(command string, headers ...string) {
	p.t.Helper()
	p.send(command, append(headers, "receipt:late")...)
	p.expect("RECEIPT", "receipt-id:late", "lock-lost:true")
}

func (p *peer) expect(command string, headers ...string) *frame.Frame {
	p.t.Helper()
	f := <-p.frames
	if f == nil {
		p.t.Fatalf("got a heart-beat or the end, want %s", command)
	}
	if f.Command != command {
		p.t.Fatalf("got %s %q, want %s", f.Command, f.Body, command)
	}
	for _, h := range headers {
		name, want, _ := strings.Cut(h, ":")
		equal(p.t, name, f.Header.Get(name), want)
	}
	return f
}

// receive expects messages, and returns the headers that acknowledge them.
func (p *peer) receive(bodies ...string) (ids []string) {
	p.t.Helper()
	for _, body := range bodies {
		f := p.expect("MESSAGE")
		equal(p.t, "body", string(f.Body), body)
		ids = append(ids, "id:"+f.Header.Get("ack"))
	}
	return ids
}

// refused expects an ERROR, and then the end.
func (p *peer) refused(says string, headers ...string) {
	p.t.Helper()
	f := p.expect("ERROR", headers...)
	if !strings.Contains(f.Header.Get("message"), says) || !strings.Contains(string(f.Body), says) {
		p.t.Errorf("the ERROR says %q, want %q", f.Body, says)
	}
	p.ends()
}

func (p *peer) ends() {
	p.t.Helper()
	if f, open := <-p.frames; open {
		p.t.Fatalf("got %v, want the end", f)
	}
}

// quiet checks that nothing more comes before the clock moves.
func (p *peer) quiet() {
	p.t.Helper()
	if synctest.Wait(); len(p.frames) > 0 {
		p.t.Fatalf("got %v, want nothing", <-p.frames)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}
