package durable

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"jetbus/internal/backupfile"
	"jetbus/jms"
	"jetbus/jms/op"
)

// runPart is how much of a run is read at once, unless one item is larger.
const runPart = 256 << 10

func admitAll(int64) error { return nil }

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
	runs := runReader{data: bufio.NewReader(file), visit: visit}
	for size := int64(0); err == nil; {
		var n int64
		if n, err = runs.nextSize(); errors.Is(err, io.EOF) {
			return head, checkLast(file)
		}
		if size += n; err == nil {
			err = admit(size)
		}
		if err == nil {
			err = runs.read(n)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = unusable(head, errCutShort)
	}
	return head, err
}

// runReader reads the runs of operations that a namespace's data is made of.
type runReader struct {
	data  *bufio.Reader
	visit func(o *op.Op, encoded []byte) error
	// part has what is read of a run, and not yet visited.
	part bytes.Buffer
}

// nextSize returns [io.EOF] after the last run.
func (r *runReader) nextSize() (int64, error) {
	start, err := r.data.Peek(binary.MaxVarintLen64)
	if len(start) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	size, width := binary.Uvarint(start)
	if size == 0 || size > 1<<62 {
		return 0, io.ErrUnexpectedEOF
	}
	_, err = r.data.Discard(width)
	return int64(size), err
}

func (r *runReader) read(size int64) error {
	for size > 0 {
		n, err := io.CopyN(&r.part, r.data, min(size, int64(max(runPart, r.part.Len()))))
		if size -= n; err == nil {
			err = r.visitPart(size > 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visitPart leaves an item that is cut short, if more of the run follows.
func (r *runReader) visitPart(more bool) error {
	var it item
	for d := (decoder{buf: r.part.Bytes()}); d.more(); {
		encoded := d.encodedItem(&it)
		if it.Kind >= itemLocation {
			d.err = errors.New("an item is no operation")
		}
		switch {
		case more && errors.Is(d.err, errCutShort):
			return nil
		case d.err != nil:
			return jms.Errorf(jms.Invalid, "the backup cannot be read, perhaps since a newer jetbus took it: %v", d.err)
		}
		if err := r.visit(&it.Op, encoded); err != nil {
			return err
		}
		r.part.Next(len(encoded))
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
