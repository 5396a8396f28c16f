package nats_test

import (
	"strings"
	"testing"

	bridge "jetbus/bridge/nats"
	"jetbus/internal/brokertest"
)

func TestCheckNamesWhatIsWrongWithARoute(t *testing.T) {
	entity := func(address string) bridge.End { return bridge.End{Entity: brokertest.Address(address)} }
	queue, subject := entity("/queue/q"), bridge.End{Subject: "a.b"}
	for says, ends := range map[string][2]bridge.End{
		"use forward-to":                {queue, queue},
		"one end must be a queue":       {subject, {Stream: "S"}},
		"to: name either":               {queue, {}},
		"can have a queue group":        {queue, {Subject: "a", QueueGroup: "g"}},
		`queue group "a b"`:             {{Subject: "a", QueueGroup: "a b"}, queue},
		`stream's name "a.b"`:           {{Stream: "a.b"}, queue},
		"temporary":                     {subject, entity("$temp-queue.1")},
		"can only be received from":     {subject, entity("t::s")},
		"empty token":                   {{Subject: "a..b"}, queue},
		"white space":                   {queue, {Subject: "a b"}},
		"goes on after >":               {{Stream: "S", Subject: "a.>.b"}, queue},
		"over the limit of 768":         {queue, {Subject: strings.Repeat("a", 769)}},
		`"$JETBUS.journal.*" is reserv`: {{Subject: "$JETBUS.journal.*"}, queue},
		`"_INBOX.>" is reserved`:        {{Subject: "_INBOX.>"}, queue},
	} {
		if err := (bridge.Route{From: ends[0], To: ends[1]}).Check(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
	succeed(t, bridge.Route{From: bridge.End{Stream: "KV_a", Subject: "$KV.a.>"}, To: queue}.Check())
}

func TestAPrefixIsAPlainSubject(t *testing.T) {
	succeed(t, bridge.CheckPrefix("acme.mq"))
	for _, prefix := range []string{"", "a.", "a.*", "a b", "$JS", "_INBOX", strings.Repeat("a", 129)} {
		if bridge.CheckPrefix(prefix) == nil {
			t.Errorf("%q is taken", prefix)
		}
	}
}
