package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"jetbus/cmd/jetbus/internal/exit"
)

// addAtTerminal types each line at a prompt of "user add", and returns all that the terminal showed. For ^C it interrupts.
func (f usersFile) addAtTerminal(lines ...string) (code exit.Code, shown string) {
	person, terminal, err := pty.Open()
	f.equal(err, nil)
	defer person.Close()
	defer terminal.Close()
	echoes := func() bool {
		state, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		f.equal(err, nil)
		return state.Lflag&unix.ECHO != 0
	}
	ctx, interrupt := context.WithCancel(f.Context())
	defer interrupt()
	ended := make(chan int, 1)
	go func() { ended <- run(ctx, f.args("add ann"), &streams{in: terminal, out: terminal, err: terminal}) }()
	screen := bufio.NewReader(person)
	for _, line := range lines {
		prompt, err := screen.ReadString(':')
		f.equal(err, nil)
		for shown += prompt; echoes(); {
			runtime.Gosched()
		}
		if line == "^C" {
			interrupt()
		} else {
			_, err = io.WriteString(person, line+"\r")
			f.equal(err, nil)
		}
	}
	code = exit.Code(<-ended)
	f.equal(echoes(), true)
	_, err = terminal.WriteString("\x00")
	f.equal(err, nil)
	rest, err := screen.ReadString(0)
	f.equal(err, nil)
	return code, shown + rest
}

func TestATypedPasswordIsAskedTwiceAndNotShown(t *testing.T) {
	f := newUsersFile(t)
	for want, typed := range map[exit.Code][]string{exit.Usage: {"secret", "secrte"}, exit.Interrupted: {"^C"}} {
		code, shown := f.addAtTerminal(typed...)
		if _, err := os.Stat(f.path); code != want || err == nil {
			t.Errorf("%q ended with %d, and the file has the error %v:\n%s", typed, code, err, shown)
		}
	}
	code, shown := f.addAtTerminal("secret", "secret")
	if code != 0 || !strings.HasPrefix(shown, "Password: \r\nOnce more: \r\n") || strings.Contains(shown, "secret") || !f.admits("secret") {
		t.Errorf("ended with %d:\n%s", code, shown)
	}
}
