//go:build interop && linux

package limits

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var trials = []struct {
	name  string
	abuse func(*trial)
	flags []string
}{
	{name: "AMQP message", abuse: func(t *trial) {
		t.amqp(1).offer(once(sender(0, toQueue)), unfinished(100*mib)).refusedFor("larger than the limit of 104857600", unfinished(900*mib))
	}},
	{name: "AMQP frame", abuse: func(t *trial) {
		t.amqp(1).refusedFor("over the limit of 131072", once(frame(0, make([]byte, 1280*kib))))
	}},
	{name: "AMQP frame before login", abuse: func(t *trial) {
		t.dial(t.broker.AMQP).refusedFor("over the limit of 32768", once(amqpHeader), once(frame(0, make([]byte, 320*kib))))
	}},
	{name: "AMQP properties", abuse: func(t *trial) {
		message := described(0x74, compound(0xd1, text("p"), text(strings.Repeat("x", 10*mib))))
		parts := slices.Collect(slices.Chunk(message, len(block)))
		t.amqp(1).offer(once(sender(0, toQueue))).refusedFor("1048576",
			each(0, len(parts), func(i int) []byte { return transfer(0, 0, yes, parts[i]) }), once(transfer(0, 0, no, nil)))
	}},
	{name: "AMQP nesting", abuse: func(t *trial) {
		value := null
		for range 1000 {
			value = described(1, value)
		}
		message := described(0x72, compound(0xd1, symbol("x-nested"), value))
		t.amqp(1).offer(once(sender(0, toQueue))).refusedFor("nested more than 100 deep", once(transfer(0, 0, no, message)))
	}},
	{name: "AMQP sessions", abuse: func(t *trial) {
		t.amqp(8192).await("\x00\x53\x11", 8192).refusedFor("channel-max of 8191", each(8192, 81_920, begin))
	}},
	{name: "AMQP links", abuse: func(t *trial) {
		crossLinks(t, 65_536, "at most 65536 links", func(i int) []byte { return receiver(i, fromQueue) })
	}},
	{name: "AMQP temporary destinations", abuse: func(t *trial) {
		crossLinks(t, 50_000, "50000 temporary queues", func(i int) []byte { return sender(i, toTemporary) })
	}},
	{name: "AMQP open transactions", abuse: func(t *trial) {
		const limit, perLink = 65_536, 1000 // which is a link's credit
		declare := func(i int) []byte { return transfer(i/perLink, i, no, described(0x77, fields(0x31))) }
		p := t.amqp(1).offer(each(0, 10*limit/perLink+1, func(i int) []byte { return sender(i, toCoordinator) }), each(0, limit, declare))
		p.await("\x00\x53\x33", limit).refusedFor("65536 open transactions", each(limit, 10*limit, declare))
	}},
	{name: "AMQP unsettled deliveries", abuse: unsettledDeliveries},
	{name: "selector length", abuse: func(t *trial) { // a frame holds no more
		t.amqp(1).refusedFor("over the limit of 65536", once(receiver(0, selecting(strings.Repeat("a OR ", 26_000)+"a"))))
	}},
	{name: "selector nesting", abuse: func(t *trial) {
		t.amqp(1).refusedFor("more than 100 levels", once(receiver(0, selecting(strings.Repeat("NOT ", 1000)+"a"))))
	}},
	{name: "selectors of a connection", abuse: func(t *trial) {
		source := selecting(strings.Repeat("a OR ", 13_000) + "a") // which takes 2.7 MiB
		crossLinks(t, 47, "of a connection may take 128 MiB", func(i int) []byte { return receiver(i, source) })
	}},
	{name: "name length", abuse: func(t *trial) {
		t.amqp(1).refusedFor("over the limit of 1024", once(sender(0, fields(0x29, text(strings.Repeat("n", 10*kib))))))
	}},
	{name: "STOMP message", abuse: func(t *trial) {
		t.stomp().offer(once("SEND\ndestination:q\n\n"), filler(100*mib)).refusedFor("larger than the limit of 104857600", filler(900*mib))
	}},
	{name: "STOMP header", abuse: func(t *trial) {
		t.stomp().refusedFor("limit of 65536 bytes", once("SEND\nh:"), filler(640*kib))
	}},
	{name: "STOMP headers", abuse: func(t *trial) {
		t.stomp().refusedFor("limit of 1000 headers", once("SEND\n"), each(0, 10_000, numbered("h%d:v\n")))
	}},
	{name: "STOMP JSON values", abuse: func(t *trial) {
		t.stomp().refusedFor("1048576 keys and values", once(sendJSON+"["), repeat(10*mib, []byte("0,")), once("0]\x00"))
	}},
	{name: "STOMP JSON nesting", abuse: func(t *trial) {
		t.stomp().refusedFor("limit of 100", once(sendJSON+strings.Repeat("[", 1000)+"\x00"))
	}},
	{name: "STOMP subscriptions", abuse: func(t *trial) {
		crossFrames(t, 1000, "1000 subscriptions", "SUBSCRIBE\ndestination:q\nid:%d\n\n\x00")
	}},
	{name: "STOMP open transactions", abuse: func(t *trial) {
		crossFrames(t, 1000, "1000 open transactions", "BEGIN\ntransaction:%d\n\n\x00")
	}},
	{name: "memory of a transaction", abuse: func(t *trial) {
		send := slices.Concat([]byte("SEND\ndestination:q\ntransaction:t\n\n"), block, []byte{0})
		p := t.stomp().offer(once("BEGIN\ntransaction:t\n\n\x00"), repeat(2000, send))
		p.confirmed().refusedFor("a transaction may take 128 MiB", repeat(18_480, send))
	}},
	{name: "entities", abuse: func(t *trial) {
		crossFrames(t, 174_760, "174762 queues, topics and subscriptions", "SEND\ndestination:/queue/q%d\n\n\x00") // beside two
	}},
	{name: "waiting messages", abuse: waitingMessages, flags: []string{"--memory", "32MiB"}},
	{name: "HTTP headers", abuse: func(t *trial) {
		t.dial(t.broker.HTTP).refusedFor("431 Request Header Fields Too Large", once("GET / HTTP/1.1\r\nH: "), filler(640*kib))
	}},
	{name: "HTTP body", abuse: func(t *trial) {
		t.dial(t.broker.HTTP).refusedFor("larger than the limit of 210763776", once(post(2010*mib)), filler(2010*mib))
	}},
	{name: "WebSocket message", abuse: func(t *trial) {
		const upgrade = "GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
		const gibibyteWithZeroMask = "\x82\xff\x00\x00\x00\x00\x40\x00\x00\x00\x00\x00\x00\x00"
		p := t.dial(t.broker.HTTP).offer(once(upgrade)).await("101 Switching", 1)
		p.offer(once(gibibyteWithZeroMask+stompConnect+"SEND\ndestination:q\n\n"), filler(100*mib))
		p.refusedFor("larger than the limit of 104857600", filler(900*mib))
	}},
	{name: "connections", abuse: connections, flags: []string{"--memory", "32MiB"}},
	{name: "half-sent logins", abuse: halfSentLogins},
	{name: "half-sent messages", abuse: halfSentMessages},
	{name: "a flood of large messages", abuse: largeFlood},
	{name: "the largest by AMQP and REST", abuse: largestMessages},
	{name: "a flood that nobody reads", abuse: unreadFlood},
	{name: "every share on one connection", abuse: everyShare},
}

