package nats

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// arrival is what a NATS message asks for.
type arrival struct {
	to    jms.Address
	draft message.Draft
	wants wish
}

// wish is what a publisher expects on its reply subject, if it gives one. The zero wish is for nothing.
type wish uint8

const (
	// wantsAnyAnswer is on a subject where others may answer, so a refusal is not told.
	wantsAnyAnswer wish = iota + 1
	wantsOurAnswer
	wantsAck
)

// errPassedOver is how a reader says that a message is none of its business.
var errPassedOver = errors.New("the message is not for this subscription")

var errOverloaded = jms.Errorf(jms.LimitExceeded, "the broker is %d MiB behind with the messages from NATS", maxBacklog>>20)

// intake takes the messages of one connection's subscriptions into the core, in
// order. A core publisher cannot be slowed, so it drops what it has no room for.
type intake struct {
	*bridge
	nc *nats.Conn
	// log has every entry, and warnings a few a minute.
	log, warnings zerolog.Logger
	// arrivals is shared by the subscriptions, which keeps one publisher's order across them.
	arrivals chan *nats.Msg
	// read says what the publisher wants even if it fails.
	read func(*nats.Msg) (arrival, error)

	client    *client
	producers map[jms.Address]*producer
	requests  requests
	// backlog waits for room among the unconfirmed. Both are also counted by weight.
	backlog                          []*nats.Msg
	unconfirmed                      map[uint64]sent
	backlogWeight, unconfirmedWeight int
	lastRef                          uint64
	// overflowed and refused count what was dropped since the last report.
	overflowed, refused int
}

// producer is a link to one destination, so that one that is slowed holds up no other's answers.
type producer struct {
	to          jms.Address
	link        *broker.Link
	unconfirmed int
}

// sent is a message that the core has yet to confirm.
type sent struct {
	to             jms.Address
	subject, reply string
	wants          wish
	request        *request
	weight         int
}

func (b *bridge) startIntake(nc *nats.Conn, log zerolog.Logger, read func(*nats.Msg) (arrival, error)) (*intake, error) {
	c, err := b.connect()
	if err != nil {
		return nil, err
	}
	in := &intake{
		bridge: b, nc: nc, log: log, warnings: sampled(log), arrivals: make(chan *nats.Msg, maxArrivals), read: read,
		client: c, producers: map[jms.Address]*producer{}, unconfirmed: map[uint64]sent{},
	}
	b.tasks.Go(in.run)
	return in, nil
}

var always = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (in *intake) run() {
	defer in.client.Close(jms.Clean)
	if !in.awaitStart() {
		return
	}
	defer in.report()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		var canSend <-chan struct{}
		if in.canSend() {
			canSend = always
		}
		select {
		case <-in.ctx.Done():
			for in.collect(); len(in.backlog) > 0; {
				in.sendNext()
			}
			return
		case m := <-in.arrivals:
			in.admit(m)
		case <-in.client.Ready():
			events, err := in.client.take()
			for i := range events {
				in.handle(&events[i])
			}
			if err != nil {
				return
			}
		case now := <-tick.C:
			in.expireRequests(now)
			in.report()
		case <-canSend:
		}
		// The channel comes first, and often: it has no bound in bytes, and overflows unseen by publishers.
		in.collect()
		for n := 0; n < maxBatch && in.canSend(); n++ {
			in.sendNext()
		}
		in.client.Flush()
	}
}

func (in *intake) collect() {
	for range len(in.arrivals) {
		in.admit(<-in.arrivals)
	}
}

func weightOf(m *nats.Msg) int { return m.Size() + 256 + 64*len(m.Header) }

func (in *intake) admit(m *nats.Msg) {
	// A publisher must not get the bridge to write where only the broker may.
	if isSystem(m.Reply) || len(m.Reply) > maxSubject {
		m.Reply = ""
	}
	if in.backlogWeight < maxBacklog {
		in.backlog, in.backlogWeight = append(in.backlog, m), in.backlogWeight+weightOf(m)
		return
	}
	if in.overflowed++; m.Reply != "" {
		a, _ := in.read(m)
		in.tellRefusal(sent{reply: m.Reply, wants: a.wants}, errOverloaded)
	}
}

