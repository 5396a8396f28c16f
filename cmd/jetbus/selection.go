package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"jetbus/bridge/web/api"
)

// selectorText is a flag that cannot be empty, or a script's unset variable would select every message.
type selectorText string

func (s *selectorText) UnmarshalText(text []byte) error {
	if *s = selectorText(text); strings.TrimSpace(string(text)) == "" {
		return errors.New("it is empty; to mean all messages, leave it out")
	}
	return nil
}

// sequence is a flag with one sequence number, which may have the # that peek prints.
type sequence uint64

func (s *sequence) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(string(text)), "#"), 10, 64)
	if err != nil {
		return fmt.Errorf(`%q is not a sequence number, as "jetbus peek" shows them`, text)
	}
	*s = sequence(n)
	return nil
}

// sequences is a flag that may be repeated, or have commas. Like a selector, it cannot be empty.
type sequences []uint64

func (s *sequences) UnmarshalText(text []byte) error {
	for item := range strings.SplitSeq(string(text), ",") {
		var n sequence
		if err := n.UnmarshalText([]byte(item)); err != nil {
			return err
		}
		*s = append(*s, uint64(n))
	}
	return nil
}

// selectionFlags say which messages to work on. With neither, it is all.
type selectionFlags struct {
	Selector selectorText `xor:"selection" placeholder:"SELECTOR" help:"Only those that match this JMS selector, such as \"region = 'west'\"."`
	Sequence sequences    `xor:"selection" placeholder:"N,..." help:"Only those with these sequence numbers."`
}

func (f *selectionFlags) selection() api.Selection {
	return api.Selection{Selector: string(f.Selector), Sequences: slices.Compact(slices.Sorted(slices.Values(f.Sequence)))}
}
