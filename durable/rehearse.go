package durable

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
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

// readBackup visits the operations in a file of one namespace. It asks admit
// before it reads on, with the size that they will then have reached.
func readBackup(in io.Reader, admit func(size int64) error, visit func(o *op.Op, encoded []byte) error) (backupfile.Head, error) {
	file := backupfile.NewReader(in)
	head, err := file.Next()
	if err != nil {
		return head, err
	}
	if head.Format > FormatVersion {
		return head, jms.Errorf(jms.Invalid, "the backup is of a journal with format version %d, and this jetbus reads up to %d: run a newer jetbus",
			head.Format, FormatVersion)
	}
	var run bytes.Buffer
	for data, size := bufio.NewReader(file), int64(0); err == nil; {
		var n uint64
		if n, err = binary.ReadUvarint(data); errors.Is(err, io.EOF) {
			return head, checkLast(file)
		}
		if size += int64(min(n, 1<<62)); err == nil {
			err = admit(size)
		}
		if run.Reset(); err == nil {
			_, err = io.CopyN(&run, data, int64(n))
		}
		if err == nil {
			err = visitRun(run.Bytes(), visit)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = unusable(head, errCutShort)
	}
	return head, err
}

func visitRun(run []byte, visit func(*op.Op, []byte) error) error {
	if len(run) == 0 {
		return io.ErrUnexpectedEOF
	}
	var it item
	for d := (decoder{buf: run}); d.more(); {
		encoded := d.encodedItem(&it)
		if it.Kind >= itemLocation {
			d.fail(errors.New("an item is no operation"))
		}
		if d.err != nil {
			return jms.Errorf(jms.Invalid, "the backup cannot be read, perhaps since a newer jetbus took it: %v", d.err)
		}
		if err := visit(&it.Op, encoded); err != nil {
			return err
		}
	}
	return nil
}

func checkLast(file *backupfile.Reader) error {
	_, err := file.Next()
	if err == nil {
		return jms.Errorf(jms.Invalid, `the backup has several namespaces, and a request takes one: use "jetbus restore"`)
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func unusable(head backupfile.Head, cause any) error {
	return jms.Errorf(jms.Invalid, "the backup, which jetbus %.100s took, does not make a namespace: %v", head.Version, cause)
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
	ns.Output.Durable.Store, ns.Output.Transient.Store = nowhere{}, nowhere{}
	if err := ns.Resume(jms.TimeOf(time.Now())); err != nil {
		return nil, unusable(c.Head, err)
	}
	return c, nil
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

func isEntity(o *op.Op) bool { return o.Kind == op.Define && !o.Definition.Deleted }

// nowhere is the store of a rehearsal.
type nowhere struct{}

func (nowhere) Body(op.BodyID) ([]byte, bool) { return nil, false }
func (nowhere) Admit(int) error               { return nil }
