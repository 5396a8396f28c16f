package relay_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"
	gostomp "github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
	"github.com/rs/zerolog"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/relay"
	"jetbus/bridge/servicebus/atom"
	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
)

const connectFrame = "CONNECT\naccept-version:1.2\n\n\x00"

func TestTheOwnerLearnsWhoTheClientIs(t *testing.T) {
	p := newPair(t)
	for user, sasl := range map[string]goamqp.SASLType{"ann": goamqp.SASLTypePlain("ann", "secret"), "": nil} {
		socket, _ := p.dial(p.front.amqp.Serve)
		check(t, must(goamqp.NewConn(p.ctx, socket, &goamqp.ConnOptions{SASLType: sasl})).Close())
		if c := <-p.introduced; c.Identity.User != "checked "+user || c.RemoteAddr().String() != socket.LocalAddr().String() {
			t.Errorf("%q came as %+v", user, c.Client)
		}
	}
	conn := must(gostomp.Connect(p.dialSTOMP(), gostomp.ConnOpt.Login("bob", "secret")))
	if c := <-p.introduced; c.Identity.User != "checked bob" || conn.Server() != "owner" {
		t.Errorf("bob came to %s as %+v", conn.Server(), c.Client)
	}
}

func TestAWrongPasswordGoesNoFurther(t *testing.T) {
	p := newPair(t)
	_, overAMQP := p.dialAMQP(&goamqp.ConnOptions{SASLType: goamqp.SASLTypePlain("ann", "wrong")})
	_, overSTOMP := gostomp.Connect(p.dialSTOMP(), gostomp.ConnOpt.Login("ann", "wrong"))
	if overAMQP == nil || overSTOMP == nil || len(p.introduced) > 0 {
		t.Errorf("AMQP: %v; STOMP: %v; %d reached the owner", overAMQP, overSTOMP, len(p.introduced))
	}
}

func TestAPasscodeStaysOffTheTunnel(t *testing.T) {
	p := newPair(t)
	tap := must(p.front.nc.SubscribeSync("relay.owner.>"))
	must(gostomp.Connect(p.dialSTOMP(), gostomp.ConnOpt.Login("ann", "secret"), gostomp.ConnOpt.Header("zz", "last")))
	var seen []byte
	for !bytes.Contains(seen, []byte("zz:last\n\n")) {
		seen = append(seen, must(tap.NextMsgWithContext(p.ctx)).Data...)
	}
	if bytes.Contains(seen, []byte("secret")) {
		t.Errorf("the tunnel carried %q", seen)
	}
}

func TestFramesPipelinedBehindOpenArrive(t *testing.T) {
	p := newPair(t)
	socket, _ := p.dial(p.front.amqp.Serve)
	says := wire.AppendEmptyFrame([]byte(wire.HeaderAMQP), wire.FrameAMQP, 0)
	for _, performative := range []wire.Performative{&wire.Open{MaxFrameSize: 512}, &wire.Begin{}, &wire.Close{}} {
		says = wire.AppendFrame(says, wire.FrameAMQP, 0, performative)
	}
	must(socket.Write(says))
	var heard []wire.Code
	for rest := must(io.ReadAll(socket))[len(wire.HeaderAMQP):]; len(rest) > 0; {
		f, size, err := wire.ParseFrame(rest, uint32(len(rest)))
		check(t, err)
		heard, rest = append(heard, must(wire.ParseBody(f.Body)).Code), rest[size:]
	}
	if !slices.Equal(heard, []wire.Code{wire.CodeOpen, wire.CodeBegin, wire.CodeClose}) {
		t.Errorf("heard %v", heard)
	}
}

func TestWhatASTOMPClientSendsAndLeavesIsStored(t *testing.T) {
	p := newPair(t)
	socket, served := p.dial(p.front.stomp.Serve)
	const count = 20_000
	must(io.WriteString(socket, connectFrame+strings.Repeat("SEND\ndestination:q\n\nsome text\x00", count)))
	check(t, socket.CloseWrite())
	p.await("the connection is over", served)
	if n := len(brokertest.Connect(t, p.core).Texts("q")); n != count {
		t.Errorf("%d of %d are stored", n, count)
	}
}

