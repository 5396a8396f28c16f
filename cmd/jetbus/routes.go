package main

import (
	"maps"
	"slices"
	"strings"

	"jetbus"
)

func (r *entityReader) route(parent entry, path []string) (route jetbus.Route, err error) {
	ends := map[string]*jetbus.RouteEnd{"from": &route.From, "to": &route.To}
	if ends[parent.key] != nil {
		return route, parent.errorf("%s stands where a route's name belongs; indent it below one", parent.key)
	}
	entries, err := r.open(parent, path, "from: {queue: orders}")
	for i := 0; i < len(entries) && err == nil; i++ {
		switch e := entries[i]; {
		case ends[e.key] != nil:
			*ends[e.key], err = r.routeEnd(e, below(path, e))
		case e.key != "start":
			err = e.errorf("%q is not a key of a route; those are from, to and start", e.key)
		case e.text() == "new":
			route.SkipOld = true
		case e.text() != "first":
			err = e.errorf("start must be first or new")
		}
	}
	return route, err
}

func (r *entityReader) routeEnd(parent entry, path []string) (end jetbus.RouteEnd, err error) {
	fields := map[string]*string{
		"queue": &end.Queue, "topic": &end.Topic, "subscription": &end.Subscription,
		"subject": &end.Subject, "queue-group": &end.QueueGroup, "stream": &end.Stream,
	}
	entries, err := r.open(parent, path, parent.key+": {queue: orders}")
	for i := 0; i < len(entries) && err == nil; i++ {
		e := entries[i]
		if fields[e.key] == nil {
			return end, e.errorf("%q is not a key of a route's end; those are %s", e.key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		*fields[e.key], err = e.someText()
	}
	return end, err
}
