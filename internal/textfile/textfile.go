// Package textfile reads the files that people write by hand. It returns
// UTF-8 with no byte order mark, also if a Windows tool has saved one as UTF-16.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jetbus/jms/definition"
)

// Read is [Decode] for a file.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Decode(f, limit)
}

// Decode reads to the end, and refuses a text of more than limit bytes.
func Decode(r io.Reader, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator)), limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("it is larger than %s", definition.FormatSize(limit))
	}
	return text, err
}