func TestATransactionCountsFromItsCommit(t *testing.T) {
	p := newPair(t)
	conn := must(gostomp.Connect(p.dialSTOMP()))
	aborted, committed := conn.Begin(), conn.Begin()
	check(t, aborted.Send("q", "", []byte("aborted"), gostomp.SendOpt.NoContentLength))
	check(t, committed.Send("q", "", []byte("committed"), gostomp.SendOpt.NoContentLength))
	check(t, aborted.Abort())
	check(t, committed.CommitWithReceipt())
	if texts := brokertest.Connect(t, p.core).Texts("q"); !slices.Equal(texts, []string{"committed"}) {
		t.Errorf("the queue has %q", texts)
	}
}

func TestHeartBeatsPassBothWays(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	socket := p.dialSTOMP()
	must(io.WriteString(socket, "CONNECT\naccept-version:1.2\nheart-beat:1000,500\n\n\x00"))
	frames := frame.NewReader(socket)
	must(frames.Read())
	for beats := range 8 { // for longer than the owner waits for one
		if f := must(frames.Read()); f != nil {
			t.Fatalf("after %d beats came %s", beats, f.Body)
		}
		must(io.WriteString(socket, "\n"))
	}
	if last := must(io.ReadAll(socket)); !bytes.Contains(last, []byte("was silent")) {
		t.Errorf("a silent client hears %q", last)
	}
}

func TestWithNoOwnerAClientIsToldToTryAgain(t *testing.T) {
	p := newPair(t)
	conn := must(p.dialAMQP(&goamqp.ConnOptions{HostName: "vacant"}))
	<-conn.Done()
	if e, ok := errors.AsType[*goamqp.ConnError](conn.Err()); !ok || e.RemoteErr == nil || e.RemoteErr.Condition != goamqp.ErrCondConnectionForced {
		t.Errorf("AMQP: %v", conn.Err())
	}
	if _, err := gostomp.Connect(p.dialSTOMP(), gostomp.ConnOpt.Host("vacant")); !strings.Contains(fmt.Sprint(err), "has no owner") {
		t.Errorf("STOMP: %v", err)
	}
	answer := httptest.NewRecorder()
	atom.NewHandler(p.front, zerolog.Nop()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://vacant:5300/q", nil))
	if answer.Code != http.StatusServiceUnavailable || !strings.Contains(answer.Body.String(), "has no owner") {
		t.Errorf("the admin API: %d %s", answer.Code, answer.Body)
	}
}

func TestWhateverDiesTheClientIsClosedAndItsMessageComesBack(t *testing.T) {
	for name, kill := range map[string]func(*pair, net.Conn){
		"the client":          func(_ *pair, socket net.Conn) { socket.Close() },
		"the front's stop":    func(p *pair, _ net.Conn) { p.front.stop() },
		"the owner's stop":    func(p *pair, _ net.Conn) { p.owner.stop() },
		"the front's network": func(p *pair, _ net.Conn) { p.front.nc.Close() },
		"the owner's network": func(p *pair, _ net.Conn) { p.owner.nc.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			local := brokertest.Connect(t, p.core)
			local.SendAll("q", "held")
			socket, served := p.dial(p.front.amqp.Serve)
			conn := must(goamqp.NewConn(p.ctx, socket, nil))
			must(must(must(conn.NewSession(p.ctx, nil)).NewReceiver(p.ctx, "q", nil)).Receive(p.ctx, nil))
			local.Consumer("q", jms.ConsumerOptions{}, 1)
			kill(p, socket)
			p.await("the client is closed", conn.Done())
			p.await("the front lets go", served)
			if text := brokertest.Text(local.Next()); text != "held" {
				t.Errorf("%q came back", text)
			}
		})
	}
}

