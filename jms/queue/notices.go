package queue

import (
	"fmt"
	"strings"
	"time"

	"jetbus/jms"
)

const (
	// LongHold is how long a message is locked before that is worth a notice.
	LongHold = 30 * time.Second
	// maxDiagnosed is the most consumers of one queue whose states are looked into.
	maxDiagnosed = 4096
)

// Notices say in plain sentences why messages may be stuck here.
func (q *Queue) Notices(now jms.Time) (notices []string) {
	say := func(format string, args ...any) { notices = append(notices, fmt.Sprintf(format, args...)) }
	d := q.Figures().Depth
	switch {
	case d.Ready == 0 || q.forwarder != nil:
	case q.Consumers() == 0:
		say("There is no consumer, for %s.", Count(d.Ready, "ready message"))
	case q.Consumers() <= maxDiagnosed:
		notices = q.consumerNotices()
	}
	if l := q.longestLock(); l != nil && l.since.Add(LongHold).Due(now) {
		notices = append(notices, q.lockNotice(l, now))
	}
	messages := func(n int, text string) {
		if n > 0 {
			say("%s %s.", Count(n, "message"), agree(n, text))
		}
	}
	what, next := "a delivery time", max(q.delays.Earliest().Sub(now), time.Second).Round(time.Second)
	if q.settings.RedeliveryDelay > 0 {
		what += " or the end of a redelivery delay"
	}
	messages(d.Scheduled, fmt.Sprintf("are waiting for %s. The next is due in %v", what, next))
	messages(d.Deferred, "are deferred, and can be received only by sequence number")
	messages(d.DeadLetters, "are in the dead-letter queue")
	return notices
}

// Count returns a number with its noun, such as "2 messages".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (q *Queue) lockNotice(l *lock, now jms.Time) string {
	held := fmt.Sprintf("Message %d has been locked for %v", l.seq, now.Sub(l.since).Round(time.Second))
	switch c := l.consumer; {
	case l.enlisted:
		return held + ", and waits for a transaction that is neither committed nor rolled back."
	case c.closed:
		return held + " by a receiver that has no link, and comes back when that lock runs out."
	case c.holding == q.Len() && c.holding > 1:
		return fmt.Sprintf("%s. One consumer holds all %d messages: if it is stuck, close its connection, and lower its prefetch.", held, c.holding)
	}
	return held + " by a consumer that has not settled it."
}

// hindrance is why consumers are not given the ready messages, as the end of a sentence about several.
type hindrance string

const (
	unhindered    hindrance = ""
	standingBy    hindrance = "are standing by, since another has the queue to itself or has yet to settle"
	noSession     hindrance = "are waiting for a session, since all that have ready messages are held"
	sessionEmpty  hindrance = "are holding a session that has no ready message"
	noCredit      hindrance = "have no credit: the prefetch is full of unsettled messages, or the client has not asked for more"
	notReading    hindrance = "are slow to read from the connection"
	noMatch       hindrance = "have a selector that matches no ready message"
	noMatchOrHeld hindrance = "have a selector that matches no ready message that is free to take"
	groupsHeld    hindrance = "have passed over ready messages whose group or session another consumer holds"
	turnedDown    hindrance = "have refused ready messages as undeliverable there"
)

// agree makes a text that starts with "are" or "have" fit a count.
func agree(n int, text string) string {
	verb, rest, _ := strings.Cut(text, " ")
	if n == 1 {
		verb = map[string]string{"are": "is", "have": "has"}[verb]
	}
	return verb + " " + rest
}

// consumerNotices is for a queue that has ready messages. If any consumer is about to get them, they are not stuck.
func (q *Queue) consumerNotices() (notices []string) {
	var order []hindrance
	counts := map[hindrance]int{}
	for _, c := range q.consumers.From(0) {
		h := (*c).hindrance()
		if h == unhindered {
			return nil
		}
		if counts[h]++; counts[h] == 1 {
			order = append(order, h)
		}
	}
	for _, h := range order {
		notices = append(notices, fmt.Sprintf("%d of %s %s.", counts[h], Count(q.Consumers(), "consumer"), agree(counts[h], string(h))))
	}
	return notices
}

func (c *Consumer) hindrance() hindrance {
	switch {
	case c.standsBy():
		return standingBy
	case c.awaitsSession():
		return noSession
	case c.claim != nil && c.claim.session.ready.Len() == 0:
		return sessionEmpty
	case c.credit == 0:
		return noCredit
	case c.paused || c.unwritten >= Window:
		return notReading
	case !c.idle || c.scan == nil:
		return unhindered
	}
	// It has turned down every ready entry, so the first that its selector takes shows why.
	q := c.queue
	candidates := &q.ready
	if c.scan.selector != nil {
		candidates = &c.scan.passed
	}
	switch rank, ok := candidates.Next(0); {
	case !ok:
		return noMatch
	case q.isReady(rank) && c.refuses(seqOf(rank)):
		return turnedDown
	case q.isReady(rank):
		return groupsHeld
	}
	return noMatchOrHeld
}
