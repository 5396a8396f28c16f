package main

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapeControls keeps a message from steering the terminal. JSON stays JSON:
// the controls that it leaves bare get an escape that it knows.
func escapeControls(text []byte) (escaped []byte) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r < ' ' || (r == utf8.RuneError && size == 1):
			quoted := strconv.Quote(string(text[:size]))
			escaped = append(escaped, quoted[1:len(quoted)-1]...)
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}

// escapeLines is escapeControls for text whose newlines are ours.
func escapeLines(text []byte) []byte {
	lines := bytes.Split(text, []byte{'\n'})
	for i, line := range lines {
		lines[i] = escapeControls(line)
	}
	return bytes.Join(lines, []byte{'\n'})
}

var plainWord = regexp.MustCompile(`^[\w/.:-]+$`)

// shellWord quotes a name or a path for pasting into a shell.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
