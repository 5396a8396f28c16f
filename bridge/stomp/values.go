package stomp

import (
	"cmp"
	"strings"

	"jetbus/bridge/internal/textual"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

func required(f *frame.Frame, name string) (string, error) {
	value, ok := f.Lookup(name)
	if !ok {
		return "", jms.Errorf(jms.Invalid, "%s needs the header %q", f.Command, name)
	}
	return value, nil
}

// keep copies an id out of its frame.
func keep(name, id string) (string, error) {
	if len(id) > maxIDLength {
		return "", jms.Errorf(jms.LimitExceeded, "the header %q is longer than the limit of %d bytes", name, maxIDLength)
	}
	return strings.Clone(id), nil
}

func requiredID(f *frame.Frame, name string) (string, error) {
	id, err := required(f, name)
	if err != nil {
		return "", err
	}
	return keep(name, id)
}

// headerReader reads typed values, and remembers its first failure. Of several
// names for one value, the first that the frame has counts.
type headerReader struct {
	*frame.Frame
	err error
}

func (h *headerReader) fail(err error) { h.err = cmp.Or(h.err, err) }

func (h *headerReader) number(absent, least, most int64, names ...string) int64 {
	header := h.First(names...)
	if header.Value == "" {
		return absent
	}
	n, err := textual.ParseNumber(header.Name, header.Value, least, most)
	h.fail(err)
	return n
}

func (h *headerReader) flag(absent bool, names ...string) bool {
	header := h.First(names...)
	if header.Value == "" {
		return absent
	}
	b, err := textual.ParseBool(header.Name, header.Value)
	h.fail(err)
	return b
}
