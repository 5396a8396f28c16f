package rest

import (
	"slices"
	"strings"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
	"jetbus/jms/message"
)

func ruleOf(r *jms.Rule) definition.NamedRule {
	return definition.NamedRule{Name: r.Name, Rule: definition.RuleOf(*r)}
}

func listRules(x *exchange) (any, error) {
	page, err := x.query.page()
	if err != nil {
		return nil, err
	}
	search := strings.ToLower(x.query.Get("search"))
	var rules []jms.Rule
	// The broker pages through all of them, and a topic has few enough to search here.
	for read, more := 0, true; more && len(rules) <= page.Skip+page.Top; {
		answer, err := x.call(broker.ListRules{Address: x.address, Page: jms.Page{Skip: read, Top: jms.MaxPage}})
		if err != nil {
			return nil, err
		}
		read, more = read+len(answer.Rules), answer.More
		rules = append(rules, slices.DeleteFunc(answer.Rules, func(r jms.Rule) bool { return !strings.Contains(strings.ToLower(r.Name), search) })...)
	}
	rules = rules[min(page.Skip, len(rules)):]
	return pageOf(rules[:min(page.Top, len(rules))], len(rules) > page.Top, ruleOf), nil
}

func getRule(x *exchange) (any, error) {
	answer, err := x.call(broker.GetRule{Address: x.address, Name: x.names["rule"]})
	if err != nil {
		return nil, err
	}
	return ruleOf(&answer.Rules[0]), nil
}

func createRule(x *exchange) (any, error) {
	var body definition.NamedRule
	if err := x.decode(&body, maxBody); err != nil {
		return nil, err
	}
	if body.Name == "" {
		return nil, definition.Errorf("name", "is missing")
	}
	rule, err := x.storeRule(body, false)
	return created{rule}, err
}

// putRule replaces a rule, or else creates it.
func putRule(x *exchange) (any, error) {
	var body definition.NamedRule
	if err := x.decode(&body, maxBody); err != nil {
		return nil, err
	}
	if body.Name != "" && !strings.EqualFold(body.Name, x.names["rule"]) {
		return nil, definition.Errorf("name", "must be that in the path: a rule cannot be renamed")
	}
	body.Name = x.names["rule"]
	rule, err := x.storeRule(body, true)
	if jms.CodeOf(err) != jms.NotFound {
		return rule, err
	}
	rule, err = x.storeRule(body, false)
	return created{rule}, err
}

func (x *exchange) storeRule(body definition.NamedRule, replace bool) (any, error) {
	rule, err := body.Named(body.Name)
	if err != nil {
		return nil, err
	}
	answer, err := x.call(broker.PutRule{Address: x.address, Rule: rule, Replace: replace})
	if x.audit(err, "put a rule", "name", body.Name) != nil {
		return nil, err
	}
	return ruleOf(&answer.Rules[0]), nil
}

func deleteRule(x *exchange) (any, error) {
	_, err := x.call(broker.DeleteRule{Address: x.address, Name: x.names["rule"]})
	return nil, x.audit(err, "deleted a rule")
}

func testRules(x *exchange) (any, error) {
	page, err := x.query.page()
	if err != nil {
		return nil, err
	}
	m, err := x.decodeMessage(maxLargeBody)
	if err != nil {
		return nil, err
	}
	verdicts, room := api.Page[api.Verdict]{Items: []api.Verdict{}, More: true}, maxPageBytes
	for began := time.Now(); verdicts.More && page.Top > 0 && time.Since(began) < workTime; {
		answer, err := x.call(broker.TestRules{Address: x.address, Message: m, ClientID: x.query.Get("client-id"), Page: page})
		if err != nil {
			return nil, err
		}
		for i := range answer.Verdicts {
			if room <= 0 {
				return verdicts, nil
			}
			v := verdictOf(&answer.Verdicts[i])
			for _, c := range v.Copies {
				room -= len(c.Properties)
			}
			verdicts.Items = append(verdicts.Items, v)
		}
		verdicts.More, page = answer.More, jms.Page{Skip: page.Skip + len(answer.Verdicts), Top: page.Top - len(answer.Verdicts)}
	}
	return verdicts, nil
}

func verdictOf(v *jms.Verdict) api.Verdict {
	copyOf := func(c *jms.Copy) api.Copy {
		return api.Copy{Rule: c.Rule, Properties: propertiesOf(new(message.Read(&c.Delivery)))}
	}
	return api.Verdict{Subscription: v.Name, Copies: convert(v.Copies, copyOf), Reasons: append([]string{}, v.Reasons...)}
}
