package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/definition"
)

func TestAQueueFromCreationToDeletion(t *testing.T) {
	o := newOperator(t, nil)
	o.prints(`^There are no queues`, "queue list")
	o.prints(`^\[\]$`, "queue list --json")
	o.prints(`^Created queue "q"`, "queue create q --max-deliveries 3 --lock-duration PT30S --exclusive-consumer --max-size=1MiB")
	o.refuses(exit.Conflict, "jetbus queue update q", "queue create q")
	o.prints(`^  max-deliveries +3 +its own$`, "queue show q")

	o.prints(`^  max-deliveries +10 +inherited$`, "queue update q --unset max-deliveries,max-size --exclusive-consumer=false")
	o.equal(decoded[api.Entity](o, "queue show /queue/q").Settings, api.Settings{"lock-duration": "30s"})
	o.refuses(exit.Usage, "nothing to change", "queue update q")
	o.refuses(exit.Usage, "max-size", "queue update q --unset max-sise")
	o.refuses(exit.Usage, "both set and unset", "queue update q --unset express --express")
	o.refuses(exit.Usage, `--max-size: "3x" is not a size`, "queue update q --max-size 3x")
	o.refuses(exit.Usage, "--unset", "queue update q --max-size=")

	o.prints(`"sent": 2`, "send q a b --json")
	o.prints(`^q +2 +0 +0 +0 +0 +\d+B +\d+s +0$`, "queue ls")
	o.refuses(exit.Unconfirmed, `delete queue "q" with 2 messages and 0 dead letters: add --force`, "queue delete q")
	o.refuses(exit.Usage, "part of its queue", "queue delete q/$DeadLetterQueue --force")
	o.typed = "\n"
	o.refuses(exit.Unconfirmed, "Go ahead? [y/N] jetbus: nothing was changed", "queue delete q")
	o.typed = "Y\r\n"
	o.prints(`^Deleted`, "queue delete q")
	o.refuses(exit.NotFound, "jetbus queue list", "queue show q")
	o.refuses(exit.NotFound, "single quotes", "peek q/")
	o.refuses(exit.NotFound, `"elsewhere"`, "queue list --namespace elsewhere")
}

func TestValuesAreReadAsTheyWereWritten(t *testing.T) {
	o := newOperator(t, nil)
	o.refuses(exit.Usage, "UTF-8", "queue create caf\xe9")
	o.do("send q 1 2 3 4 5 6 7 8 9 10 11")
	o.refuses(exit.Usage, "at least 1", "receive q --count 0")
	o.refuses(exit.Usage, "from 0 up", "peek q --count=-1")
	o.refuses(exit.Usage, "too large", "receive q --prefetch 257")
	o.do("receive q --count 010")
	o.equal(o.bodies("peek q"), "11")
}

func TestSendAndReceiveExitAsTheOthersDo(t *testing.T) {
	o := newOperator(t, nil)
	o.do("queue create off --status disabled")
	o.refuses(exit.Conflict, "disabled", "send off a")
	o.refuses(exit.Conflict, "disabled", "receive off")
	o.do("queue create small --max-message-size 1KiB")
	o.refuses(exit.Usage, "size", "send small", strings.Repeat("x", 2000))
}

func TestASubscriptionHasManyAddresses(t *testing.T) {
	o := newOperator(t, nil)
	o.refuses(exit.NotFound, "jetbus topic create t", "subscription create t s")
	o.do("topic create t --redelivery-delay 1s")
	o.do("subscription create t s")
	o.do("send --topic t a")
	for _, address := range []string{"t s", "t::s", "t/Subscriptions/s", "/topic/t/subscriptions/s", "t::s/$DeadLetterQueue"} {
		o.prints(`^  redelivery-delay +1s +inherited$`, "sub show "+address)
	}
	o.prints(`^  t/Subscriptions/s +1 `, "topic show t")
	o.prints(`^t +1 +0 +1 `, "topic list")
	o.equal(o.do("sub list t --json"), o.do("sub list --json"))
	o.equal(o.bodies("peek t::s"), "a")

	o.refuses(exit.Usage, "TOPIC::NAME", "sub show t")
	o.refuses(exit.Usage, `use "jetbus subscription"`, "topic delete t::s")
	o.refuses(exit.NotFound, "jetbus topic show t", "peek t")
	o.refuses(exit.Unconfirmed, "1 message ", "topic delete t")
	o.refuses(exit.Unconfirmed, "1 message ", "topic purge t")
	o.prints(`^1 message purged`, "topic purge t --force")
	o.do("topic delete t")
}

