package rest

import (
	"jetbus/bridge/web/api"
	"jetbus/jms/access"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
)

func settings(*exchange) (any, error) { return api.Page[definition.Key]{Items: definition.Keys}, nil }

func exportDefinitions(x *exchange) (any, error) { return broker.ExportDocument(x.call) }

func applyDefinitions(x *exchange) (any, error) {
	dryRun, prune := x.query.flag("dry-run"), x.query.flag("prune")
	if x.query.err != nil {
		return nil, x.query.err
	}
	if err := x.permitLargeBody(access.Manage); err != nil {
		return nil, err
	}
	var document definition.Document
	if err := x.decode(&document, maxDefinitions); err != nil {
		return nil, err
	}
	changes, err := broker.ApplyDocument(x.call, &document, broker.ApplyOptions{DryRun: dryRun, Prune: prune})
	if !dryRun {
		err = x.audit(err, "applied definitions", "changes", len(changes), "prune", prune)
	}
	return api.Page[definition.Change]{Items: append([]definition.Change{}, changes...)}, err
}
