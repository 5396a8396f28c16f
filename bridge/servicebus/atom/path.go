package atom

import (
	"strings"

	"jetbus/jms"
)

// shape is the kind of thing that a path names.
type shape uint8

const (
	oneEntity shape = iota
	entityList
	oneRule
	ruleList
	namespaceInfo
)

// resource is what a path names.
type resource struct {
	shape shape
	// address has no kind if only the body, or the entity itself, can tell.
	address jms.Address
	rule    string
}

// resourceKinds are the lists under /$Resources. Unlike Azure, jetbus also takes
// a name after them, for a queue and a topic that share it.
var resourceKinds = map[string]jms.Kind{"queues": jms.Queue, "topics": jms.Topic}

// parsePath leaves it to the broker to judge the names, any of which may have slashes.
func parsePath(path string) (r resource) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if len(segments) == 1 && strings.EqualFold(segments[0], "$namespaceinfo") {
		return resource{shape: namespaceInfo}
	}
	if len(segments) > 1 && strings.EqualFold(segments[0], "$Resources") {
		if r.address.Kind = resourceKinds[strings.ToLower(segments[1])]; r.address.Kind != jms.AnyKind {
			if segments = segments[2:]; len(segments) == 0 {
				r.shape = entityList
				return r
			}
		}
	}
	var found bool
	if r.address.Name, segments, found = cutSegment(segments, "Subscriptions"); !found {
		return r
	}
	if r.address.Kind = jms.Topic; len(segments) == 0 {
		r.shape = entityList
		return r
	}
	if r.address.Subscription, segments, found = cutSegment(segments, "Rules"); !found {
		return r
	}
	if r.shape, r.rule = oneRule, strings.Join(segments, "/"); r.rule == "" {
		r.shape = ruleList
	}
	return r
}

// cutSegment returns the name before a keyword, and the segments after it. The
// first segment is always part of the name, and an empty one never ends it.
func cutSegment(segments []string, keyword string) (name string, rest []string, found bool) {
	for i := 1; i < len(segments); i++ {
		if strings.EqualFold(segments[i], keyword) && segments[i-1] != "" {
			return strings.Join(segments[:i], "/"), segments[i+1:], true
		}
	}
	return strings.Join(segments, "/"), nil, false
}
