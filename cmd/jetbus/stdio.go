package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"jetbus/cmd/jetbus/internal/client"
)

// interruptibly runs work that may block on a standard stream, which nothing
// can cancel. It leaves the work behind if that outlasts ctx by grace.
func interruptibly(ctx context.Context, grace time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return context.Cause(ctx)
	}
}

// printer writes a message as a line, in one call and with no buffer between.
type printer struct {
	out              io.Writer
	asJSON, terminal bool
}

func newPrinter(out io.Writer, asJSON bool) printer {
	file, ok := out.(*os.File)
	return printer{out: out, asJSON: asJSON, terminal: ok && isatty.IsTerminal(file.Fd())}
}

func (p printer) print(m *client.Incoming) error {
	line, err := p.format(m)
	if err != nil {
		return err
	}
	if p.terminal {
		line = escapeControls(line)
	}
	_, err = p.out.Write(append(line, '\n'))
	return err
}

func (p printer) format(m *client.Incoming) ([]byte, error) {
	if !p.asJSON {
		return m.Body()
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(m)
	return bytes.TrimSuffix(line.Bytes(), []byte{'\n'}), err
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
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}
