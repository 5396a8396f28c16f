package durable

import (
	"context"
	"io"
	"time"

	"jetbus/internal/backupfile"
	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// Contents is what a backup of one namespace holds.
type Contents struct {
	backupfile.Head
	// Entities are its queues, topics and subscriptions.
	Entities map[jms.Address]bool
	// Messages counts one for each queue and subscription that has it, dead letters too.
	Messages int
	// Size is that of its operations.
	Size int64
}

// rehearse does with a backup what a restart will, so that one that would not
// start is never stored. It keeps the index meanwhile, but no body.
func rehearse(in io.Reader, admit func(size int64) error) (c *Contents, err error) {
	c = &Contents{Entities: map[jms.Address]bool{}}
	defer func() {
		// The namespace trusts its journal, and a file's checksums say nothing of who wrote it.
		if cause := recover(); cause != nil {
			err = unusable(c.Head, cause)
		}
	}()
	var (
		ns     = namespace.New(namespace.Config{})
		bodies paged.Table[struct{}]
		pages  = map[page]struct{}{}
	)
	c.Head, err = readBackup(in, admit, func(o *op.Op, encoded []byte) error {
		if c.Size += int64(len(encoded)); o.Kind == op.Body {
			bodies.Put(uint64(o.Entry.Body), struct{}{})
		} else {
			ns.Apply(o)
			pages[pageOf(o)] = struct{}{}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	ns.EachBody(func(id op.BodyID) {
		if bodies.Get(uint64(id)) == nil {
			err = unusable(c.Head, "a message has no body")
		}
	})
	if err != nil {
		return nil, err
	}
	c.count(ns, pages)
	if err := resume(ns); err != nil {
		return nil, unusable(c.Head, err)
	}
	return c, nil
}

// rehearseStart does with a journal what a restart will, and reads every live body. It writes nothing.
func rehearseStart(ctx context.Context, j Journal) (*Contents, error) {
	s, ns := NewStore(Config{Journal: j}), namespace.New(namespace.Config{})
	defer s.Close()
	s.state = ns
	first, last, err := j.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	newest, err := s.readHeader(ctx, last)
	if err == nil {
		err = s.rebuild(ctx, first, newest)
	}
	if err != nil {
		return nil, err
	}
	for some := range s.bodies.inParts() {
		if err := eachBody(ctx, j, some, func(*op.Op) error { return nil }); err != nil {
			return nil, err
		}
	}
	for p := range s.checkpoints.manifest.images {
		s.checkpoints.touch(p)
	}
	c := &Contents{Entities: map[jms.Address]bool{}}
	c.count(ns, s.checkpoints.dirty)
	if err := resume(ns); err != nil {
		return nil, damaged(last, err)
	}
	return c, nil
}

func resume(ns *namespace.Namespace) error {
	ns.Output.Durable.Store, ns.Output.Transient.Store = nowhere{}, nowhere{}
	return ns.Resume(jms.TimeOf(time.Now()))
}

func (c *Contents) count(ns *namespace.Namespace, pages map[page]struct{}) {
	deleted := map[op.EntityID]bool{}
	for _, p := range sortedPages(pages) { // the entities come first
		switch {
		case p.table == entitiesTable:
			ns.ImageEntities(p.number, func(o *op.Op) {
				if isEntity(o) {
					c.Entities[o.Definition.Address] = true
				} else if o.Kind == op.Define {
					deleted[o.Entity] = true
				}
			})
		case p.table == entriesTable && !deleted[p.entity&^1]:
			ns.ImageEntries(p.entity, p.number, func(o *op.Op) {
				if o.Kind == op.Put {
					c.Messages++
				}
			})
		}
	}
}

// countEntities leaves out the patterns of settings.
func (c *Contents) countEntities() (n int) {
	for a := range c.Entities {
		if a.Kind != jms.AnyKind {
			n++
		}
	}
	return n
}

func isEntity(o *op.Op) bool { return o.Kind == op.Define && !o.Definition.Deleted }

// nowhere is the store of a rehearsal.
type nowhere struct{}

func (nowhere) Body(op.BodyID) ([]byte, bool) { return nil, false }
func (nowhere) Admit(int) error               { return nil }
