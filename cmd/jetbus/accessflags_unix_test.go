//go:build unix

package main

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"syscall"
	"testing"

	"jetbus/cmd/jetbus/internal/exit"
)

func TestSIGHUPReloadsTheUsers(t *testing.T) {
	f := newUsersFile(t)
	f.do("add ann", "secret")
	urls, reloaded, ended := make(chan string, 1), make(chan struct{}), make(chan int)
	banner := writerFunc(func(printed []byte) error {
		urls <- string(regexp.MustCompile(`http://\S+`).Find(printed))
		return nil
	})
	log := writerFunc(func(line []byte) error {
		if bytes.Contains(line, []byte("reloaded the users")) {
			close(reloaded)
		}
		return nil
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		ended <- run(ctx, []string{"serve", "--dev", "--users", f.path}, &streams{out: banner, err: log})
	}()
	o := operator{shell: f.shell, httpURL: <-urls}

	const status = "status --user=ann --password=secret"
	f.do("grant ann --monitor", "")
	o.refuses(exit.NotAllowed, "lacks the Monitor right", status)
	f.equal(syscall.Kill(os.Getpid(), syscall.SIGHUP), nil)
	<-reloaded
	o.do(status)
	stop()
	f.equal(<-ended, 0)
}
