package main

import (
	"fmt"
	"io"
	"time"

	"github.com/rivo/uniseg"
)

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

// stallDelay is how long work may block before its line says why.
const stallDelay = 2 * time.Second

// during shows a text if work stalls.
func (p *progressLine) during(work func() error, text string) error {
	if p.out == nil {
		return work()
	}
	shown := make(chan struct{})
	timer := time.AfterFunc(stallDelay, func() { p.show(text); close(shown) })
	err := work()
	if !timer.Stop() {
		<-shown
	}
	return err
}

// clear must come before anything else is printed.
func (p *progressLine) clear() {
	if p.width > 0 {
		p.show("")
	}
	p.shown = time.Now()
}

func (p *progressLine) show(text string) {
	_, _ = fmt.Fprintf(p.out, "\r%*s\r%s", p.width, "", text) // the work matters more
	p.shown, p.width = time.Now(), uniseg.StringWidth(text)
}
