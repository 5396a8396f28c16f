package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
)

func TestAStuckMessageIsFoundAndFreed(t *testing.T) {
	o := newOperator(t, nil)
	o.do("send q stuck next")
	consumer := o.hold("q")
	o.prints(`^Messages +1 ready, 1 locked`, "status")
	o.prints(`^#1  locked`, "peek q")
	id := strconv.FormatUint(decoded[details](o, "queue show q").ConsumerList[0].Connection.ID, 10)
	o.prints(`^ +1 +`+id+` +\d+s +when the consumer closes$`, "queue show q")
	o.prints(`^ *`+id+` +(?i:amqp) +127\.0\.0\.1:`, "connections")
	o.refuses(exit.Conflict, "a consumer holds 1 of the 1 named", "dlq add q --sequence 1")
	o.prints(`^1 more stayed`, "queue purge q --force")

	o.prints(`"closed": `+id+`$`, "connections close --json "+id)
	<-consumer.Done()
	o.refuses(exit.NotFound, "jetbus connections", "connections close "+id)
	o.refuses(exit.Usage, "say which messages", "dlq add q")
	o.do("dlq add q --sequence #1 --reason poison")
	o.prints(`poison +stuck`, "dlq list q")
	o.prints(`^1 dead letter resubmitted`, "dlq resubmit q")
	o.prints(`^No dead-letter queue has a message`, "dlq list")
	o.equal(decoded[map[string]any](o, "receive q --count 1")["deliveryCount"], 1.0)
}

func TestDeadLettersAreSelected(t *testing.T) {
	o := newOperator(t, nil)
	for n, body := range []string{"a", "b", "c", "d", "e"} {
		o.do("send q " + body + " --property n:=" + strconv.Itoa(n))
	}
	o.do("dlq add q --all")
	o.equal(o.bodies("dlq list q/$DeadLetterQueue --selector n>2"), "d e")
	o.equal(decoded[api.Progress](o, "dlq resubmit q --selector n=1"), api.Progress{Count: 1})
	o.equal(o.bodies("peek q"), "b")

	dead := decoded[[]api.Message](o, "dlq list q")
	first, second := strconv.FormatUint(dead[0].Sequence, 10), strconv.FormatUint(dead[1].Sequence, 10)
	o.refuses(exit.Unconfirmed, "remove 2 of the 4 dead letters", "dlq purge q --sequence "+first+","+second)
	o.refuses(exit.NotFound, "1 of the 3 sequence numbers", "dlq purge q -f --sequence "+first+","+second+" --sequence 999 --sequence 999")
	// What a script's unset variable leaves must not mean all.
	o.refuses(exit.Usage, "it is empty", "dlq purge q -f --selector", "")
	o.refuses(exit.Usage, "not a sequence number", "dlq purge q -f --sequence", "")
	o.refuses(exit.Usage, "selector", "dlq purge q -f --selector n=")
	o.equal(o.bodies("dlq list q"), "d e")
	o.prints(`^2 dead letters purged`, "queue purge q/$DeadLetterQueue -f")
	o.prints(`^0 dead letters purged`, "dlq purge q")
	o.equal(o.bodies("peek q"), "b")
}

// brokenPipe takes one write.
type brokenPipe struct{ strings.Builder }

func (p *brokenPipe) Write(text []byte) (int, error) {
	if p.Len() > 0 {
		return 0, io.ErrClosedPipe
	}
	return p.Builder.Write(text)
}

func TestMessagesArePrintedAPageAtATime(t *testing.T) {
	o := newOperator(t, nil)
	bodies := strings.Repeat("x ", peekPage) + "last"
	o.do("send q " + bodies)
	o.do("dlq add q --all")
	o.equal(o.bodies("dlq list q"), bodies)
	o.prints(`^\[\]$`, "peek q --json")
	text := o.do("dlq list q")
	o.equal([]int{strings.Count(text, "SEQUENCE"), strings.Count(text, "DeadLetteredByOperator")}, []int{1, peekPage + 1})

	for _, form := range []string{"--json", "--json=false"} {
		var pipe brokenPipe
		code := run(t.Context(), []string{"dlq", "list", "q", form, "--url", o.httpURL}, &streams{out: &pipe, err: io.Discard})
		o.equal([]int{code, strings.Count(pipe.String(), "DeadLetteredByOperator")}, []int{exitFailure, peekPage})
	}
}

func TestForwardedDeadLettersGoBack(t *testing.T) {
	o := newOperator(t, nil)
	o.do("queue create dead")
	o.do("queue create q --forward-dead-letters-to dead")
	o.do("send q a")
	o.do("dlq add q --all")
	for o.bodies("peek dead") == "" {
		continue
	}
	o.prints(`forwarded to "dead". See those with: jetbus peek dead$`, "dlq list")
	o.prints(`forwarded to "dead"`, "dlq list q")
	o.do("send dead stranger")
	o.refuses(exit.Failure, "1 could not be resubmitted", "dlq resubmit dead --forwarded")
	o.equal([]string{o.bodies("peek q"), o.bodies("peek dead")}, []string{"a", "stranger"})
}

func TestAnInterruptSaysHowFarWorkGot(t *testing.T) {
	o := newOperator(t, nil)
	o.do("send q a b")
	ctx, interrupt := context.WithCancel(t.Context())
	broker, _ := url.Parse(o.httpURL)
	// The broker's answer is given a cursor, as if there were more than it does in one request.
	relay := httputil.NewSingleHostReverseProxy(broker)
	unfinished := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		interrupt()
		answer := httptest.NewRecorder()
		relay.ServeHTTP(answer, r)
		_, _ = w.Write([]byte(strings.Replace(answer.Body.String(), "{", `{"cursor":"more",`, 1)))
	}))
	defer unfinished.Close()
	o.httpURL = unfinished.URL
	code, _, said := o.call(ctx, "queue purge q --force")
	o.equal([]any{code, said}, []any{exit.Interrupted, "jetbus: interrupted after 2 messages purged; run it again for the rest\n"})
	code, _, said = o.call(ctx, "status")
	o.equal([]any{code, said}, []any{exit.Interrupted, "jetbus: interrupted\n"})
}

func TestResetAndAdvanceNeedADevelopmentBroker(t *testing.T) {
	o := newOperator(t, nil)
	o.refuses(exit.NotAllowed, `"jetbus serve --dev"`, "reset")
	o.refuses(exit.NotAllowed, `"jetbus serve --dev"`, "advance 1m")

	o = newOperator(t, func(cfg *jetbus.Config) { cfg.Dev = true })
	o.do("queue create q --dead-letter-expired")
	o.do("send q a --ttl 5m")
	o.refuses(exit.Usage, "soon", "advance soon")
	o.do("advance PT10M")
	o.equal(o.bodies("dlq list q"), "a")
	o.do("reset")
	o.prints("0 queues", "status")
}
