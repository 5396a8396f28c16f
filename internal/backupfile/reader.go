package backupfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"jetbus/jms"
)

// Reader reads a file, and passes nothing on before it has checked its sum.
// What is wrong with the file is a [jms.Invalid].
type Reader struct {
	in     io.Reader
	offset int64
	sum    uint32
	buf    bytes.Buffer
	// kind and content are what is left of the last frame.
	kind    byte
	content []byte
	err     error
}

// NewReader returns a reader of the file in.
func NewReader(in io.Reader) *Reader { return &Reader{in: in} }

// Next skips to the next namespace. It returns [io.EOF] at the end of a file that is whole.
func (r *Reader) Next() (h Head, err error) {
	if r.offset == 0 && r.err == nil {
		r.err = r.open()
	}
	if _, err := io.Copy(io.Discard, r); err != nil {
		return h, err
	}
	if r.kind == endFrame {
		return h, io.EOF
	}
	if err := json.Unmarshal(r.content, &h); err != nil {
		r.err = r.damaged("a namespace's head cannot be read")
	}
	r.kind, r.content = dataFrame, nil
	return h, r.err
}

// Read reads the data of the namespace that [Reader.Next] returned.
func (r *Reader) Read(p []byte) (int, error) {
	for r.err == nil && r.kind == dataFrame && len(r.content) == 0 {
		r.err = r.readFrame()
	}
	switch {
	case r.err != nil:
		return 0, r.err
	case r.kind != dataFrame:
		return 0, io.EOF
	}
	n := copy(p, r.content)
	r.content = r.content[n:]
	return n, nil
}

func (r *Reader) open() error {
	start, err := r.take(len(magic) + 1)
	switch text := string(start); {
	case err != nil && jms.CodeOf(err) != jms.Invalid:
		return err
	case text == "":
		return jms.Errorf(jms.Invalid, "this is not a jetbus backup: it is empty")
	case !strings.HasPrefix(magic, text[:min(len(text), len(magic))]):
		return jms.Errorf(jms.Invalid, "this is not a jetbus backup: if it is one that has been compressed, unpack it; "+
			"one that has been converted as text, as by > in Windows PowerShell, is lost")
	case err != nil:
		return err
	case start[len(magic)] > version:
		return jms.Errorf(jms.Invalid, "the backup has format version %d, and this jetbus reads up to %d: run a newer jetbus", start[len(magic)], version)
	case start[len(magic)] == 0:
		return r.damaged("it has no version")
	}
	if err = r.readFrame(); err == nil && r.kind != headFrame {
		return r.damaged("it does not begin with a namespace")
	}
	return err
}

func (r *Reader) readFrame() error {
	header, err := r.take(5)
	if err != nil {
		return err
	}
	kind, size := header[0], binary.BigEndian.Uint32(header[1:])
	if size > maxFrame || (size == 0) != (kind == endFrame) {
		return r.damaged("a frame has a size that cannot be")
	}
	r.sum = crc32.Update(r.sum, castagnoli, header)
	rest, err := r.take(int(size) + crc32.Size)
	if err != nil {
		return err
	}
	r.kind, r.content = kind, rest[:size]
	if r.sum = crc32.Update(r.sum, castagnoli, r.content); r.sum != binary.BigEndian.Uint32(rest[size:]) {
		return r.damaged("a checksum is wrong")
	}
	switch kind {
	case headFrame, dataFrame:
		return nil
	case failureFrame:
		return jms.Errorf(jms.Invalid, "the broker could not finish the backup: %s", r.content)
	case endFrame:
		return r.checkEnd()
	}
	return r.damaged("a frame is of no known kind")
}

func (r *Reader) checkEnd() error {
	_, err := r.take(1)
	if err == nil {
		return r.damaged("something follows its end mark")
	} else if jms.CodeOf(err) == jms.Invalid {
		return nil
	}
	return err
}

// take returns n bytes, or those that there are. They last until the next call.
func (r *Reader) take(n int) ([]byte, error) {
	r.buf.Reset()
	read, err := io.CopyN(&r.buf, r.in, int64(n))
	r.offset += read
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = jms.Errorf(jms.Invalid, "the backup is cut short: it stops after %d bytes, before its end mark", r.offset)
	} else if err != nil {
		err = fmt.Errorf("reading the backup: %w", err)
	}
	return r.buf.Bytes(), err
}

func (r *Reader) damaged(cause string) error {
	return jms.Errorf(jms.Invalid, "the backup is damaged in its first %d bytes: %s", r.offset, cause)
}
