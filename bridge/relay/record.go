package relay

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
)

// writeRecord writes the length of p in four bytes, and then p.
func writeRecord(w io.Writer, p []byte) error {
	record := net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(p)))}
	if len(p) > 0 {
		record = append(record, p)
	}
	_, err := record.WriteTo(w)
	return err
}

// readRecord takes memory as the bytes arrive, and not by the length that is claimed.
func readRecord(r io.Reader, limit uint32) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	n := binary.BigEndian.Uint32(length[:])
	if n > limit {
		return nil, fmt.Errorf("a record of %d bytes is over the limit of %d", n, limit)
	}
	record := bytes.NewBuffer(make([]byte, 0, min(n, copyBuffer)+bytes.MinRead))
	_, err := io.CopyN(record, r, int64(n))
	return record.Bytes(), err
}
