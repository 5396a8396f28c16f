package nats

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// What the routes keep in the core are bookmarks, whose names begin with their kind.
const (
	// sourceMark, with a stream and a route, is the last message that was imported.
	sourceMark = "source "
	// sinkMark, likewise, is the last message in the stream that is not in doubt.
	sinkMark = "sink "
	// subscriptionMark, with an address, says that a route reads that subscription.
	subscriptionMark = "subscription "
	// identityMark has a random number that tells the namespace from any other.
	identityMark = "identity"
)

// The subscriptions that the bridge owns. A route's has its name appended.
const (
	fanOutSubscription = "jetbus-stream"
	routeSubscription  = "jetbus-route-"
)

// retention is how long the bookmark of a route outlives it. A start without the
// configuration file must not make the next one import a whole stream again.
const retention = 30 * 24 * time.Hour

func (r streamRoute) bookmarkName() string {
	if r.From.Stream != "" {
		return sourceMark + r.From.Stream + " " + r.Name
	}
	return sinkMark + r.To.Stream + " " + r.Name
}

func isOwnSubscription(a jms.Address) bool {
	return !a.DeadLetter && (a.Subscription == fanOutSubscription || strings.HasPrefix(a.Subscription, routeSubscription))
}

// Prepare makes the subscriptions that the routes read, and retires what routes that
// are gone have left. It needs no NATS. [Start] calls it, but so should whoever starts
// a core: before any client can send, and also if there is to be no bridge.
func Prepare(ctx context.Context, core *broker.Broker, cfg Config) error {
	wanted, routes := map[string]bool{identityMark: true}, cfg.streamRoutes()
	for _, r := range routes {
		wanted[r.bookmarkName()] = true
	}
	for _, r := range cfg.Routes {
		if !r.hasStream() {
			routes = append(routes, streamRoute{Route: r})
		}
	}
	for _, r := range routes {
		if a := r.From.Entity; a.Subscription != "" && !a.DeadLetter {
			wanted[subscriptionMark+a.String()] = true
			if err := ensureSubscription(ctx, core, a); err != nil {
				return fmt.Errorf("%s: %w", r, err)
			}
		}
	}
	all, err := call(ctx, core, broker.ListBookmarks{})
	if err != nil {
		return err
	}
	for _, old := range all.Bookmarks {
		mark := old
		if wanted[mark.Name] {
			mark.Expires = 0
		} else if mark, err = retire(ctx, core, mark, cfg.Log); err != nil {
			return err
		}
		if mark != old {
			if err := setBookmark(ctx, core, mark); err != nil {
				return err
			}
		}
	}
	return nil
}

// ensureSubscription notes a subscription before it makes it, so that none is ever unaccounted for.
func ensureSubscription(ctx context.Context, core *broker.Broker, a jms.Address) error {
	if _, err := jms.ParseAddress(a.String(), a.Kind); err != nil {
		return err
	}
	if err := setBookmark(ctx, core, jms.Bookmark{Name: subscriptionMark + a.String(), Sequence: 1}); err != nil {
		return err
	}
	d, err := describe(ctx, core, a)
	switch {
	case jms.CodeOf(err) == jms.NotFound:
		_, err = call(ctx, core, broker.Declare{Entities: []jms.Declaration{{Address: a}}})
	case err == nil && isOwnSubscription(a) && d.Settings.Status != 0:
		err = setStatus(ctx, core, a, 0)
	}
	return err
}

// retire returns what becomes of a bookmark that no route has.
func retire(ctx context.Context, core *broker.Broker, mark jms.Bookmark, log zerolog.Logger) (jms.Bookmark, error) {
	dropped, now := jms.Bookmark{Name: mark.Name}, jms.TimeOf(time.Now())
	if text, ok := strings.CutPrefix(mark.Name, subscriptionMark); ok {
		a, _ := jms.ParseAddress(text, jms.Topic) // it passed when it was noted
		if left, err := retireSubscription(ctx, core, a, log); !left || err != nil {
			return dropped, err
		} else if isOwnSubscription(a) {
			return mark, nil
		}
	}
	if mark.Expires.Due(now) {
		return dropped, nil
	}
	if mark.Expires == 0 {
		mark.Expires = now.Add(retention)
	}
	if rest, ok := strings.CutPrefix(mark.Name, sourceMark); ok {
		stream, route, _ := strings.Cut(rest, " ")
		log.Warn().Str("route", route).Str("stream", stream).Uint64("sequence", mark.Sequence).Time("until", time.UnixMilli(int64(mark.Expires))).
			Msg("a route from a stream is gone, and its position is kept for a while; on a WorkQueue or Interest stream, delete its consumer")
	}
	return mark, nil
}

// retireSubscription reports whether the subscription is still there.
func retireSubscription(ctx context.Context, core *broker.Broker, a jms.Address, log zerolog.Logger) (left bool, err error) {
	d, err := describe(ctx, core, a)
	log = log.With().Stringer("subscription", a).Int("messages", d.Active+d.Scheduled).Int("dead_letters", d.DeadLetters).Logger()
	switch {
	case jms.CodeOf(err) == jms.NotFound:
		return false, nil
	case err != nil:
		return true, err
	case !isOwnSubscription(a):
		log.Warn().Msg("no route reads this subscription any more, and it still takes messages: consume them, or delete it")
		return true, nil
	case d.Active+d.Scheduled+d.DeadLetters == 0:
		_, err = call(ctx, core, broker.Delete{Address: a})
		return false, err
	}
	log.Warn().Msg("this subscription's stream or route is gone, so it takes no more messages; it is deleted at a start that finds it empty")
	return true, setStatus(ctx, core, a, jms.SendDisabled)
}

// identity returns the namespace's random number, and draws it the first time.
func identity(ctx context.Context, core *broker.Broker) (uint64, error) {
	mark, err := getBookmark(ctx, core, identityMark)
	if err != nil || mark.Sequence != 0 {
		return mark.Sequence, err
	}
	var random [8]byte
	rand.Read(random[:])
	mark.Sequence = binary.BigEndian.Uint64(random[:]) | 1
	return mark.Sequence, setBookmark(ctx, core, mark)
}

func getBookmark(ctx context.Context, core *broker.Broker, name string) (jms.Bookmark, error) {
	answer, err := call(ctx, core, broker.GetBookmark{Name: name})
	if err != nil {
		return jms.Bookmark{}, err
	}
	return answer.Bookmarks[0], nil
}

func setBookmark(ctx context.Context, core *broker.Broker, mark jms.Bookmark) error {
	_, err := call(ctx, core, broker.SetBookmark{Bookmark: mark})
	return err
}

func describe(ctx context.Context, core *broker.Broker, a jms.Address) (jms.Description, error) {
	answer, err := call(ctx, core, broker.Describe{Address: a})
	if err != nil {
		return jms.Description{}, err
	}
	return answer.Entities[0], nil
}

func setStatus(ctx context.Context, core *broker.Broker, a jms.Address, status jms.Status) error {
	_, err := call(ctx, core, broker.Update{Address: a, Change: func(s jms.Settings) (jms.Settings, error) {
		s.Status = status
		return s, nil
	}})
	return err
}
