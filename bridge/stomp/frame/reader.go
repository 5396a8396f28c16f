package frame

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits bound a frame. Sizes are in bytes, as they are on the wire.
type Limits struct {
	Line    int // one header, without its line end
	Headers int // how many
	Head    int // the command and all headers
	Body    int
}

// ErrBodyTooLarge reports a body over its limit.
var ErrBodyTooLarge = errors.New("the body is over the limit")

// SyntaxError reports any other frame that breaks a rule or a limit.
type SyntaxError struct{ Cause string }

func (e *SyntaxError) Error() string { return "malformed frame: " + e.Cause }

func malformed(format string, args ...any) error {
	return &SyntaxError{fmt.Sprintf(format, args...)}
}

const longestCommand = len(Unsubscribe)

// Reader reads frames from a stream. Version and Limits may change between frames.
type Reader struct {
	Version Version
	Limits  Limits

	in    buffer
	frame Frame
	crlf  bool // a carriage return may precede the frame's line feeds
}

// NewReader reads from source, and only when it has no whole frame left.
func NewReader(source io.Reader, version Version, limits Limits) *Reader {
	return &Reader{Version: version, Limits: limits, in: buffer{source: source}}
}

// Read returns the next frame, which with its body is valid until the next call.
// It skips heart-beats, and returns [io.EOF] only between frames.
//
// With an error, the frame holds the headers that could be read, so that the
// error can quote its receipt. The stream is then of no further use.
func (r *Reader) Read() (*Frame, error) {
	clear(r.frame.Headers)
	r.frame = Frame{Headers: r.frame.Headers[:0]}
	err := r.skipHeartBeats()
	if err != nil {
		return &r.frame, err
	}
	if err = r.readHead(); err == nil {
		err = r.readBody()
	}
	if errors.Is(err, io.EOF) {
		err = malformed("the connection ended in the middle of it")
	}
	return &r.frame, err
}

// Buffered returns what was read from the source behind the latest frame.
func (r *Reader) Buffered() []byte { return r.in.unread }

// Held returns the size of the buffer, which the frame in hand may have grown.
func (r *Reader) Held() int { return len(r.in.space) }

// Drop lets go of the buffer. The stream is then of no further use.
func (r *Reader) Drop() { r.in.space, r.in.unread, r.frame = nil, nil, Frame{} }

// skipHeartBeats also skips a NUL too many, as RabbitMQ does.
func (r *Reader) skipHeartBeats() error {
	for {
		if r.in.unread = bytes.TrimLeft(r.in.unread, "\r\n\x00"); len(r.in.unread) > 0 {
			return nil
		}
		if err := r.in.fill(); err != nil {
			return err
		}
	}
}

var errLongLine = errors.New("long line")

// line returns the line at an offset of the unread bytes, and the next one's offset.
func (r *Reader) line(offset, limit int) (line []byte, next int, err error) {
	for searched := 0; ; {
		line = r.in.unread[offset:]
		end := bytes.IndexByte(line[searched:], '\n')
		if end >= 0 {
			line = line[:searched+end]
		}
		next = offset + len(line) + 1
		hasNUL := bytes.IndexByte(line[searched:], 0) >= 0
		searched = len(line)
		if r.crlf {
			line = bytes.TrimSuffix(line, []byte{'\r'})
		}
		switch {
		case len(line) > limit:
			return line, 0, errLongLine
		case hasNUL:
			return line, 0, malformed("a NUL comes before the blank line that ends the headers")
		case end >= 0:
			return line, next, nil
		}
		if err := r.in.fill(); err != nil {
			return nil, 0, err
		}
	}
}