func TestAnyNameSurvivesItsURLAndStaysText(t *testing.T) {
	o := newOperator(t, nil)
	for _, name := range []string{"..", "a/b", "a b?c=%2F&d", "漢字", "left\u202eright"} {
		o.do("queue create", name)
		o.equal(decoded[api.Entity](o, "queue show", name).Name, name)
		o.equal(len(decoded[[]api.Entity](o, "queue list", "--search="+name)), 1)
	}
	o.do("send .. --property", "\x1b[1mk=\u202ev", "--type", "a\nb", "\x1b[2J\r\n#9 \xff")
	o.do("dlq add .. --all --reason", "why\n\x1b[2J")
	var said strings.Builder
	for _, line := range []string{"queue list", "queue list --json", "peek ../$DeadLetterQueue", "peek ../$DeadLetterQueue --json", "dlq list .."} {
		said.WriteString(o.do(line))
	}
	_, _, complaint := o.call(o.Context(), "queue show", "no\u202ene")
	if text := said.String() + complaint; strings.ContainsAny(text, "\x1b\r\u202e") || strings.Contains(text, "\n#9") {
		t.Errorf("%q", text)
	}
	o.prints(`^ +1 +\S+ +why\\n\\x1b\[2J +\\x1b\[2J\\r\\n#9 \\xff`, "dlq list ..")
}

func TestListsGoPastAPage(t *testing.T) {
	o := newOperator(t, func(cfg *jetbus.Config) {
		cfg.Queues = map[string]jetbus.Settings{}
		for i := range 1005 {
			cfg.Queues[fmt.Sprintf("q%04d", i)] = jetbus.Settings{}
		}
	})
	queues := decoded[[]api.Entity](o, "queue list")
	o.equal([]any{len(queues), queues[1004].Name}, []any{1005, "q1004"})

	o.run(strings.Repeat("a\n", 2500), "send", "q1004", "--lines")
	o.do("send q1004 z --property last:=true")
	o.equal(o.bodies("peek q1004 --selector last"), "z")
	o.equal(len(decoded[[]api.Message](o, "peek q1004 --count 260")), 260)
	o.prints(`^For more, add --from 11\.$`, "peek q1004")
	o.prints(`^2501 messages dead-lettered`, "dlq add q1004 --all")
	o.prints(`^q1004 +queue +2501$`, "dlq list")
	o.equal(len(decoded[[]api.Message](o, "dlq list q1004")), 2501)
}

func TestEachKindOfEntityHasTheFlagsOfItsSettings(t *testing.T) {
	checked := 0
	for _, command := range newParser(&commandLine{}, &streams{}).Model.Leaves(false) {
		place := map[string]definition.Places{queueKind: definition.OnQueue, topicKind: definition.OnTopic, subscriptionKind: definition.OnSubscription}[command.Parent.Name]
		if place == 0 || (command.Name != "create" && command.Name != "update") {
			continue
		}
		for _, key := range definition.Keys {
			named := slices.DeleteFunc(slices.Clone(command.Flags), func(f *kong.Flag) bool { return f.Name != key.Name })
			if len(named) != min(1, int(key.Places&place)) {
				t.Errorf("%s has %d flags named %s", command.Path(), len(named), key.Name)
			}
		}
		checked++
	}
	shell{T: t}.equal(checked, 6)
}