func (in *intake) canSend() bool { return len(in.backlog) > 0 && in.unconfirmedWeight < maxUnconfirmed }

func (in *intake) sendNext() {
	m := in.backlog[0]
	in.backlog[0], in.backlog = nil, in.backlog[1:]
	a, err := in.read(m)
	s := sent{to: a.to, subject: m.Subject, reply: m.Reply, wants: a.wants, weight: weightOf(m)}
	in.backlogWeight -= s.weight
	var built message.Message
	if err == nil {
		if (s.wants == wantsAnyAnswer || s.wants == wantsOurAnswer) && s.reply != "" {
			s.request = in.openRequest(s.reply, &a.draft)
		}
		built, err = a.draft.Build()
	}
	if err != nil {
		in.refuse(s, err)
		return
	}
	p := in.producers[a.to]
	if p == nil {
		p = &producer{to: a.to}
		p.link, in.producers[a.to] = in.client.OpenProducer(jms.Address{}, jms.ProducerOptions{Impatient: true}, p), p
	}
	p.unconfirmed++
	in.lastRef++
	in.unconfirmed[in.lastRef], in.unconfirmedWeight = s, in.unconfirmedWeight+s.weight
	in.client.Send(broker.Send{Link: p.link, To: &p.to, Message: built}, in.lastRef)
}

func (in *intake) handle(e *broker.Event) {
	switch owner := e.Link.Context.(type) {
	case *producer:
		if e.Kind == broker.Sent {
			in.confirmed(owner, e)
		}
	case *request:
		in.handleRequest(owner, e)
	}
}

func (in *intake) confirmed(p *producer, e *broker.Event) {
	s := in.unconfirmed[e.Ref]
	delete(in.unconfirmed, e.Ref)
	in.unconfirmedWeight -= s.weight
	if p.unconfirmed--; p.unconfirmed == 0 && len(in.producers) > maxIdleProducers {
		in.client.CloseLink(p.link)
		delete(in.producers, p.to)
	}
	if e.Err != nil {
		in.refuse(s, e.Err)
	} else if s.wants == wantsAck && s.reply != "" {
		in.tell(in.ack(s.reply, e.Ref, e.Count > 0))
	}
}

func (in *intake) refuse(s sent, err error) {
	if s.request != nil {
		in.closeRequest(s.request)
	}
	switch {
	case errors.Is(err, errPassedOver):
		return
	case errors.Is(err, errBeenThere) || (s.to.Temporary() && jms.CodeOf(err) == jms.NotFound):
		// A route and its reverse meet at every message, and a requestor may have given up.
		in.log.Debug().Err(err).Str("subject", s.subject).Msg("a message from NATS is dropped")
	default:
		in.refused++
		in.warnings.Warn().Err(err).Str("subject", s.subject).Msg("a message from NATS is refused")
	}
	in.tellRefusal(s, err)
}

func (in *intake) tellRefusal(s sent, err error) {
	switch {
	case s.reply == "":
	case s.wants == wantsAck:
		in.tell(in.nak(s.reply, err))
	case s.wants == wantsOurAnswer:
		in.tell(failure(s.reply, err))
	}
}

func (in *intake) tell(m *nats.Msg) {
	if err := in.nc.PublishMsg(m); err != nil {
		in.warnings.Warn().Err(err).Msg("an answer to a NATS client is lost")
	}
}

// report makes up for the warnings that were left out.
func (in *intake) report() {
	if in.overflowed > 0 {
		in.log.Error().Err(errOverloaded).Int("count", in.overflowed).
			Msg("messages from NATS were dropped: slow their publishers, or have them wait for acks")
	}
	if in.refused > 1 {
		in.log.Warn().Int("count", in.refused).Msg("messages from NATS were refused")
	}
	in.overflowed, in.refused = 0, 0
}