// readHead finds the blank line, and then takes apart all that precedes it.
func (r *Reader) readHead() error {
	r.crlf = true
	command, end, err := r.line(0, longestCommand)
	r.crlf = !r.Version.crIsData || end > len(command)+1
	if command != nil && (err != nil || !isCommand(command)) {
		return malformed("%.20q is not a STOMP command", command)
	}
	for headers := 0; err == nil; headers++ {
		var line []byte
		var next int
		switch line, next, err = r.line(end, r.Limits.Line); {
		case errors.Is(err, errLongLine):
			name, _, _ := bytes.Cut(line, []byte{':'})
			err = malformed("the header %.40q is longer than the limit of %d bytes", name, r.Limits.Line)
		case err != nil:
		case len(line) == 0:
			err = r.parseHead(string(r.in.unread[:end]))
			r.in.unread = r.in.unread[next:]
			return err
		case headers == r.Limits.Headers:
			err = malformed("it has more than the limit of %d headers", r.Limits.Headers)
		case next > r.Limits.Head:
			err = malformed("its headers take more than the limit of %d bytes", r.Limits.Head)
		default:
			end = next
		}
	}
	_ = r.parseHead(string(r.in.unread[:end])) // for the receipt
	return err
}

// parseHead goes on after a faulty header, since the receipt may come later.
func (r *Reader) parseHead(head string) (first error) {
	var syntax Version
	for line := range strings.Lines(head) {
		if line = line[:len(line)-1]; r.crlf {
			line = strings.TrimSuffix(line, "\r")
		}
		if r.frame.Command == "" {
			r.frame.Command, syntax = line, r.Version.of(line)
		} else if header, err := parseHeader(line, syntax); err == nil {
			r.frame.Headers = append(r.frame.Headers, header)
		} else if first == nil {
			first = err
		}
	}
	return first
}

// parseHeader never quotes a value, which may be a passcode.
func parseHeader(line string, syntax Version) (Header, error) {
	rawName, rawValue, found := strings.Cut(line, ":")
	rawName, rawValue = syntax.Trim(rawName), syntax.Trim(rawValue)
	name, nameOK := syntax.Unescape(rawName)
	value, valueOK := syntax.Unescape(rawValue)
	switch {
	case !found:
		return Header{}, malformed("a header has no colon; a blank line must come before the body")
	case rawName == "":
		return Header{}, malformed("a header has no name")
	case !nameOK || !valueOK:
		return Header{}, malformed("the header %.40q has an unknown escape; write a backslash twice", rawName)
	case !utf8.ValidString(line):
		return Header{}, malformed("the header %.40q is not UTF-8", rawName)
	}
	return Header{name, value}, nil
}

func (r *Reader) readBody() error {
	measure := r.awaitNUL
	// An ACK that repeats the headers of its MESSAGE has a length, and no body.
	if declared, ok := r.frame.Lookup(ContentLength); ok && hasBody(r.frame.Command) {
		measure = func() (int, error) { return r.awaitLength(declared) }
	}
	n, err := measure()
	if err == nil {
		r.frame.Body, r.in.unread = r.in.unread[:n:n], r.in.unread[n+1:]
	}
	return err
}

func (r *Reader) awaitLength(declared string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(declared), 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, malformed("its content-length, %.20q, is not a count of bytes", declared)
	}
	if n > uint64(r.Limits.Body) {
		return 0, ErrBodyTooLarge
	}
	for len(r.in.unread) <= int(n) {
		if err := r.in.fill(); err != nil {
			return 0, err
		}
	}
	if r.in.unread[n] != 0 {
		return 0, malformed("no NUL follows the %d bytes of its content-length, which must count bytes, not characters", n)
	}
	return int(n), nil
}

func (r *Reader) awaitNUL() (int, error) {
	for n := 0; ; {
		i := bytes.IndexByte(r.in.unread[n:], 0)
		if n += i; i < 0 {
			n = len(r.in.unread)
		}
		if n > r.Limits.Body {
			return 0, ErrBodyTooLarge
		}
		if i >= 0 {
			return n, nil
		}
		if err := r.in.fill(); err != nil {
			return 0, err
		}
	}
}
