package frame

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Encoder appends frames to Buf. A frame is a call of Begin, any number of
// headers, and End.
type Encoder struct {
	Version Version
	Buf     []byte

	syntax Version // of the frame in hand
}

// Begin opens a frame.
func (e *Encoder) Begin(command string) {
	e.syntax = e.Version.of(command)
	e.Buf = append(append(e.Buf, command...), '\n')
}

// Header adds a header, whose name must not be empty. U+FFFD stands in for what
// the syntax cannot carry: a NUL, which many clients take for the end of the
// frame, a byte that is not UTF-8, and a delimiter that has no escape.
func (e *Encoder) Header(name, value string) {
	if e.syntax.padded && e.syntax.Trim(value) == "" {
		return // Ruby's client cannot get past an empty value on 1.0
	}
	e.text(name, true)
	e.Buf = append(e.Buf, ':')
	e.text(value, false)
	e.Buf = append(e.Buf, '\n')
}

// Number adds a header whose value is a number.
func (e *Encoder) Number(name string, n int64) {
	e.text(name, true)
	e.Buf = append(strconv.AppendInt(append(e.Buf, ':'), n, 10), '\n')
}

// End closes a frame. Unless the body is empty, the frame needs a
// [ContentLength] header.
func (e *Encoder) End(body []byte) {
	e.EndHeaders()
	e.Buf = append(e.Buf, body...)
	e.EndBody()
}

// EndHeaders and EndBody are End in two halves, between which the caller
// writes out Buf and then a body that is too large to copy.
func (e *Encoder) EndHeaders() { e.Buf = append(e.Buf, '\n') }

// EndBody follows the NUL with a line feed, which some clients wait for.
func (e *Encoder) EndBody() { e.Buf = append(e.Buf, 0, '\n') }

// plain has the bytes that stand for themselves in every version.
var plain = func() (set [256]bool) {
	for b := range byte(utf8.RuneSelf) {
		set[b] = strings.IndexByte("\x00\n\r:\\", b) < 0
	}
	return set
}()

func (e *Encoder) text(text string, isName bool) {
	for {
		n := 0
		for n < len(text) && plain[text[n]] {
			n++
		}
		if e.Buf = append(e.Buf, text[:n]...); n == len(text) {
			return
		}
		r, size := utf8.DecodeRuneInString(text[n:])
		switch escape := strings.IndexByte(e.syntax.special, text[n]); {
		case escape >= 0:
			e.Buf = append(e.Buf, '\\', e.syntax.escaped[escape])
		case r >= utf8.RuneSelf || r == '\\' || (r == ':' && !isName) || (r == '\r' && e.syntax.crIsData):
			e.Buf = utf8.AppendRune(e.Buf, r)
		default:
			e.Buf = utf8.AppendRune(e.Buf, utf8.RuneError)
		}
		text = text[n+size:]
	}
}