func TestAStalledClientHoldsUpNoOtherAndEndsWithTheTunnel(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	const count = 40
	local := brokertest.Connect(t, p.core)
	local.SendAll("q", slices.Repeat([]string{strings.Repeat("x", 1<<20)}, count)...)
	stalled, served := p.dial(p.front.stomp.Serve)
	must(io.WriteString(stalled, connectFrame+"SUBSCRIBE\nid:0\ndestination:q\n\n\x00"))
	natstest.Await(t, "deliveries begin", func() bool { return len(local.Browse("q")) < count })

	other := must(gostomp.Connect(p.dialSTOMP()))
	subscription := must(other.Subscribe("other", gostomp.AckAuto))
	for range 20 {
		check(t, other.Send("other", "", make([]byte, 1<<20)))
		must(subscription.Read())
	}
	if left := len(local.Browse("q")); left < count/2 {
		t.Errorf("only %d messages were held back", left)
	}
	p.owner.Close()
	p.await("the front lets go", served)
}

// overTLS is how a bridge tells a connection whose TLS the port has ended.
type overTLS struct{ net.Conn }

func (overTLS) ConnectionState() tls.ConnectionState { return tls.ConnectionState{} }

func TestOpenListsTheNodesThatFitTheClient(t *testing.T) {
	p := newPair(t)
	for _, text := range []string{"amqp://a:1", "amqps://a:2", "amqp://[::1]:3"} {
		p.front.failover = append(p.front.failover, must(url.Parse(text)))
	}
	secure := func(ctx context.Context, conn net.Conn) { p.front.amqp.Serve(ctx, overTLS{conn}) }
	for _, test := range []struct {
		bridge  func(context.Context, net.Conn)
		options goamqp.ConnOptions
		want    string
	}{
		{p.front.amqp.Serve, goamqp.ConnOptions{}, "[map[network-host:a port:1 scheme:amqp] map[network-host:::1 port:3 scheme:amqp]]"},
		{secure, goamqp.ConnOptions{HostName: "billing"}, "[map[hostname:billing network-host:a port:2 scheme:amqps]]"},
		{secure, goamqp.ConnOptions{HostName: strings.Repeat("n", 400), MaxFrameSize: 513}, "<nil>"},
		{p.front.amqp.ServeWebSocket, goamqp.ConnOptions{}, "<nil>"},
	} {
		socket, _ := p.dial(test.bridge)
		properties := must(goamqp.NewConn(p.ctx, socket, &test.options)).Properties()
		if got := fmt.Sprint(properties["failover-server-list"]); got != test.want || properties["product"] != "jetbus" {
			t.Errorf("got %v, want the list %s", properties, test.want)
		}
	}
}

func record(text string) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
}

func TestAnOwnerSaysWhyItRefusesAPreamble(t *testing.T) {
	for want, says := range map[string][]byte{
		"":                  record(`{"version":1,"protocol":"amqp","added later":true}`),
		"by version 2":      record(`{"version":2,"protocol":["amqp"]}`),
		`protocol "mqtt"`:   record(`{"version":1,"protocol":"mqtt"}`),
		"malformed":         record(`{"version":1,`),
		"is over the limit": {0xff, 0xff, 0xff, 0xff},
	} {
		front, owner := net.Pipe()
		go func() {
			defer owner.Close()
			_, _ = relay.Accept(t.Context(), owner) // its answer is what counts
		}()
		must(front.Write(says))
		if answer := string(must(io.ReadAll(front))[4:]); !strings.Contains(answer, want) || (answer == "") != (want == "") {
			t.Errorf("the answer is %q, want %q", answer, want)
		}
	}
}

func TestARefusedIntroductionIsWorthAnotherTry(t *testing.T) {
	front, owner := net.Pipe()
	go relay.Accept(t.Context(), owner) //nolint:errcheck // Introduce reports it
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := relay.Introduce(ctx, front, relay.Client{Protocol: "mqtt"}); jms.CodeOf(err) != jms.Stopping || !strings.Contains(err.Error(), "mqtt") {
		t.Errorf("got %v", err)
	}
}
