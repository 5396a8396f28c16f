package durable

import (
	"context"
	"errors"
	"fmt"

	"jetbus/jms/op"
)

// Verify checks every record of a journal, and all that a start would read of it, live bodies included.
// Damage is no error: the findings say what a [Salvage] would make of it.
func Verify(ctx context.Context, records Records) (*Findings, error) {
	s, err := surveyOf(ctx, records)
	if err != nil {
		return nil, err
	}
	if len(s.unsound) > 0 {
		return salvage(ctx, s, discard)
	}
	c, err := rehearseStart(ctx, s)
	refusal, isDamage := errors.AsType[*damageError](err)
	if !isDamage {
		if err != nil {
			return nil, err
		}
		return &Findings{Records: Range{s.oldest, s.last}, Entities: c.countEntities(), Messages: c.Messages}, nil
	}
	f, err := salvage(ctx, s, discard)
	if err == nil && len(f.Damage) == 0 {
		// No start gets past it, although a salvage does.
		s.blame(refusal, Operations)
		f.Damage = s.damage()
	}
	return f, err
}

func discard(*op.Op) error { return nil }

// Salvage writes what is left of a namespace to an empty journal, as a restore would, and checks
// that a start on that succeeds. It leaves out the bookmarks named in forget.
func Salvage(ctx context.Context, records Records, into Journal, forget []string) error {
	s, err := surveyOf(ctx, records)
	if err != nil {
		return err
	}
	w := stager{appender: appender{journal: into, payloadSize: payloadSizeOf(into)}}
	var encoded []byte
	f, err := salvage(ctx, s, func(o *op.Op) error {
		encoded = appendOp(encoded[:0], o)
		return w.add(ctx, encoded)
	})
	if err != nil {
		return err
	}
	w.forget(ctx, forget)
	if err := w.commit(ctx, manifest{marks: []mark{{record: 1}}}); err != nil {
		return err
	}
	c, err := rehearseStart(ctx, into)
	if d, ok := errors.AsType[*damageError](err); ok {
		return fmt.Errorf("what is left does not make a namespace: %s", d.cause)
	} else if err == nil && c.Messages != f.Messages {
		return fmt.Errorf("the salvage has %d messages where it should have %d", c.Messages, f.Messages)
	}
	return err
}

func salvage(ctx context.Context, s *survey, write func(*op.Op) error) (*Findings, error) {
	r := newRemains(s)
	if err := r.gather(ctx); err != nil {
		return nil, err
	}
	m := &mender{remains: r, write: write}
	if err := m.writeAll(ctx); err != nil {
		return nil, err
	}
	return &Findings{Records: Range{s.oldest, s.last}, Entities: m.entities, Messages: m.messages, Damage: s.damage(), Losses: r.losses()}, nil
}
