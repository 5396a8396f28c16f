package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// denials tells requests of a denied permission. NATS reports one apart from
// the request, which would wait in vain and then look like an outage.
type denials struct {
	mu   sync.Mutex
	next context.Context
	fire context.CancelCauseFunc
}

func (d *denials) watch(conn *nats.Conn) {
	report := conn.ErrorHandler()
	conn.SetErrorHandler(func(conn *nats.Conn, sub *nats.Subscription, err error) {
		report(conn, sub, err)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.next != nil && errors.Is(err, nats.ErrPermissionViolation) {
			d.fire(denied(err))
			d.next = nil
		}
	})
}

// await returns a context that the next denial ends.
func (d *denials) await() context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.next == nil {
		d.next, d.fire = context.WithCancelCause(context.Background())
	}
	return d.next
}

// denied rewords the server's report, which names the subject.
func denied(err error) error {
	_, what, _ := strings.Cut(err.Error(), "Violation for ")
	return fmt.Errorf("%w for %s: grant that to jetbus's NATS user (docs/nats-server.md lists all that it needs)", nats.ErrPermissionViolation, what)
}

// ask makes a request that ends with its answer, a timeout or a denial.
func ask[T any](ctx context.Context, s *Substrate, request func(context.Context) (T, error)) (T, error) {
	timeout := answerTimeout
	if s.shared {
		timeout = resendTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	denial := s.denials.await()
	defer context.AfterFunc(denial, cancel)()
	answer, err := request(ctx)
	if errors.Is(err, context.Canceled) && denial.Err() != nil {
		err = context.Cause(denial)
	}
	return answer, err
}

// The probes change nothing. JetStream refuses a purge with both seq and keep, and this one would select
// nothing if it did not. It must be a JSON object: to a purge, any other body means every record.
const (
	readProbe  = `{"seq":1}`
	purgeProbe = `{"filter":"$none","seq":1,"keep":1}`
)

// checkPermissions finds now what would otherwise be denied much later, such as
// the first purge. The stream does not store its probe, which expects another stream.
func (s *Substrate) checkPermissions(ctx context.Context, stream jetstream.StreamConfig) error {
	probes := [][2]string{{strings.Replace(stream.Subjects[0], "*", "default", 1)}, {s.api("STREAM.MSG.GET." + stream.Name), readProbe}}
	if s.isJournal(stream) {
		probes = append(probes, [][2]string{{s.api("DIRECT.GET." + stream.Name), readProbe}, {s.api("STREAM.PURGE." + stream.Name), purgeProbe}}...)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	before := s.conn.LastError()
	for _, probe := range probes {
		msg := &nats.Msg{Subject: probe[0], Header: nats.Header{jetstream.ExpectedStreamHeader: {"."}}, Data: []byte(probe[1])}
		if err := s.conn.PublishMsg(msg); err != nil {
			return err
		}
	}
	if err := s.conn.FlushWithContext(ctx); err != nil {
		return err
	}
	if err := s.conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) && !errors.Is(err, before) {
		return denied(err)
	}
	return nil
}
