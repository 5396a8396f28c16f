package nats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/nats-io/nats.go"
)

func (c *Config) check() error {
	for _, r := range c.Routes {
		if err := r.Check(); err != nil {
			return fmt.Errorf("route %q: %w", r.Name, err)
		}
	}
	return checkOwnSubject(c.Prefix, false)
}

// CheckPrefix says why a text cannot begin the subjects of the entities, if it cannot.
func CheckPrefix(prefix string) error {
	if len(prefix) > maxPrefix {
		return fmt.Errorf("a subject prefix of %d bytes is over the limit of %d", len(prefix), maxPrefix)
	}
	return checkOwnSubject(prefix, false)
}

// Check says what is wrong with a route in itself, if anything is.
func (r Route) Check() error {
	from, to := r.From.isEntity(), r.To.isEntity()
	if err := cmp.Or(r.From.check("from", true), r.To.check("to", false)); err != nil {
		return err
	}
	switch {
	case from && to:
		return errors.New("one end must be a subject or a stream: between entities, use forward-to")
	case r.SkipOld && r.From.Stream == "":
		return errors.New("only a route from a stream has a start")
	case !from && !to:
		return errors.New("one end must be a queue, a topic or a subscription")
	}
	return nil
}

func (e End) isEntity() bool { return e.Entity.Name != "" }

func (e End) check(side string, source bool) (err error) {
	switch a := e.Entity; {
	case e.isEntity() == (e.Subject != "" || e.Stream != ""):
		err = errors.New("name either an entity, or a subject or stream")
	case e.QueueGroup != "" && (!source || e.isEntity() || e.Stream != ""):
		err = errors.New("only a subject that is read from can have a queue group")
	case len(e.QueueGroup) > maxSubject || strings.ContainsFunc(e.QueueGroup, breaksProtocol):
		err = fmt.Errorf("the queue group %.100q must have no white space, and at most %d bytes", e.QueueGroup, maxSubject)
	case len(e.Stream) > maxStreamName || strings.ContainsFunc(e.Stream, breaksProtocol) || strings.ContainsAny(e.Stream, `.*>/\`):
		err = fmt.Errorf(`the stream's name %.100q must have at most %d bytes, and no white space or any of . * > / \`, e.Stream, maxStreamName)
	case a.Temporary():
		err = fmt.Errorf("the temporary destination %q cannot have a route", a)
	case !source && (a.Subscription != "" || a.DeadLetter || a.Wildcard()):
		err = fmt.Errorf("%q can only be received from: name one queue or topic", a)
	case e.Subject == "":
	case e.Stream != "" && source:
		err = checkSubject(e.Subject, true)
	default:
		err = checkOwnSubject(e.Subject, source)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", side, err)
	}
	return nil
}

func breaksProtocol(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func checkSubject(subject string, wildcards bool) error {
	tokens := strings.Split(subject, ".")
	var problem string
	switch rest := slices.Index(tokens, ">"); {
	case len(subject) > maxSubject:
		problem = fmt.Sprintf("is over the limit of %d bytes", maxSubject)
	case slices.Contains(tokens, ""):
		problem = "has an empty token"
	case strings.ContainsFunc(subject, breaksProtocol):
		problem = "has white space or a control character"
	case !wildcards && (rest >= 0 || slices.Contains(tokens, "*")):
		problem = "has a wildcard, so nothing can be published to it"
	case rest >= 0 && rest < len(tokens)-1:
		problem = "goes on after >"
	default:
		return nil
	}
	return fmt.Errorf("the subject %.100q %s", subject, problem)
}

// checkOwnSubject is for a subject that the bridge subscribes or publishes to.
func checkOwnSubject(subject string, wildcards bool) error {
	if isSystem(subject) || isInbox(subject+".") {
		return fmt.Errorf("the subject %.100q is reserved: it begins with $, or is an inbox", subject)
	}
	return checkSubject(subject, wildcards)
}

// isSystem reports whether a subject is the server's, or one of the broker's private ones.
func isSystem(subject string) bool { return strings.HasPrefix(subject, "$") }

// isInbox also knows the replies that cross accounts and gateways.
func isInbox(subject string) bool {
	return strings.HasPrefix(subject, nats.InboxPrefix) || strings.HasPrefix(subject, "_R_.") || strings.HasPrefix(subject, "_GR_.")
}
