package nats_test

import (
	"testing"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func TestATopicJoinedToASubjectBothWaysRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"/topic/t", "t::out"} {
		e := newEstate(t, "")
		n := e.join(subjectToEntity("s", "/topic/t"), entityToSubject(source, "s"))
		inNATS, inCore := e.listen("s"), n.receive("/topic/t")
		e.say("s", "from nats")
		expect(t, "the first message", inCore.next().text, "from nats")
		n.SendAll("/topic/t", "from jms")
		expectAll(t, "the subject", inNATS.upTo("from jms"), "from nats")
		e.say("s", "end")
		expectAll(t, "the topic", inCore.upTo("end"), "from jms")
		expectAll(t, "the dead letters", n.Texts("t::out/$DeadLetterQueue"))
	}
}

func TestAQueueJoinedToASubjectBothWaysCirculatesNothing(t *testing.T) {
	t.Parallel()
	for _, subject := range []string{"s", "jetbus.queue.q"} {
		e := newEstate(t, "")
		n := e.join(subjectToEntity("s", "/queue/q"), entityToSubject("/queue/q", subject))
		heard := e.listen(subject)
		n.SendAll("/queue/q", "from jms")
		expect(t, "the first message", string(heard.next().Data), "from jms")
		e.say(subject, "from nats")
		dead := n.receive("q/$DeadLetterQueue").next()
		expect(t, "the dead letter", dead.text+" "+dead.properties[jms.ReasonProperty], "from nats NatsRouteLoop")
		n.SendAll("/queue/q", "end")
		expectAll(t, subject, heard.upTo("end"), "from nats")
	}
}

func TestTwoBrokersThatCopyATopicToEachOtherRepeatNothing(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	a := e.join(subjectToEntity("other.topic.t", "/topic/t"))
	b := e.prepare(nil, subjectToEntity("jetbus.topic.t", "/topic/t"))
	b.cfg.Prefix, b.cfg.StreamPrefix = "other", "OTHER"
	inA, inB := a.receive("/topic/t"), b.start().receive("/topic/t")
	a.SendAll("/topic/t", "from a")
	expect(t, "b's message", inB.next().text, "from a")
	b.SendAll("/topic/t", "from b")
	expectAll(t, "a", inA.upTo("from b"), "from a")
	a.SendAll("/topic/t", "end")
	expectAll(t, "b", inB.upTo("end"), "from b")
}

func TestALoopThroughARenamedSubjectEnds(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `mappings: {out: back}`)
	n := e.join(entityToSubject("/queue/q", "out"), subjectToEntity("back", "/queue/q"))
	n.SendAll("/queue/q", "round")
	n.log.await("64 subjects and entities")
}

func TestAnApplicationMaySendOnWhatItReceived(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join(entityToSubject("/queue/out", "work"), subjectToEntity("work", "/queue/copy"))
	n.declare("/queue/out", jms.Settings{DetectDuplicates: true})
	work, copies := e.listen("work"), n.receive("/queue/copy")
	n.SendAll("/queue/out", "job")
	for range 2 { // a NATS service puts it back, headers and all
		m := work.next()
		m.Subject = "jetbus.queue.out"
		succeed(t, e.PublishMsg(m))
	}
	work.next()

	// A JMS consumer does so with every section that it got.
	n.declare("/queue/out", jms.Settings{})
	head, tail := message.Outgoing(nil, &copies.next().delivery, 0)
	m, err := message.Parse(append(head, tail...))
	succeed(t, err)
	n.Send(broker.Send{Link: n.Producer("/queue/out"), Message: m}, 0)
	n.Expect(broker.Sent)
	expect(t, "the message", string(work.next().Data), "job")
}
