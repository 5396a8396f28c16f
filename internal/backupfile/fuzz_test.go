package backupfile_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
)

// withSums returns a file whose frames have the right checksums, which a fuzzer would never find.
func withSums(file []byte) []byte {
	const opening, header = 19, 5
	file = slices.Clone(file)
	var sum uint32
	for rest := file[min(opening, len(file)):]; len(rest) >= header; {
		end := header + int(binary.BigEndian.Uint32(rest[1:]))
		if end+crc32.Size > len(rest) {
			break
		}
		sum = crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), rest[:end])
		binary.BigEndian.PutUint32(rest[end:], sum)
		rest = rest[end+crc32.Size:]
	}
	return file
}

// FuzzReader checks that a file is refused as invalid, or else has data that can be written and read again.
func FuzzReader(f *testing.F) {
	f.Add(fileOf(f, "one", "", "two"))
	f.Add(append(fileOf(f, "one")[:19], "X\x00\x00\x00\x01?sums"...))
	f.Add(append(fileOf(f, "one")[:19], "N\xff\xff\xff\xff"...))
	f.Fuzz(func(t *testing.T, file []byte) {
		fuzztest.LimitAllocation(t, len(file))
		for _, file := range [][]byte{file, withSums(file)} {
			data, err := read(file)
			if err != nil {
				if jms.CodeOf(err) != jms.Invalid {
					t.Fatal(err)
				}
			} else if again, err := read(fileOf(t, data...)); err != nil || !slices.Equal(again, data) {
				t.Fatalf("%q comes back as %q, %v", data, again, err)
			}
		}
	})
}
