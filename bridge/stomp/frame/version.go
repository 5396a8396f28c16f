package frame

import "strings"

// Version is the syntax of one version of STOMP.
type Version struct {
	// Name is the version as accept-version lists it.
	Name string
	// crIsData makes a carriage return part of a value, unless the frame's first line ends with one.
	crIsData bool
	// padded says that spaces around a name or a value are no part of it.
	padded bool
	// Within a header, special[i] is written as a backslash and escaped[i].
	special, escaped string
}

// The versions.
var (
	V10 = Version{Name: "1.0", padded: true}
	V11 = Version{Name: "1.1", crIsData: true, special: "\\\n:", escaped: `\nc`}
	V12 = Version{Name: "1.2", special: "\\\n\r:", escaped: `\nrc`}
)

// Unagreed is for an ERROR that answers CONNECT, which some clients unescape and some do not.
var Unagreed = Version{special: `\`, escaped: `\`}

// Trim drops the padding that the version allows around a name or a value.
func (v Version) Trim(text string) string {
	if v.padded {
		return strings.Trim(text, " \t")
	}
	return text
}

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
	var decoded strings.Builder
	decoded.Grow(len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		decoded.WriteString(before)
		if !found {
			return decoded.String(), true
		}
		if after == "" {
			return "", false
		}
		i := strings.IndexByte(v.escaped, after[0])
		if i < 0 {
			return "", false
		}
		decoded.WriteByte(v.special[i])
		text = after[1:]
	}
}
