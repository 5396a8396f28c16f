package frame

import "strings"

// Version is the syntax of one version of STOMP.
type Version struct {
	// Name is the version as accept-version lists it.
	Name string
	// crlf lets a carriage return precede a line feed.
	crlf bool
	// Within a header, special[i] is written as a backslash and escaped[i].
	special, escaped string
}

// V12 is STOMP 1.2.
var V12 = Version{Name: "1.2", crlf: true, special: "\\\n\r:", escaped: `\nrc`}

// of returns the syntax of a command's frames. Those of the handshake have no
// escapes, since they are exchanged before a version is agreed.
func (v Version) of(command string) Version {
	if command == Connect || command == Stomp || command == Connected {
		v.special, v.escaped = "", ""
	}
	return v
}

// Unescape decodes a header's name or value. It reports false for an escape
// that the version does not define.
func (v Version) Unescape(text string) (string, bool) {
	if v.escaped == "" || !strings.Contains(text, `\`) {
		return text, true
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !found {
			return plain.String(), true
		}
		if after == "" {
			return "", false
		}
		i := strings.IndexByte(v.escaped, after[0])
		if i < 0 {
			return "", false
		}
		plain.WriteByte(v.special[i])
		text = after[1:]
	}
}
