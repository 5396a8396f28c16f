package main

import (
	"slices"

	"jetbus"
)

const (
	namespacesKey = "namespaces"
	routesKey     = "routes"
)

// namespaceKeys are those of a namespace, and of the file's top level for the default one.
var namespaceKeys = []string{queuesKey, topicsKey, routesKey}

func (r *entityReader) namespace(parent entry, path []string) (n jetbus.Namespace, err error) {
	if slices.Contains(namespaceKeys, parent.key) {
		return n, parent.errorf("%s stands where a namespace's name belongs; indent it below one", parent.key)
	}
	entries, err := r.open(parent, path, "queues:")
	for i := 0; i < len(entries) && err == nil; i++ {
		err = r.list(entries[i], below(path, entries[i]), &n)
	}
	return n, err
}

// list reads one of the namespaceKeys.
func (r *entityReader) list(e entry, path []string, into *jetbus.Namespace) (err error) {
	switch e.key {
	case queuesKey:
		into.Queues, err = readNamed(r, e, path, r.queue)
	case topicsKey:
		into.Topics, err = readNamed(r, e, path, r.topic)
	case routesKey:
		into.Routes, err = readNamed(r, e, path, r.route)
	default:
		err = e.errorf("%q is not a key of a namespace; those are queues, topics and routes", e.key)
	}
	return err
}
