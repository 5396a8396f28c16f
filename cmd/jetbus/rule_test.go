package main

import (
	"testing"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/definition"
)

func TestRulesAreMadeChangedAndTested(t *testing.T) {
	o := newOperator(t, nil)
	o.do("topic create t")
	o.prints("would be dropped", "rule test t")
	o.do("sub create t::dear --sql price>10 --action", "SET dear = TRUE")
	o.do("sub create t::sales")
	o.prints(`still takes every message.* '\$Default'$`, "rule create t::sales r --correlation label=sale --property till:=4")
	o.refuses(exit.Conflict, "jetbus rule update", "rule create t::sales r")
	o.refuses(exit.Usage, "single quotes", "rule delete t::sales", "")
	o.do("rule delete t::sales $Default")
	o.prints(`^r +correlation: {"label":"sale","properties":{"till":4}} +-$`, "rule list t sales")

	o.prints(`^dear +yes +\$Default +.*dear = true, price = 12\nsales +no +- +\S`, "rule test t --property price:=12")
	verdicts := decoded[[]api.Verdict](o, "rule test t --type sale --property till:=4")
	o.equal([]any{verdicts[0].Subscription, verdicts[0].Copies[0].Rule, len(verdicts[1].Copies)}, []any{"sales", "r", 0})
	o.do("send --topic t typed --type sale --property till:=4 --property price:=10.5")
	o.do("send --topic t text --type sale --property till=4")
	o.equal([]string{o.bodies("peek t::sales"), o.bodies("peek t::dear")}, []string{"typed", "typed"})
	o.over("stomp").fails("every property is text", "", "send", "q", "a", "--property=n:=1")
	o.refuses(exit.Usage, "for text, write n=one", "rule test t --property n:=one")

	o.do("rule update t::dear $Default --sql price>20")
	o.equal(decoded[definition.NamedRule](o, "rule show t::dear $Default").Rule, definition.Rule{SQL: "price>20", Action: "SET dear = TRUE"})
	o.do("rule update t::dear $Default --property a=b --action", "")
	o.prints(`Filter +correlation: {"properties":{"a":"b"}}\n +Action +-`, "rule show t::dear $Default")
	o.refuses(exit.Usage, "one filter", "rule update t::sales r --sql a=1 --property a=b")
	o.refuses(exit.Usage, "--sql is empty", "rule update t::sales r --sql", " ")
	o.refuses(exit.Usage, "did you mean label", "rule update t::sales r --correlation lable=x")
	o.refuses(exit.Usage, "character 3", "rule update t::sales r --sql a=")
	o.refuses(exit.NotFound, "jetbus rule list", "rule update t::sales other --sql a=1")
	o.prints("takes no message", "rule delete t::sales r")
}
