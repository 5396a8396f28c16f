package rest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/bridge/port"
	"jetbus/bridge/relay"
	"jetbus/bridge/web/api"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// pipe returns a connection to serve, which the test's end waits for.
func pipe(t *testing.T, serve func(net.Conn)) net.Conn {
	near, far := net.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		defer far.Close()
		serve(far)
	})
	t.Cleanup(func() {
		near.Close()
		serving.Wait()
	})
	return near
}

func serveWeb(t *testing.T, handler http.Handler, conn net.Conn) {
	(&port.Port{HTTP: handler, Seats: make(port.Seats, 4)}).ServeWeb(t.Context(), conn)
}

func dial(t *testing.T, handler http.Handler) net.Conn {
	return pipe(t, func(conn net.Conn) { serveWeb(t, handler, conn) })
}

// standby is a node that relays to an owner.
type standby struct {
	relay.Node
	t     *testing.T
	owner *Handler
	core  *broker.Broker
}

func (s standby) Find(context.Context, string) (*broker.Broker, net.Conn, error) {
	return nil, pipe(s.t, func(conn net.Conn) {
		if client, err := relay.Accept(s.t.Context(), conn); err == nil {
			serveWeb(s.t, s.owner.Relayed(client.Client, s.core), client)
		}
	}), nil
}

// onEachNode runs a test, on a fake clock, against an owner and then through another node.
func onEachNode(t *testing.T, test func(t *testing.T, front, owner *Handler, core *broker.Broker)) {
	for _, relayed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			core := brokertest.New(t, nil)
			owner := &Handler{Node: brokertest.Node(core), Namespaces: []string{"default"}}
			front := owner
			if relayed {
				front = &Handler{Node: standby{owner.Node, t, owner, core}, Namespaces: owner.Namespaces}
			}
			test(t, front, owner, core)
		})
	}
}

// readAnswer returns the status, the length of the body, and how that ended.
func readAnswer(conn net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	n, err := io.Copy(io.Discard, response.Body)
	return fmt.Sprint(response.StatusCode, n, err)
}

func TestABackupMayTakeAnyTimeButNotEndInSilence(t *testing.T) {
	onEachNode(t, func(t *testing.T, front, owner *Handler, _ *broker.Broker) {
		for want, failure := range map[string]error{"200 1000000 <nil>": nil, "unexpected EOF": jms.ErrStopping} {
			owner.Backup = func(ctx context.Context, _ string, to io.Writer) error {
				for range 10 {
					time.Sleep(stallTimeout / 2)
					if _, err := to.Write(make([]byte, 100_000)); err != nil || ctx.Err() != nil {
						t.Errorf("the backup was cut off: %v, %v", err, ctx.Err())
					}
				}
				return failure
			}
			conn := dial(t, front)
			fmt.Fprint(conn, "GET /api/v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n")
			if got := readAnswer(conn); !strings.HasSuffix(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestARestoreMayTakeAnyTimeButNotStall(t *testing.T) {
	onEachNode(t, func(t *testing.T, front, owner *Handler, _ *broker.Broker) {
		owner.Restore = func(ctx context.Context, _ string, from io.Reader, _, _ bool) (api.Restored, error) {
			if _, err := io.Copy(io.Discard, from); err != nil {
				return api.Restored{}, invalid("%v", err)
			}
			_, _ = from.Read(make([]byte, 1)) // as a reader does that looks for the end
			time.Sleep(time.Hour)
			return api.Restored{}, ctx.Err()
		}
		for sent, succeeds := range map[int]bool{10: true, 9: false} {
			conn := dial(t, front)
			fmt.Fprint(conn, "POST /api/v1/restore HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n")
			for range sent {
				time.Sleep(stallTimeout / 2)
				_, _ = conn.Write(make([]byte, 100_000)) // the answer tells
			}
			if got := readAnswer(conn); strings.HasPrefix(got, "200") != succeeds {
				t.Errorf("after %d tenths: got %s", sent, got)
			}
		}
	})
}

// hold keeps a broker's goroutine busy until the function that it returns is called.
func hold(t *testing.T, core *broker.Broker) (release func()) {
	held, queue := make(chan struct{}), jms.Address{Kind: jms.Queue, Name: "q"}
	if _, err := core.Call(t.Context(), broker.Self, broker.Create{Declaration: jms.Declaration{Address: queue}}); err != nil {
		t.Fatal(err)
	}
	go core.Call(t.Context(), broker.Self, broker.Update{ //nolint:errcheck // it is only in the way
		Address: queue, Change: func(s jms.Settings) (jms.Settings, error) { <-held; return s, nil },
	})
	synctest.Wait()
	return func() { close(held) }
}

func TestReadyNamesANamespaceThatDoesNotAnswer(t *testing.T) {
	onEachNode(t, func(t *testing.T, front, _ *Handler, core *broker.Broker) {
		want := func(want string) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if got := fmt.Sprint(front.Ready(ctx)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		want("<nil>")
		release := hold(t, core)
		want(`the namespace "default" is not served: its owner has not answered in time`)
		release()
		want("<nil>")
		_ = core.Close()
		want(`the namespace "default" is not served: ` + jms.ErrStopping.Error())
	})
}
