package main

import (
	"bytes"
	"encoding/json"
	"io"
)

// outputFlags are embedded by each command that reports something.
type outputFlags struct {
	JSON bool `name:"json" help:"Print JSON, for scripts."`
}

// print writes value as JSON if that was asked for, and otherwise what describe puts in a report.
func (f *outputFlags) print(stdio *streams, value any, describe func(*report)) error {
	if f.JSON {
		return printJSON(stdio.out, value)
	}
	return printReport(stdio.out, describe)
}

func printReport(out io.Writer, describe func(*report)) error {
	var r report
	describe(&r)
	_, err := out.Write(r.text)
	return err
}

// printJSON writes one value, indented.
func printJSON(out io.Writer, value any) error {
	text, err := marshal(value, "  ")
	if err == nil {
		_, err = out.Write(append(escapeLines(text), '\n'))
	}
	return err
}

// jsonArray writes what [printJSON] would, a part at a time. Unless it is ended it is no JSON, so a part cannot pass for the whole.
type jsonArray[T any] struct {
	out   io.Writer
	begun bool
}

// add takes at least one item.
func (a *jsonArray[T]) add(items []T) error {
	text, err := marshal(items, "  ")
	if err != nil {
		return err
	}
	if a.begun {
		text[0] = ','
	}
	a.begun = true
	_, err = a.out.Write(escapeLines(bytes.TrimSuffix(text, []byte("\n]"))))
	return err
}

func (a *jsonArray[T]) end() error {
	text := "[]\n"
	if a.begun {
		text = "\n]\n"
	}
	_, err := io.WriteString(a.out, text)
	return err
}

// marshal leaves <, > and & as they are.
func marshal(value any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte{'\n'}), err
}