func TestTenTimesEachLimit(t *testing.T) {
	lines := make([]string, 1+len(trials))
	var waiting sync.WaitGroup
	waiting.Go(func() { lines[len(trials)] = run(t, "time to log in", timeToLogIn) })
	for i, trial := range trials {
		lines[i] = run(t, trial.name, trial.abuse, trial.flags...)
	}
	waiting.Wait()
	report(t, lines)
}

const sendJSON = "SEND\ndestination:q\ntransformation:jms-json\n\n"

func post(size int) string {
	return fmt.Sprintf("POST /api/v1/queues/marks/messages HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", size)
}

// crossLinks attaches as many links as are allowed, and then nine times as many.
func crossLinks(t *trial, limit int, reason string, attach func(int) []byte) {
	t.amqp(10).offer(each(0, limit, attach)).await(linkName(limit-1), 1).refusedFor(reason, each(limit, 10*limit, attach))
}

// crossFrames does so with STOMP frames.
func crossFrames(t *trial, limit int, reason, format string) {
	t.stomp().offer(each(0, limit, numbered(format))).confirmed().refusedFor(reason, each(limit, 10*limit, numbered(format)))
}

// unsettledDeliveries browses one queue many times over, and settles nothing.
func unsettledDeliveries(t *trial) {
	const limit, messages = 1 << 20, 10 << 10
	t.stomp().offer(repeat(messages, []byte("SEND\ndestination:q\n\n<body>\x00"))).confirmed()
	p := t.amqp(1).offer(each(0, 10*limit/messages, func(i int) []byte { return append(receiver(i, browseQueue), credit(i, messages)...) }))
	p.await("<body>", limit).refusedFor("1048576 deliveries unsettled")
}

// waitingMessages fills the index by way of a topic, whose copies take a fraction of the time of as many sends.
func waitingMessages(t *trial) {
	const limit, copies = 958_698, 100
	send := []byte("SEND\ndestination:/topic/t\n\n\x00")
	t.stomp().offer(each(0, copies, numbered("SUBSCRIBE\ndestination:t/Subscriptions/s%[1]d\nid:%[1]d\n\n\x00UNSUBSCRIBE\nid:%[1]d\n\n\x00")), repeat(limit/copies, send)).
		confirmed().refusedFor("their index is for 958698", repeat(9*limit/copies, send))
}

func connections(t *trial) {
	const limit = 1024
	for range limit - 2 { // beside the bystander's
		t.stomp()
	}
	for range 9 * limit {
		crossed, p := time.Now(), t.dial(t.broker.STOMP)
		if err := p.find("CONNECTED", 1); !errors.Is(err, io.EOF) {
			t.Fatalf("one more connection got %v", err)
		}
		t.refusal = max(t.refusal, time.Since(crossed))
		p.conn.Close()
	}
	t.dial(t.broker.HTTP).offer(once("GET /readyz HTTP/1.1\r\nHost: localhost\r\n\r\n")).await("too many connections are open", 1)
}

