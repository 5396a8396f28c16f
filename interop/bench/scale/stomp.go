//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/interop/internal/server"
)

// smallBody is the size of the messages that wait.
const smallBody = 256

// patience bounds the wait for an answer.
const patience = 2 * time.Minute

// script is a STOMP connection that waits only for the answer to its last frame.
type script struct {
	net.Conn
	out *bufio.Writer
	in  *frame.Reader
}

func (r *rig) dialSTOMP(s *server.Server) *script {
	conn := must(new(net.Dialer).DialContext(r.ctx, "tcp", must(url.Parse(s.STOMP)).Host))
	c := &script{conn, bufio.NewWriter(conn), frame.NewReader(conn)}
	c.ask("CONNECT\naccept-version:1.2\nhost:localhost\n\n\x00", frame.CONNECTED)
	return c
}

func (c *script) ask(request, answer string) {
	check(c.SetReadDeadline(time.Now().Add(patience)))
	must(c.out.WriteString(request))
	check(c.out.Flush())
	var f *frame.Frame
	for f == nil { // an empty line
		f = must(c.in.Read())
	}
	if f.Command != answer {
		check(fmt.Errorf("%s came in place of %s: %s", f.Command, answer, f.Body))
	}
}

// sendEach stores messages, with the headers that it is given for each.
func (r *rig) sendEach(s *server.Server, count int, headers func(i int) string) {
	c, body := r.dialSTOMP(s), make([]byte, smallBody)
	defer c.Close()
	defer context.AfterFunc(r.ctx, func() { c.Close() })()
	for i := range count {
		must(fmt.Fprintf(c.out, "SEND\n%s\ncontent-length:%d\n\n%s\x00", headers(i), len(body), body))
	}
	c.ask("DISCONNECT\nreceipt:all\n\n\x00", frame.RECEIPT)
}
