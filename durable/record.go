package durable

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// FormatVersion is the version of the records that this package writes.
const FormatVersion = 1

const (
	headerSize = 30
	// flagsOffset is also where the bytes under the checksum begin.
	flagsOffset = 5

	beginsBatch = 1 << 0
	endsBatch   = 1 << 1
	// stagedBatch is part of a [Restore].
	stagedBatch = 1 << 2
)

var (
	be         = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// header opens every record.
type header struct {
	flags byte
	// epoch counts starts in its upper half. Its lower half is random, so that
	// two writers that start at once never write the same record.
	epoch uint64
	// counter is the record's own number.
	counter uint64
	// checkpoint is the record that begins the newest manifest, or zero.
	checkpoint uint64
}

func appendRecord(b []byte, h header, payload []byte) []byte {
	start := len(b)
	b = append(b, FormatVersion, 0, 0, 0, 0, h.flags)
	b = be.AppendUint64(b, h.epoch)
	b = be.AppendUint64(b, h.counter)
	b = be.AppendUint64(b, h.checkpoint)
	b = append(b, payload...)
	be.PutUint32(b[start+1:], crc32.Checksum(b[start+flagsOffset:], castagnoli))
	return b
}

// parseRecord checks the record that the journal has at seq.
func parseRecord(seq uint64, record []byte) (h header, payload []byte, err error) {
	switch {
	case len(record) > 0 && record[0] > FormatVersion:
		return h, nil, fmt.Errorf("journal record %d has format version %d, and this jetbus reads up to %d: run a newer jetbus",
			seq, record[0], FormatVersion)
	case len(record) < headerSize || record[0] == 0 || be.Uint32(record[1:]) != crc32.Checksum(record[flagsOffset:], castagnoli):
		return h, nil, damaged(seq, "its checksum is wrong")
	}
	h = header{flags: record[flagsOffset], epoch: be.Uint64(record[6:]), counter: be.Uint64(record[14:]), checkpoint: be.Uint64(record[22:])}
	if h.counter != seq {
		return h, nil, damaged(seq, fmt.Sprintf("it was written as record %d", h.counter))
	}
	return h, record[headerSize:], nil
}

// Identify returns the number that a record was written as, if it is intact.
func Identify(record []byte) (seq uint64, ok bool) {
	if len(record) < headerSize || record[0] != FormatVersion {
		return 0, false
	}
	seq = be.Uint64(record[14:])
	_, _, err := parseRecord(seq, record)
	return seq, err == nil
}

// damageError is a fault in what is stored, and not in the reading of it.
type damageError struct {
	record uint64
	cause  string
}

func (e *damageError) Error() string {
	return fmt.Sprintf(`the journal is damaged at record %d: %s; restore the data from a backup, or see what "jetbus verify" can salvage`, e.record, e.cause)
}

func damaged(seq uint64, cause any) error { return &damageError{seq, fmt.Sprint(cause)} }
