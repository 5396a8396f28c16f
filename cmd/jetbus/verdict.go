package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
)

type testRulesCommand struct {
	entityFlags[topicName]
	headerFlags
	MessageID   string `placeholder:"ID" help:"The message id."`
	To          string `placeholder:"TEXT" help:"The to header."`
	ContentType string `placeholder:"TYPE" help:"The content type."`
	ClientID    string `placeholder:"ID" help:"The sender's client id, which a no-local subscription looks at."`
}

// Run needs no body, since no rule reads one.
func (c *testRulesCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	m := api.Content{
		MessageID: c.MessageID, CorrelationID: c.CorrelationID, To: c.To, ReplyTo: c.ReplyTo,
		Type: c.Type, ContentType: c.ContentType, GroupID: c.Group, Priority: &c.Priority,
	}
	if c.Property != nil {
		m.Properties, _ = json.Marshal(c.Property) // the flag takes only what JSON holds
	}
	path := t.path("test")
	if c.ClientID != "" {
		path += "?client-id=" + url.QueryEscape(c.ClientID)
	}
	verdicts, err := admin.Pages[api.Verdict](ctx, broker, http.MethodPost, path, api.Outgoing{Content: m})
	if err != nil {
		return t.explain(ctx, broker, err)
	}
	return c.print(stdio, verdicts, func(r *report) { r.verdicts(t, verdicts) })
}

func (r *report) verdicts(topic target, verdicts []api.Verdict) {
	if len(verdicts) == 0 {
		r.line("There is no subscription to %v, so the message would be dropped.", topic)
		return
	}
	t := table{{"SUBSCRIPTION", "GETS IT", "RULE", "PROPERTIES, OR WHY NOT"}}
	for _, v := range verdicts {
		for _, c := range v.Copies {
			t.add(v.Subscription, "yes", orDash(c.Rule), orDash(strings.Join(describeProperties(c.Properties), ", ")))
		}
		gets := "no"
		if len(v.Copies) > 0 {
			gets = "but"
		}
		for _, reason := range v.Reasons {
			t.add(v.Subscription, gets, "-", reason)
		}
	}
	r.table("", t)
}
