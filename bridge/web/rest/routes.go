package rest

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/jms"
)

// route is an operation of the API. openapi.yaml describes each.
type route struct {
	method, path string
	// serve returns the body of the answer, or nil for none.
	serve func(*exchange) (any, error)
	// query has its parameters, besides namespace.
	query string
}

const (
	queuePath        = "/queues/{queue}"
	topicPath        = "/topics/{topic}"
	subscriptionPath = topicPath + "/subscriptions/{subscription}"

	pageQuery = "skip top"
	listQuery = "search skip top"
	peekQuery = "from count selector max-body"
)

var routes = slices.Concat([]route{
	{"GET", "/openapi.json", description, ""},
	{"GET", "/status", status, ""},
	{"GET", "/settings", settings, ""},
	{"GET", "/connections", listConnections, pageQuery},
	{"DELETE", "/connections/{id}", closeConnection, ""},
	{"GET", "/consumers", listConsumers, pageQuery},

	{"GET", "/queues", listEntities(jms.Queue, false), listQuery},
	{"POST", "/queues", createEntity(jms.Queue), ""},
	{"POST", queuePath + "/messages", send, ""},

	{"GET", "/topics", listEntities(jms.Topic, false), listQuery},
	{"POST", "/topics", createEntity(jms.Topic), ""},
	{"GET", topicPath, getEntity, ""},
	{"PATCH", topicPath, updateEntity, ""},
	{"DELETE", topicPath, deleteEntity, ""},
	{"GET", topicPath + "/consumers", listConsumers, pageQuery},
	{"GET", topicPath + "/messages", peek, peekQuery},
	{"POST", topicPath + "/messages", send, ""},
	{"POST", topicPath + "/messages/purge", purge, ""},
	{"POST", topicPath + "/test", testRules, pageQuery + " client-id"},

	{"GET", "/subscriptions", listEntities(jms.Topic, true), listQuery},
	{"GET", topicPath + "/subscriptions", listEntities(jms.Topic, false), listQuery},
	{"POST", topicPath + "/subscriptions", createSubscription, ""},
	{"GET", subscriptionPath + "/rules", listRules, listQuery},
	{"POST", subscriptionPath + "/rules", createRule, ""},
	{"GET", subscriptionPath + "/rules/{rule}", getRule, ""},
	{"PUT", subscriptionPath + "/rules/{rule}", putRule, ""},
	{"DELETE", subscriptionPath + "/rules/{rule}", deleteRule, ""},

	{"GET", "/definitions", exportDefinitions, ""},
	{"POST", "/definitions", applyDefinitions, "dry-run prune"},
	{"GET", "/backup", takeBackup, ""},
	{"POST", "/restore", restore, "dry-run replace"},
	{"POST", "/dev/reset", reset, ""},
	{"POST", "/dev/advance", advance, ""},
}, queueRoutes(queuePath), queueRoutes(subscriptionPath))

// queueRoutes are those of whatever holds messages for consumers.
func queueRoutes(path string) []route {
	return []route{
		{"GET", path, getEntity, ""},
		{"PATCH", path, updateEntity, ""},
		{"DELETE", path, deleteEntity, ""},
		{"GET", path + "/consumers", listConsumers, pageQuery},
		{"GET", path + "/messages", peek, peekQuery},
		{"POST", path + "/messages/purge", purge, ""},
		{"POST", path + "/messages/dead-letter", deadLetter, ""},
		{"POST", path + "/messages/resubmit", resubmit, ""},
		{"GET", path + "/dead-letters", ofDeadLetters(peek), peekQuery},
		{"POST", path + "/dead-letters/purge", ofDeadLetters(purge), ""},
		{"POST", path + "/dead-letters/resubmit", ofDeadLetters(resubmit), ""},
	}
}

func (r *route) streams() bool { return r.path == "/backup" || r.path == "/restore" }

// match finds the request's route, and the names in its path.
func (x *exchange) match() error {
	// EscapedPath would lose a %2F beside a character that curl leaves unescaped.
	segments := strings.Split(strings.TrimPrefix(cmp.Or(x.r.URL.RawPath, x.r.URL.EscapedPath()), api.Prefix), "/")
	var allowed []string
	for i := range routes {
		r := &routes[i]
		switch names, ok := r.namesIn(segments); {
		case !ok:
		case r.method == x.r.Method:
			x.route, x.names = r, names
			return nil
		default:
			allowed = append(allowed, r.method)
		}
	}
	if allowed == nil {
		return jms.Errorf(jms.NotFound, "the API has no path %.200q; a name is one segment, with a slash written as %%2F, "+
			"and %s/openapi.json lists the routes", x.r.URL.Path, api.Prefix)
	}
	x.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return statusError{http.StatusMethodNotAllowed, errors.New("this path takes only " + strings.Join(allowed, ", "))}
}

func (r *route) namesIn(segments []string) (names map[string]string, ok bool) {
	if strings.Count(r.path, "/")+1 != len(segments) {
		return nil, false
	}
	names = map[string]string{}
	for i, want := range strings.Split(r.path, "/") {
		switch name, err := api.NameOf(segments[i]); {
		case strings.HasPrefix(want, "{") && name != "" && err == nil:
			names[strings.Trim(want, "{}")] = name
		case segments[i] != want:
			return nil, false
		}
	}
	return names, true
}

// path is the request's, in the one form that every node reads alike.
func (x *exchange) path() string {
	var replacements []string
	for key, name := range x.names {
		replacements = append(replacements, "{"+key+"}", api.Segment(name))
	}
	return api.Prefix + strings.NewReplacer(replacements...).Replace(x.route.path)
}
