package backupfile

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
)

// Writer writes a file. It writes nothing before the first [Writer.Begin].
type Writer struct {
	out   io.Writer
	data  *bufio.Writer
	frame []byte
	begun bool
	// sum runs through all frames, so that none can be lost or change its place.
	sum uint32
}

// NewWriter returns a writer of a file to out.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: out}
	w.data = bufio.NewWriterSize(dataFrames{w}, maxFrame)
	return w
}

// Begin starts a namespace, and ends the one before.
func (w *Writer) Begin(h Head) error {
	content, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return w.mark(headFrame, content)
}

// Write adds to the namespace's data.
func (w *Writer) Write(data []byte) (int, error) { return w.data.Write(data) }

// End writes the mark that makes the file whole.
func (w *Writer) End() error { return w.mark(endFrame, nil) }

// Fail tells the reader why the file stops here, if it has begun.
func (w *Writer) Fail(cause error) {
	if text := cause.Error(); w.begun {
		_ = w.writeFrame(failureFrame, []byte(text[:min(len(text), maxFrame)])) // the reader may be the cause
	}
}

func (w *Writer) mark(kind byte, content []byte) error {
	if err := w.data.Flush(); err != nil {
		return err
	}
	return w.writeFrame(kind, content)
}

func (w *Writer) writeFrame(kind byte, content []byte) error {
	b := w.frame[:0]
	if !w.begun {
		b, w.begun = append(append(b, magic...), version), true
	}
	start := len(b)
	b = append(binary.BigEndian.AppendUint32(append(b, kind), uint32(len(content))), content...)
	w.sum = crc32.Update(w.sum, castagnoli, b[start:])
	w.frame = binary.BigEndian.AppendUint32(b, w.sum)
	_, err := w.out.Write(w.frame)
	return err
}

type dataFrames struct{ *Writer }

func (d dataFrames) Write(data []byte) (n int, err error) {
	for ; n < len(data); n = min(n+maxFrame, len(data)) {
		if err := d.writeFrame(dataFrame, data[n:min(n+maxFrame, len(data))]); err != nil {
			return n, err
		}
	}
	return n, nil
}
