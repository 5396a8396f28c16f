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

func (r route) bookmarkName() string {
	if r.From.Stream != "" {
		return sourceMark + r.From.Stream + " " + r.Name
	}
	return sinkMark + r.To.Stream + " " + r.Name
}

func isOwnSubscription(a jms.Address) bool {
	return !a.DeadLetter && (a.Subscription == fanOutSubscription || strings.HasPrefix(a.Subscription, routeSubscription))
}

// Prepare makes the subscriptions that the routes read, and retires what routes that
// are gone have left. It needs no NATS. Whoever starts a core calls it: before any
// client can send, and also if there is to be no bridge.
func Prepare(ctx context.Context, core *broker.Broker, cfg Config) error {
	if err := ensureSubscriptions(ctx, core, cfg); err != nil {
		return err
	}
	wanted := map[string]bool{identityMark: true}
	for _, r := range cfg.allRoutes() {
		if r.hasStream() {
			wanted[r.bookmarkName()] = true
		}
		if r.readsSubscription() {
			wanted[subscriptionMark+r.From.Entity.String()] = true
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
		} else if mark, err = retire(ctx, core, &cfg, mark); err != nil {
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

func ensureSubscriptions(ctx context.Context, core *broker.Broker, cfg Config) error {
	for _, r := range cfg.allRoutes() {
		if !r.readsSubscription() {
			continue
		}
		if err := ensureSubscription(ctx, core, r.From.Entity); err != nil {
			return fmt.Errorf("%s: %w", r, err)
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
func retire(ctx context.Context, core *broker.Broker, cfg *Config, mark jms.Bookmark) (jms.Bookmark, error) {
	dropped, now := jms.Bookmark{Name: mark.Name}, jms.TimeOf(time.Now())
	if text, ok := strings.CutPrefix(mark.Name, subscriptionMark); ok {
		a, _ := jms.ParseAddress(text, jms.Topic) // it passed when it was noted
		if left, err := retireSubscription(ctx, core, a, cfg.Log); !left || err != nil {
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
		cfg.Log.Warn().Str("route", route).Str("stream", stream).Uint64("sequence", mark.Sequence).Str("consumer", cfg.consumerName(route)).
			Msg("this route no longer reads this stream; if that is a WorkQueue or Interest stream, delete the consumer")
	}
	if mark.Sequence == 0 {
		return dropped, nil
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
