package stomp

import (
	"cmp"
	"strconv"
	"strings"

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
	n, err := parseNumber(header, least, most)
	h.fail(err)
	return n
}

func (h *headerReader) flag(absent bool, names ...string) bool {
	header := h.First(names...)
	if header.Value == "" {
		return absent
	}
	b, err := parseBool(header)
	h.fail(err)
	return b
}

func parseNumber(h frame.Header, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(h.Value), 10, 64)
	if err != nil || n < least || n > most {
		return 0, jms.Errorf(jms.Invalid, "%s must be a whole number from %d to %d, not %.40q", h.Name, least, most, h.Value)
	}
	return n, nil
}

func parseBool(h frame.Header) (bool, error) {
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(h.Value)))
	if err != nil {
		return false, jms.Errorf(jms.Invalid, "%s must be true or false, not %.40q", h.Name, h.Value)
	}
	return b, nil
}
