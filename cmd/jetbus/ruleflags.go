package main

import (
	"encoding/json"
	"strings"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/definition"
)

// ruleFlags give a rule a filter, an action or both.
type ruleFlags struct {
	SQL         *string           `group:"Rule" name:"sql" placeholder:"CONDITION" help:"Take the messages for which this holds, such as \"price > 10 AND sys.Label = 'sale'\"."`
	Correlation map[string]string `group:"Rule" mapsep:"none" placeholder:"HEADER=TEXT" help:"Instead, take those with this value in one of ${correlationKeys}. May be repeated."`
	Property    properties        `group:"Rule" placeholder:"NAME=VALUE" help:"Likewise for a property: text, or with NAME:=VALUE a number or a boolean."`
	Action      *string           `group:"Rule" placeholder:"STATEMENTS" help:"Change the subscription's copy, such as \"SET region = 'west'\". An empty one removes the action."`
}

func (f *ruleFlags) correlates() bool { return len(f.Correlation)+len(f.Property) > 0 }

func (f *ruleFlags) givesRule() bool { return f.SQL != nil || f.correlates() || f.Action != nil }

// applyTo replaces the parts of r that were given.
func (f *ruleFlags) applyTo(r definition.Rule) (definition.Rule, error) {
	switch {
	case f.SQL != nil && f.correlates():
		return r, exit.Errorf(exit.Usage, "a rule has one filter: give either --sql, or --correlation and --property")
	case f.SQL != nil && strings.TrimSpace(*f.SQL) == "":
		return r, exit.Errorf(exit.Usage, "--sql is empty: to take every message, write --sql 1=1")
	case f.SQL != nil:
		r.SQL, r.Correlation = *f.SQL, nil
	case f.correlates():
		var filter definition.Rule
		headers, _ := json.Marshal(map[string]any{"correlation": f.Correlation}) // they are strings
		if err := json.Unmarshal(headers, &filter); err != nil {
			return r, exit.With(exit.Usage, err)
		}
		r.SQL, r.Parameters, r.Correlation = "", nil, filter.Correlation
		r.Correlation.Properties = f.Property.typed()
	}
	if f.Action != nil {
		if r.Action = *f.Action; r.Action == "" {
			r.ActionParameters = nil
		}
	}
	return r, nil
}
