package nats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// witness is a file with the number of a record that was stored.
//
// After a crash, JetStream cuts its newest block at the first bad record, since
// it cannot tell damage from a torn write. The journal would then look whole,
// only shorter, as it would on a server that does not sync. The file is written
// after each record and never synced: it may lag, but it is never ahead.
type witness struct {
	file *os.File
	seen uint64
}

const witnessSuffix = ".last"

func isWitness(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), witnessSuffix) }

func openWitness(path string) (*witness, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o640)
	if err != nil {
		return nil, err
	}
	w := &witness{file: file}
	// The file is empty until something is stored.
	if err := binary.Read(file, binary.BigEndian, &w.seen); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(fmt.Errorf("reading %s: %w; %s", path, err, damageAdvice), file.Close())
	}
	return w, nil
}

// check fails if the journal, which ends at last, once went further.
func (w *witness) check(last uint64) error {
	if last >= w.seen {
		return nil
	}
	return fmt.Errorf("%w: it ends at record %d, but %d were stored; %s, "+
		"or delete %s to go on without the lost records", ErrMissing, last, w.seen, damageAdvice, w.file.Name())
}

// note ignores a failure, which only makes the file lag.
func (w *witness) note(seq uint64) {
	w.seen = seq
	_, _ = w.file.WriteAt(binary.BigEndian.AppendUint64(nil, seq), 0)
}
