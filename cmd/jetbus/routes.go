package main

import (
	"maps"
	"slices"

	"jetbus"
	"jetbus/jms/definition"
)

func readRoutes(list any) (map[string]jetbus.Route, error) {
	routes := map[string]jetbus.Route{}
	err := definition.Each(list, "NAME:", func(name string, keys any) (err error) {
		if name == "from" || name == "to" {
			return definition.ErrNotIndented
		}
		routes[name], err = readRoute(keys)
		return err
	})
	return routes, err
}

func readRoute(keys any) (route jetbus.Route, err error) {
	err = definition.Each(keys, "from: {queue: orders}", func(key string, value any) (err error) {
		switch key {
		case "from":
			route.From, err = readRouteEnd(value)
		case "to":
			route.To, err = readRouteEnd(value)
		case "start":
			start, _ := definition.Text(value)
			if route.SkipOld = start == "new"; !route.SkipOld && start != "first" {
				err = definition.Errorf("", "must be first or new")
			}
		default:
			err = definition.Unknown(key, "a key of a route", []string{"from", "to", "start"})
		}
		return err
	})
	return route, err
}

func readRouteEnd(keys any) (end jetbus.RouteEnd, err error) {
	fields := map[string]*string{
		"queue": &end.Queue, "topic": &end.Topic, "subscription": &end.Subscription,
		"subject": &end.Subject, "queue-group": &end.QueueGroup, "stream": &end.Stream,
	}
	err = definition.Each(keys, "queue: orders", func(key string, value any) (err error) {
		if fields[key] == nil {
			return definition.Unknown(key, "a key of a route's end", slices.Sorted(maps.Keys(fields)))
		}
		*fields[key], err = definition.Text(value)
		return err
	})
	return end, err
}
