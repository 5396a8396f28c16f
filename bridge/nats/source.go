package nats

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// sequenceProperty tells a consumer where in its stream a message was.
const sequenceProperty = "NatsSequence"

// source moves a stream's messages to a queue or topic, exactly once and in order.
// Its bookmark, which the core stores with each message, is all that it relies on.
type source struct {
	streamEnd
	// mark is the bookmark as it is stored. Its Time is the latest of any message.
	mark jms.Bookmark
	// Kinds of news that are sampled apart, so that none crowds out another.
	gaps, waits, deadLetters zerolog.Logger
}

func (e streamEnd) startSource(ctx context.Context) error {
	s := &source{streamEnd: e, gaps: sampled(e.log), waits: sampled(e.log), deadLetters: sampled(e.log)}
	if err := cmp.Or(s.checkSendable(ctx, s.route.To.Entity), s.unlessAway(s.check(ctx))); err != nil {
		return err
	}
	s.keep(s.log, s.run)
	return nil
}

// check finds the mistakes that stop a start.
func (s *source) check(ctx context.Context) error {
	r, err := s.openReader(ctx)
	if err != nil {
		return err
	}
	defer r.close()
	return s.probe(ctx, &nats.Msg{Subject: r.pullSubject()})
}

func (s *source) run(progressed func()) error {
	r, err := s.openReader(s.ctx)
	if err != nil {
		return err
	}
	defer r.close()
	for {
		if err := s.step(s.ctx, r); err != nil {
			return err
		}
		progressed()
	}
}

// step imports one batch. Nothing more is asked for meanwhile, so a full target holds up the reading.
func (s *source) step(ctx context.Context, r *reader) error {
	batch, err := r.pull(ctx)
	if err != nil {
		return err
	}
	var imports []broker.Imported
	read := s.mark
	for _, m := range batch {
		// The time tells a message from one that had its number before the stream lost its end.
		if m.sequence <= read.Sequence && m.time <= read.Time {
			continue
		}
		if err := s.noteGap(ctx, r, m.sequence); err != nil {
			return err
		}
		r.behind = false
		read.Sequence, read.Time = m.sequence, max(read.Time, m.time)
		if imported, ok := s.importOf(m.Msg, read, r); ok {
			imports = append(imports, imported)
		}
	}
	waited, err := s.importAll(ctx, imports)
	if err == nil && s.mark != read { // it ended with messages that were left out
		s.mark, err = read, setBookmark(ctx, s.core, read)
	}
	if err != nil || len(batch) == 0 {
		return err
	}
	r.behind = r.behind || waited || batch[len(batch)-1].pending > 0
	return r.acknowledge(batch)
}

// noteGap logs what the stream dropped before the message with the given number.
func (s *source) noteGap(ctx context.Context, r *reader, sequence uint64) error {
	first, end, news := r.last+1, sequence, "the stream dropped messages before the route had read them"
	if r.last = sequence; sequence < first {
		s.gaps.Warn().Uint64("first", sequence).Uint64("last", first-1).Msg("the stream lost its newest messages, and has used their numbers again")
		return nil
	}
	if s.route.From.Subject != "" && end > first {
		// A filter passes over messages all the time. Only the stream's start shows a loss.
		if !r.behind || r.durable() {
			return nil
		}
		stream, err := s.lookUp(ctx)
		if err != nil {
			return err
		}
		end, news = min(end, stream.CachedInfo().State.FirstSeq), news+"; they may not have matched its subject"
	}
	if end > first {
		s.gaps.Warn().Uint64("first", first).Uint64("last", end-1).Msg(news)
	}
	return nil
}

// importOf leaves out a message that came from the target, unless that would be its end.
func (s *source) importOf(m *nats.Msg, at jms.Bookmark, r *reader) (_ broker.Imported, ok bool) {
	build := func(m *nats.Msg) (message.Message, error) {
		draft, err := s.routedDraftOf(m, s.route.To.Entity)
		if err != nil {
			return message.Message{}, err
		}
		setProperty(&draft, sequenceProperty, strconv.FormatUint(at.Sequence, 10))
		return draft.Build()
	}
	imported := broker.Imported{Sequence: at.Sequence, Time: at.Time}
	imported.Message, imported.Flaw = build(m)
	if errors.Is(imported.Flaw, errBeenThere) && !r.workQueue() {
		return imported, false
	}
	if imported.Flaw != nil {
		// Without headers, and as bytes, any message can be built.
		imported.Message, _ = build(&nats.Msg{Subject: m.Subject, Data: m.Data, Header: nats.Header{hdrContentType: {"application/octet-stream"}}})
	}
	return imported, true
}

// importAll waits for as long as the target takes no more, and reports whether it had to.
func (s *source) importAll(ctx context.Context, imports []broker.Imported) (waited bool, _ error) {
	const firstPause = 2 * time.Millisecond
	for wait := firstPause; len(imports) > 0; {
		answer, err := call(ctx, s.core, broker.Import{Address: s.route.To.Entity, From: s.mark, Messages: imports})
		switch code := jms.CodeOf(err); {
		case err == nil:
			for i, refusal := range answer.Refusals {
				if refusal != nil {
					s.deadLetters.Warn().Uint64("sequence", imports[i].Sequence).Err(refusal).Msg("a message from a stream cannot be taken, and is dead-lettered")
				}
			}
			s.mark, imports, wait = answer.Bookmarks[0], imports[answer.Count:], firstPause
		case code == jms.LimitExceeded || code == jms.Disabled || code == jms.NotFound:
			if wait < retryPause && 2*wait >= retryPause {
				s.waits.Warn().Err(err).Msg("a route from a stream waits for its target")
			}
			pause(ctx, wait)
			wait, waited = min(2*wait, retryPause), true
		default:
			return waited, err
		}
	}
	return waited, nil
}
