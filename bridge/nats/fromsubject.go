package nats

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go"
)

// startFromSubject runs a route from a core subject. It has a connection of its
// own, so that it hears what other routes publish.
func (b *bridge) startFromSubject(ctx context.Context, r route) error {
	to := r.To.Entity
	if err := b.checkSendable(ctx, to); err != nil {
		return err
	}
	nc, err := b.dial("route " + r.Name)
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(r.From.Subject, ".")
	byChance := first == "*" || first == ">"
	own, _, _ := strings.Cut(b.cfg.Prefix, ".ns.") // which begins the subjects of every namespace
	in, err := b.startIntake(nc, b.routeLog(r), func(m *nats.Msg) (a arrival, err error) {
		if byChance && (isSystem(m.Subject) || isInbox(m.Subject) || strings.HasPrefix(m.Subject, own+".")) {
			return a, errPassedOver
		}
		a.to, a.wants = to, wantsAnyAnswer
		a.draft, err = b.routedDraftOf(m, to)
		return a, err
	})
	if err != nil {
		return err
	}
	return in.subscribe(ctx, r.From.Subject, r.From.QueueGroup)
}
