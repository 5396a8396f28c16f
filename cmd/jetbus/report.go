package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rivo/uniseg"
)

// report is text for people. Nothing that is put in it can steer a terminal or begin a line.
type report struct{ text []byte }

// line adds one, with the newline.
func (r *report) line(format string, args ...any) {
	r.text = append(append(r.text, escapeControls(fmt.Appendf(nil, format, args...))...), '\n')
}

// table is rows of cells, which print as with %v. A heading is a row like any other.
type table [][]any

func (t *table) add(cells ...any) { *t = append(*t, cells) }

// fixed is a cell with so many decimal places.
type fixed struct {
	value  float64
	places int
}

func (f fixed) String() string { return fmt.Sprintf("%.*f", f.places, f.value) }

// maxColumn is the widest that a column is padded to, so that one long name does not stretch every row.
const maxColumn = 60

// table adds rows in columns, each row after the indent. A column that has numbers is aligned right.
func (r *report) table(indent string, t table) {
	texts, widths, numeric := make([][]string, len(t)), map[int]int{}, map[int]bool{}
	for i, row := range t {
		for column, cell := range row {
			text := string(escapeControls(fmt.Append(nil, cell)))
			texts[i] = append(texts[i], text)
			widths[column] = max(widths[column], min(uniseg.StringWidth(text), maxColumn))
			switch cell.(type) {
			case int, int64, uint32, uint64, size, fixed:
				numeric[column] = true
			}
		}
	}
	for _, row := range texts {
		for column, text := range row {
			padding := strings.Repeat(" ", max(0, widths[column]-uniseg.StringWidth(text)))
			if row[column] = text + padding; numeric[column] {
				row[column] = padding + text
			}
		}
		r.line("%s", strings.TrimRight(indent+strings.Join(row, "  "), " "))
	}
}

// plural writes a number of things whose plural ends in s.
func plural[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// age writes the time from one instant to a later one, in at most two units.
func age(from, to time.Time) string {
	const day = 24 * time.Hour
	switch d := max(0, to.Sub(from)); {
	case from.IsZero():
		return "-"
	case d >= day:
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return d.Truncate(time.Second).String()
	}
}

// instant writes a time in this machine's zone, and nothing for none.
func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

// orDash keeps an empty cell visible.
func orDash(text string) string { return cmp.Or(text, "-") }