// halfSentLogins goes on until the broker has refused nine times what it lets wait. Which
// of the clients those are is up to the order in which it reads them.
func halfSentLogins(t *trial) {
	const limit = 1024
	login := frame(0, make([]byte, 31*kib))
	waits, free := make(chan time.Duration, 11*limit), make(chan struct{}, limit+8)
	for refused, giveUp := 0, time.After(patience); refused < 9*limit; {
		select {
		case free <- struct{}{}:
			p := t.dial(t.broker.AMQP).offer(once(amqpHeader), once(login[:len(login)-1]))
			go func(crossed time.Time) {
				if p.find("in the middle of a login", 1) == nil {
					waits <- time.Since(crossed)
				}
				p.conn.Close()
				<-free
			}(time.Now())
		case wait := <-waits:
			refused, t.refusal = refused+1, max(t.refusal, wait)
		case <-giveUp:
			t.Fatalf("only %d were refused", refused)
		}
	}
	t.amqp(1).offer(once(sender(0, toQueue))).await(linkName(0), 1)
}

// halfSentMessages has clients stall just short of the largest message. All but the last must make way.
func halfSentMessages(t *trial) {
	const clients, size = 9, 99 * mib
	kinds := []func() *peer{
		func() *peer { return t.amqp(1).offer(once(sender(0, toQueue)), unfinished(size)) },
		func() *peer { return t.stomp().offer(once("SEND\ndestination:q\n\n"), filler(size)) },
		func() *peer { return t.dial(t.broker.HTTP).offer(once(post(size+1)), filler(size)) },
	}
	refused := make(chan error, clients)
	start := func(i int) *peer {
		p := kinds[i%len(kinds)]()
		go func() { refused <- p.find("half-sent messages fill the 64 MiB", 1) }()
		return p
	}
	<-start(0).sent
	crossed := time.Now()
	for i := 1; i < clients; i++ {
		start(i)
	}
	for i := range clients - 1 {
		if err := <-refused; err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			t.refusal = time.Since(crossed)
		}
	}
}

// largeFlood sends whole messages of nearly the largest size, all at once. Each
// gets an answer: its RECEIPT, or an ERROR if this machine has stalled its sender.
func largeFlood(t *trial) {
	peers := make([]*peer, 8)
	for i := range peers {
		peers[i] = t.stomp().offer(once("SEND\ndestination:q\nreceipt:large\n\n"), filler(99*mib), once("\x00"))
	}
	for _, p := range peers {
		p.await("receipt-id:large", 1)
	}
}

// largestMessages sends and receives by the ways that copy a message most.
func largestMessages(t *trial) {
	const size = 99 * mib
	t.amqp(1).offer(once(sender(0, toQueue)), once(transfer(0, 0, yes, described(0x75, coded(0xb0, size)))), unfinished(size), once(transfer(0, 0, no, nil))).
		await("\x00\x53\x24", 1) // accepted
	t.stomp().confirmed().offer(once("SUBSCRIBE\ndestination:q\nid:0\n\n\x00")).await("x\x00", 1)
	const head, tail, encoded = `{"bytes":"`, `"}`, size / 3 * 4
	t.dial(t.broker.HTTP).offer(once(post(len(head)+encoded+len(tail))+head), filler(encoded), once(tail)).await("204 No Content", 1)
}

// unreadFlood sends twenty times what may wait for the disk, without a pause. Clients that neither read nor settle
// then ask for ten times what may be unwritten, and must leave a quarter to one that reads.
func unreadFlood(t *trial) {
	const messages, deaf, links = 640 * mib / (64 * kib), 40, 8
	t.stomp().offer(repeat(messages, slices.Concat([]byte("SEND\ndestination:q\n\n"), block, []byte("<end>\x00")))).confirmed()
	for range deaf {
		p := t.amqp(1).offer(each(0, links, func(i int) []byte { return receiver(i, fromQueue) })).await(linkName(links-1), 1)
		<-p.offer(each(0, links, func(i int) []byte { return credit(i, messages) })).sent
	}
	t.stomp().offer(once("SUBSCRIBE\ndestination:q\nid:0\n\n\x00")).await("<end>", messages/4)
}

func timeToLogIn(t *trial) {
	began := time.Now()
	stomp, amqp := t.dial(t.broker.STOMP).offer(once("CONNECT\n")), t.dial(t.broker.AMQP).offer(once(saslHeader))
	ended := func(limit time.Duration) {
		late := time.Since(began) - limit
		if t.refusal = max(t.refusal, late); late < 0 {
			t.Errorf("a client was refused %v before its %v were over", -late, limit)
		}
	}
	stomp.await("no CONNECT frame came within 10s", 1)
	ended(10 * time.Second)
	if _, err := io.Copy(io.Discard, amqp.conn); err != nil { // SASL has no words for it
		t.Error(err)
	}
	ended(30 * time.Second)
}
