package nats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// witness is a file with the number of a record that was stored.
//
// After a crash, JetStream cuts its newest block at the first bad record, since
// it cannot tell damage from a torn write. The journal would then look whole,
// only shorter. The file is written after each record and never synced: it may
// lag, but it is never ahead.
type witness struct{ file *os.File }

// openWitness fails if the journal, which ends at last, once went further.
func openWitness(path string, last uint64) (*witness, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o640)
	if err != nil {
		return nil, err
	}
	var seen uint64
	if err = binary.Read(file, binary.BigEndian, &seen); errors.Is(err, io.EOF) {
		err = nil // nothing was stored yet
	}
	if seen > last {
		err = fmt.Errorf("%w: it ends at record %d, but %d were stored; restore the data from a backup, "+
			"or delete %s to go on without the lost records", ErrMissing, last, seen, path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &witness{file}, nil
}

// note ignores a failure, which only makes the file lag.
func (w *witness) note(seq uint64) { _, _ = w.file.WriteAt(binary.BigEndian.AppendUint64(nil, seq), 0) }
