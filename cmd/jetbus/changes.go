package main

import (
	"fmt"
	"maps"
	"strings"

	"jetbus/jms/definition"
)

// changes is the broker's answer to definitions.
type changes struct {
	Items []definition.Change `json:"items"`
}

func (all *changes) dropped() (messages int) {
	for i := range all.Items {
		messages += all.Items[i].Messages
	}
	return messages
}

var signs = map[string]string{definition.Create: "+", definition.Update: "~", definition.Delete: "-", definition.Keep: "="}

func (all *changes) describe(r *report, dryRun bool) {
	counts := map[string]int{}
	for i := range all.Items {
		counts[all.Items[i].Action]++
		describeChange(r, &all.Items[i])
	}
	created, updated, deleted := counts[definition.Create], counts[definition.Update], counts[definition.Delete]
	dropping := ""
	if all.dropped() > 0 {
		dropping = ", dropping " + plural(all.dropped(), "message")
	}
	switch {
	case created+updated+deleted == 0:
		r.line("Nothing to change.")
	case dryRun:
		r.line("Would create %d, update %d and delete %d%s. Nothing was changed.", created, updated, deleted, dropping)
	default:
		r.line("Created %d, updated %d and deleted %d%s.", created, updated, deleted, dropping)
	}
}

func describeChange(r *report, c *definition.Change) {
	title := fmt.Sprintf("%s %s %s", signs[c.Action], c.Kind, c.Name)
	switch {
	case c.Subscription != "":
		title += fmt.Sprintf(" of %s/Subscriptions/%s", c.Topic, c.Subscription)
	case c.Topic != "":
		title += " of " + c.Topic
	}
	switch {
	case c.Action == definition.Keep:
		r.line("%s is not listed, and stays without --prune", title)
	case c.Messages > 0:
		r.line("%s, with %s", title, plural(c.Messages, "message"))
	default:
		r.line("%s", title)
	}
	if c.Action != definition.Create && c.Action != definition.Update {
		return
	}
	both := map[string]any{}
	maps.Copy(both, c.Before)
	maps.Copy(both, c.After)
	for _, key := range inOrder(both, false) {
		if c.Action == definition.Create {
			r.line("    %s: %s", key, oneLine(c.After[key]))
		} else {
			r.line("    %s: %s -> %s", key, oneLine(c.Before[key]), oneLine(c.After[key]))
		}
	}
}

func oneLine(value any) string {
	switch value := value.(type) {
	case nil:
		return "(unset)"
	case map[string]any:
		var pairs []string
		for _, key := range inOrder(value, false) {
			// Within a filter, "4" is not 4.
			if text, ok := value[key].(string); ok {
				pairs = append(pairs, fmt.Sprintf("%s: %q", key, text))
			} else {
				pairs = append(pairs, key+": "+oneLine(value[key]))
			}
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	return fmt.Sprint(value)
}
