package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

// newPassword returns the hash of one that is typed twice, or else is all of standard input.
func (s *streams) newPassword(ctx context.Context) (hash string, err error) {
	read := s.pipedPassword
	if isTerminal(s.in) {
		terminal := int(s.in.(*os.File).Fd())
		state, err := term.GetState(terminal)
		if err != nil {
			return "", err
		}
		defer term.Restore(terminal, state) //nolint:errcheck // it only turns the echo back on after Ctrl-C
		read = func() (string, error) { return s.typedPassword(terminal) }
	}
	var password string
	if err := interruptibly(ctx, 0, func() (err error) {
		password, err = read()
		return err
	}); err != nil {
		return "", err
	}
	if hash, err = users.Hash(password); err != nil {
		return "", exit.With(exit.Usage, err)
	}
	return hash, nil
}

func (s *streams) pipedPassword() (string, error) {
	const enough = 1 << 10
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(s.in, unicode.BOMOverride(transform.Nop)), enough))
	if len(text) == 0 && err == nil {
		return "", exit.Errorf(exit.Usage, "there is no terminal to ask for a password, and none came on standard input")
	}
	return strings.TrimRight(string(text), "\r\n"), err
}

func (s *streams) typedPassword(terminal int) (string, error) {
	var typed [2]string
	for i, prompt := range [...]string{"Password: ", "Once more: "} {
		_, _ = fmt.Fprint(s.err, prompt) // one can type without it
		text, err := term.ReadPassword(terminal)
		if _, _ = fmt.Fprintln(s.err); err != nil {
			return "", err
		}
		typed[i] = string(text)
	}
	if typed[0] != typed[1] {
		return "", exit.Errorf(exit.Usage, "the two passwords differ, and nothing was changed")
	}
	return typed[0], nil
}
