package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-isatty"
	"github.com/rivo/uniseg"

	"jetbus/cmd/jetbus/internal/exit"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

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

// progressInterval is the least time between two states of a progress line.
const progressInterval = 100 * time.Millisecond

// progressLine is a short line that is rewritten as work goes on. It is for one goroutine at a time.
type progressLine struct {
	out   io.Writer // nil unless a person is watching
	shown time.Time
	width int
}

// progress makes a line on standard error, which shows only on a terminal and once the work has taken a while.
func (s *streams) progress() *progressLine {
	if !s.watched {
		return &progressLine{}
	}
	return &progressLine{out: s.err, shown: time.Now()}
}

// set may be called for every message.
func (p *progressLine) set(format string, args ...any) {
	if p.out != nil && time.Since(p.shown) >= progressInterval {
		p.show(string(escapeControls(fmt.Appendf(nil, format, args...))))
	}
}

// clear must come before anything else is printed.
func (p *progressLine) clear() {
	if p.width > 0 {
		p.show("")
	}
}

func (p *progressLine) show(text string) {
	_, _ = fmt.Fprintf(p.out, "\r%*s\r%s", p.width, "", text) // the work matters more
	p.shown, p.width = time.Now(), uniseg.StringWidth(text)
}

// confirm asks whether to do what cannot be undone, as in "delete queue "q" and its 3 messages".
// Where nobody can be asked, it refuses and names --force.
func (s *streams) confirm(ctx context.Context, action string) error {
	if !s.attended {
		return exit.Errorf(exit.Unconfirmed, "this would %s: add --force to go ahead", action)
	}
	if _, err := fmt.Fprintf(s.err, "This will %s. Go ahead? [y/N] ", escapeControls([]byte(action))); err != nil {
		return err
	}
	return interruptibly(ctx, 0, func() error {
		answer, _ := bufio.NewReader(s.in).ReadString('\n') // the end of input is a no
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return exit.Errorf(exit.Unconfirmed, "nothing was changed")
		}
		return nil
	})
}
